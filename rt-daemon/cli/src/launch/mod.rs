//! What only the command line does to start a game: its daemon, its sandbox and its own libraries.

pub(crate) mod flatpak;
pub(crate) mod handshake;
pub(crate) mod limiters;
pub(crate) mod process;

use vpace_rt_daemon::launch::{Libraries, Width};
use vpace_uapi::env::LAYER_LIBRARY;

/// Those that came with this program: in its build folder, in its package, or inside it.
pub fn own_libraries() -> Libraries {
    let program = std::env::current_exe().unwrap_or_default();
    Libraries {
        folder: program.parent().unwrap_or(&program).into(),
        embedded: |width, file| match (width, file == LAYER_LIBRARY) {
            (Width::Bits64, true) => include_bytes!(concat!(env!("OUT_DIR"), "/layer-64")),
            (Width::Bits32, true) => include_bytes!(concat!(env!("OUT_DIR"), "/layer-32")),
            (Width::Bits64, false) => include_bytes!(concat!(env!("OUT_DIR"), "/opengl-64")),
            (Width::Bits32, false) => include_bytes!(concat!(env!("OUT_DIR"), "/opengl-32")),
        },
    }
}
