//! Which frame is on the screen. Wine and Xwayland commit as they please, so a commit's number is
//! not a frame's; but a game can clear each frame to the colour [`FIRST_COLOUR`] plus its number.

use super::Vblank;
use crate::guest::FIRST_COLOUR;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use vpace_uapi::Instant;

const FRAMES: u32 = 1 << 21;

/// A commit of a numbered frame, at the vblank that showed it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Flash {
    pub frame: u32,
    pub committed: Instant,
    pub shown: Vblank,
}

/// The middle pixel of one shared-memory buffer.
pub(super) struct Photodiode {
    pool: Arc<File>,
    offset: u64,
}

impl Photodiode {
    pub fn new(pool: Arc<File>, offset: i32, (width, height): (i32, i32), stride: i32) -> Self {
        let [offset, width, height, stride] = [offset, width, height, stride].map(i64::from);
        let offset = (offset + height / 2 * stride + width / 2 * 4) as u64;
        Self { pool, offset }
    }

    pub fn frame(&self) -> Option<u32> {
        let mut pixel = [0; 4];
        self.pool.read_exact_at(&mut pixel, self.offset).ok()?;
        let colour = u32::from_le_bytes(pixel) & 0xff_ff_ff;
        (colour.checked_sub(FIRST_COLOUR)).filter(|&frame| frame < FRAMES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_frames_colour_in_the_middle_of_the_buffer_is_a_frame() {
        let pool = Arc::new(tempfile::tempfile().unwrap());
        let diode = Photodiode::new(Arc::clone(&pool), 100, (5, 3), 32);
        assert_eq!(diode.frame(), None, "the pool is too short");
        let read = |colour: u32| {
            pool.write_all_at(&colour.to_le_bytes(), 140).unwrap();
            diode.frame()
        };
        assert_eq!(read(0xff_c1_02_03), Some(0x01_02_03));
        assert_eq!(read(0xff_00_00_00), None);
        assert_eq!(read(0xff_ff_ff_ff), None);
    }
}
