//! As much of a compositor as sets modes, which only the DRM master can.

use drm_ffi::{drm_mode_modeinfo, mode};
use std::fs::File;
use std::os::fd::AsFd;
use vpace_rt_daemon::Span;

const WIDTH: u16 = 640;
const HEIGHT: u16 = 480;
const HTOTAL: u16 = 800;
const VTOTAL: u16 = 525;

pub struct Compositor {
    card: File,
    crtc: u32,
    connector: u32,
    framebuffer: u32,
}

impl Compositor {
    pub fn open() -> Self {
        let card = File::options()
            .read(true)
            .write(true)
            .open("/dev/dri/card0");
        let card = card.unwrap();
        let (fd, mut crtcs, mut connectors) = (card.as_fd(), Vec::new(), Vec::new());
        mode::get_resources(fd, None, Some(&mut crtcs), Some(&mut connectors), None).unwrap();
        let (width, height) = (WIDTH.into(), HEIGHT.into());
        let pixels = mode::dumbbuffer::create(fd, width, height, 32, 0).unwrap();
        let added = mode::add_fb(fd, width, height, pixels.pitch, 32, 24, pixels.handle);
        Self {
            crtc: crtcs[0],
            connector: connectors[0],
            framebuffer: added.unwrap().fb_id,
            card,
        }
    }

    /// A mode a little slower than `hz`, as real ones are. Gives its exact period.
    pub fn set_mode(&self, hz: u32) -> Span {
        let pixels = u32::from(HTOTAL) * u32::from(VTOTAL);
        let clock_khz = pixels * hz / 1001;
        let timings = drm_mode_modeinfo {
            clock: clock_khz,
            hdisplay: WIDTH,
            hsync_start: WIDTH + 16,
            hsync_end: WIDTH + 112,
            htotal: HTOTAL,
            vdisplay: HEIGHT,
            vsync_start: HEIGHT + 10,
            vsync_end: HEIGHT + 12,
            vtotal: VTOTAL,
            ..Default::default()
        };
        let (fd, connectors) = (self.card.as_fd(), [self.connector]);
        mode::set_crtc(
            fd,
            self.crtc,
            self.framebuffer,
            0,
            0,
            &connectors,
            Some(timings),
        )
        .expect("the compositor should be master");
        Span::from_hz(f64::from(clock_khz) * 1e3 / f64::from(pixels))
    }

    pub fn turn_off(&self) {
        mode::set_crtc(self.card.as_fd(), self.crtc, 0, 0, 0, &[], None).unwrap();
    }
}
