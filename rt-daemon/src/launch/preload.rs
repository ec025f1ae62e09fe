//! Brings the OpenGL shim into a game, through `LD_PRELOAD`.
//!
//! The dynamic linker complains of each entry that it cannot load, and a game's processes may be of
//! both word sizes. So there is one entry, which the linker completes with its processor's name.

use super::files::{Library, Width};
use super::stage::{self, Stage};
use anyhow::{Context, ensure};
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use vpace_uapi::env::OPENGL_LIBRARY;

pub const VARIABLE: &str = "LD_PRELOAD";

/// All that the linker may put for `$PLATFORM`. `$LIB` would differ between distributions.
const PLATFORMS: &[(&str, Width)] = if cfg!(target_arch = "aarch64") {
    &[("aarch64", Width::Bits64)]
} else {
    &[
        ("x86_64", Width::Bits64),
        ("haswell", Width::Bits64),
        ("xeon_phi", Width::Bits64),
        ("i686", Width::Bits32),
        ("i586", Width::Bits32),
    ]
};

/// The value for [`VARIABLE`], once the libraries are under `root`.
pub fn value(stage: Stage, root: &Path) -> OsString {
    let ours = root.join("vpace/$PLATFORM").join(OPENGL_LIBRARY);
    ahead_of(&ours, &stage.inherited.get(VARIABLE).unwrap_or_default())
}

/// First, since an overlay may call the driver past all that comes after it. Another vpace's goes.
fn ahead_of(ours: &Path, inherited: &OsStr) -> OsString {
    let others = (inherited.as_bytes().split(|byte| b": ".contains(byte)))
        .filter(|entry| !entry.is_empty() && !entry.ends_with(OPENGL_LIBRARY.as_bytes()));
    let entries = Vec::from_iter([ours.as_os_str().as_bytes()].into_iter().chain(others));
    OsString::from_vec(entries.join(&b':'))
}

/// Puts the libraries where the entry leads, and gives the folder that holds `vpace`.
pub fn put(stage: Stage) -> anyhow::Result<PathBuf> {
    (stage.libraries.opengl(Width::NATIVE))
        .with_context(|| stage.libraries.lack(OPENGL_LIBRARY))?;
    stage.in_first_folder(|root| {
        ensure!(
            !(root.as_os_str().as_bytes().iter()).any(|byte| b" $".contains(byte)),
            "{VARIABLE} cannot hold {root:?}, which has a space or a dollar sign"
        );
        for width in Width::ALL {
            let library = (stage.libraries.opengl(width)).unwrap_or(Library::Embedded(&EMPTY_32));
            stage::put_library(&root.join(width.opengl_path()), &library)?;
        }
        for (name, width) in PLATFORMS {
            match std::os::unix::fs::symlink(width.to_string(), root.join("vpace").join(name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                linked => linked?,
            }
        }
        Ok(())
    })
}

/// A 32-bit x86 library with nothing in it, for a vpace that was built without the real one.
static EMPTY_32: [u8; 212] = {
    const DYNAMIC: u32 = 148;
    const ZEROS: u32 = 180;
    #[rustfmt::skip]
    let words: [u32; 53] = [
        // The header: a little-endian shared object for the 386, with three segments.
        u32::from_le_bytes(*b"\x7fELF"), 0x0001_0101, 0, 0,
        0x0003_0003, 1, 0, 52, 0, 0, 0x0020_0034, 3, 0,
        // The whole file, its dynamic section, and a stack that is not executable.
        1, 0, 0, 0, 212, 212, 6, 0x1000,
        2, DYNAMIC, DYNAMIC, DYNAMIC, 32, 32, 6, 4,
        0x6474_E551, 0, 0, 0, 0, 0, 6, 16,
        // Empty tables of strings, symbols and hashes.
        5, ZEROS, 6, ZEROS, 4, ZEROS, 0, 0,
        0, 0, 0, 0, 0, 0,
        // What marks a library as vpace's own.
        u32::from_le_bytes(*b"VPAC"), u32::from_le_bytes(*b"E_\0\0"),
    ];
    let (mut bytes, mut at) = ([0; 212], 0);
    while at < bytes.len() {
        bytes[at] = words[at / 4].to_le_bytes()[at % 4];
        at += 1;
    }
    bytes
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_entries_are_kept_in_order_and_another_vpaces_is_not() {
        let value = |inherited: &str| ahead_of(Path::new("/new"), OsStr::new(inherited));
        assert_eq!(value(""), "/new");
        assert_eq!(
            value(":/a/$LIB/b.so c.so:/old/libvpace_gl.so"),
            "/new:/a/$LIB/b.so:c.so"
        );
    }
}
