//! Screenshots of an X server. Those that a test judges are kept in `target/screenshots`.

use std::ops::Range;
use vpace_rt_tests::harness::{built, eventually};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

/// That of the sign and the panel.
const BACKGROUND: u32 = 0x1b_2029;

pub struct Screenshot {
    width: usize,
    pixels: Vec<u32>,
}

impl Screenshot {
    pub fn of(display: &str) -> Self {
        let (server, screen) = x11rb::connect(Some(display)).unwrap();
        let screen = &server.setup().roots[screen];
        let (width, height) = (screen.width_in_pixels, screen.height_in_pixels);
        let image = server.get_image(ImageFormat::Z_PIXMAP, screen.root, 0, 0, width, height, !0);
        let bytes = image.unwrap().reply().unwrap().data;
        let pixels = bytes.as_chunks().0.iter();
        Self {
            width: width.into(),
            pixels: pixels
                .map(|it| u32::from_le_bytes(*it) & 0xff_ffff)
                .collect(),
        }
    }

    #[track_caller]
    pub fn once(display: &str, what: &str, holds: impl Fn(&Self) -> bool) -> Self {
        eventually(what, || Some(Self::of(display)).filter(&holds))
    }

    pub fn count(&self, colour: u32) -> usize {
        self.pixels.iter().filter(|it| **it == colour).count()
    }

    /// The columns and the rows that vpace's window covers.
    pub fn overlay(&self) -> Option<[Range<usize>; 2]> {
        // A game may have a pixel of that colour, but no run of them.
        let is_its = |run: &[u32]| run == [BACKGROUND; 8];
        let first = self.pixels.windows(8).position(is_its)?;
        let last = self.pixels.windows(8).rposition(is_its)? + 7;
        Some([
            first % self.width..last % self.width + 1,
            first / self.width..last / self.width + 1,
        ])
    }

    pub fn within(&self, [columns, rows]: &[Range<usize>; 2]) -> Vec<u32> {
        let row = |y| &self.pixels[y * self.width..][columns.clone()];
        rows.clone().flat_map(row).copied().collect()
    }

    pub fn keep(&self, name: &str) {
        let folder = built("vpace")
            .parent()
            .unwrap()
            .with_file_name("screenshots");
        std::fs::create_dir_all(&folder).unwrap();
        let head = format!("P6 {} {} 255\n", self.width, self.pixels.len() / self.width);
        let colours = (self.pixels.iter()).flat_map(|it| it.to_be_bytes().into_iter().skip(1));
        let bytes = Vec::from_iter(head.bytes().chain(colours));
        std::fs::write(folder.join(format!("{name}.ppm")), bytes).unwrap();
    }
}
