//! One card node, and what it has lit. Nothing here probes a connector or needs the master.

use crate::event::Mode;
use crate::source::output::{Identity, Timings};
use drm_ffi::{DRM_MODE_FLAG_DBLSCAN, DRM_MODE_FLAG_INTERLACE, drm_mode_modeinfo, mode};
use rustix::fs::major;
use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::{fmt, io};
use vpace_uapi::Span;

pub const FOLDER: &str = "/dev/dri";
const DRM_MAJOR: u32 = 226;

/// The kernel's names, by connector type.
const CONNECTOR_TYPES: &str = "Unknown VGA DVI-I DVI-D DVI-A Composite SVIDEO LVDS Component DIN \
                               DP HDMI-A HDMI-B TV eDP Virtual DSI DPI Writeback SPI USB";

/// A lit output in one mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crtc {
    pub(super) card: PathBuf,
    pub(super) identity: Identity,
    pub(super) id: u32,
    pub mode: Mode,
}

/// As it would follow `drm:`.
impl fmt::Display for Crtc {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let card = self.card.strip_prefix(FOLDER).unwrap_or(&self.card);
        let connector = self.identity.name.as_deref().unwrap_or_default();
        write!(f, "{}:{connector}", card.display())
    }
}

#[derive(Debug)]
pub struct Card {
    pub path: PathBuf,
    file: File,
}

impl Card {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening some other device can have effects of its own.
        let node = std::fs::metadata(path)?;
        if !node.file_type().is_char_device() || major(node.rdev() as _) != DRM_MAJOR {
            return Err(io::Error::other("it is not a DRM card"));
        }
        let file = (File::options().read(true).write(true))
            .custom_flags(libc::O_NONBLOCK)
            .open(path)?;
        // Whoever opens a card that has no master becomes it, and locks the compositor out.
        // This fails when that has not happened.
        let _ = drm_ffi::auth::release_master(file.as_fd());
        let path = path.into();
        Ok(Self { path, file })
    }

    pub fn duplicate(&self) -> io::Result<OwnedFd> {
        self.file.as_fd().try_clone_to_owned()
    }

    pub fn lit(&self) -> io::Result<Vec<Crtc>> {
        let mut connectors = Vec::new();
        mode::get_resources(self.file.as_fd(), None, None, Some(&mut connectors), None)?;
        // A connector can be unplugged between two of these calls.
        let lit = |&id: &u32| self.crtc_of(id).ok().flatten();
        Ok(connectors.iter().filter_map(lit).collect())
    }

    fn crtc_of(&self, connector: u32) -> io::Result<Option<Crtc>> {
        let fd = self.file.as_fd();
        let connector = mode::get_connector(fd, connector, None, None, None, None, false)?;
        if connector.encoder_id == 0 {
            return Ok(None);
        }
        let id = mode::get_encoder(fd, connector.encoder_id)?.crtc_id;
        let crtc = mode::get_crtc(fd, id)?;
        let kind = (CONNECTOR_TYPES.split(' ')).nth(connector.connector_type as usize);
        let name = format!(
            "{}-{}",
            kind.unwrap_or("Unknown"),
            connector.connector_type_id
        );
        Ok((crtc.mode_valid != 0).then(|| Crtc {
            card: self.path.clone(),
            identity: Identity {
                edid: self.edid(&name),
                connector_id: Some(connector.connector_id),
                name: Some(name),
            },
            id,
            mode: Mode {
                period: period(&crtc.mode),
                variable: self.has_variable_refresh(id),
                on_x11: false,
            },
        }))
    }

    fn edid(&self, connector: &str) -> Option<[u8; 128]> {
        let card = self.path.file_name()?.display();
        let edid = std::fs::read(format!("/sys/class/drm/{card}-{connector}/edid")).ok()?;
        edid.first_chunk().copied()
    }

    fn has_variable_refresh(&self, crtc: u32) -> bool {
        let (fd, mut ids, mut values) = (self.file.as_fd(), Vec::new(), Vec::new());
        let kind = drm_ffi::DRM_MODE_OBJECT_CRTC;
        let listed = mode::get_properties(fd, crtc, kind, Some(&mut ids), Some(&mut values));
        let is_the_switch = |id| {
            mode::get_property(fd, id, None, None).is_ok_and(|property| {
                let name = property
                    .name
                    .iter()
                    .map(|&letter| u8::from_ne_bytes(letter.to_ne_bytes()));
                name.take_while(|&letter| letter != 0).eq(*b"VRR_ENABLED")
            })
        };
        listed.is_ok() && (ids.iter().zip(values)).any(|(&id, on)| on == 1 && is_the_switch(id))
    }
}

fn period(mode: &drm_mode_modeinfo) -> Option<Span> {
    let timings = Timings {
        clock_hz: u64::from(mode.clock) * 1_000,
        htotal: mode.htotal,
        vtotal: mode.vtotal,
        interlaced: mode.flags & DRM_MODE_FLAG_INTERLACE != 0,
        double_scan: mode.flags & DRM_MODE_FLAG_DBLSCAN != 0,
    };
    timings.period()
}
