//! The library that `vpace run` preloads for OpenGL games.

use super::finding::{Finding, Level, REINSTALL, ok};
use crate::launch::layer::{Width, preload};
use std::process::Command;

pub fn check() -> Finding {
    let unpaced = |cause: &dyn std::fmt::Display| {
        Level::Warning.finding(
            format_args!("OpenGL games will not be paced: {cause}"),
            REINSTALL,
        )
    };
    let libraries = match preload::value() {
        Ok(libraries) => libraries,
        Err(cause) => return unpaced(&format_args!("{cause:#}")),
    };
    // Only the dynamic linker can say whether the entry leads to a library that loads.
    let mut maps = Command::new("cat");
    match maps
        .arg("/proc/self/maps")
        .env(preload::VARIABLE, libraries)
        .output()
    {
        Ok(ran)
            if String::from_utf8_lossy(&ran.stdout).contains(vpace_uapi::env::OPENGL_LIBRARY) => {}
        Ok(ran) => return unpaced(&String::from_utf8_lossy(&ran.stderr).trim()),
        Err(cause) => {
            return Level::Note.finding(
                format_args!("cannot run `cat` to try the library: {cause}"),
                "export PATH=\"$PATH:/usr/bin\"",
            );
        }
    }
    match Width::Bits32.opengl_library() {
        Some(_) => ok("the library loads, and there is one for 32-bit games"),
        None => ok("the library loads; it is for 64-bit games only"),
    }
}
