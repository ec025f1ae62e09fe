//! Stock gamescope's limiter, which forces FIFO whatever the game or a shim asks for.

use crate::options::OPTIONS;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static LIMITER_IS_ON: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn gamescope_forces_fifo() -> bool {
    LIMITER_IS_ON.load(Relaxed)
}

/// For the helper thread. The file holds one 32-bit word.
pub fn read_limiter() {
    if let Some(path) = &OPTIONS.gamescope_limiter_file {
        let mut word = [0; 4];
        let _ = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut word));
        LIMITER_IS_ON.store(word != [0; 4], Relaxed);
    }
}
