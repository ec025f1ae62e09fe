//! The library that `vpace run` preloads for OpenGL games.

use super::finding::{Finding, Level, REINSTALL, ok};
use std::process::Command;
use vpace_rt_daemon::launch::{Width, preload, stage::Stage};
use vpace_uapi::env::OPENGL_LIBRARY;

pub fn check(stage: Stage) -> Finding {
    let unpaced = |cause: &str| {
        let message = format!("OpenGL games will not be paced: {cause}");
        Level::Warning.finding(message, REINSTALL)
    };
    let libraries = match preload::put(stage) {
        Ok(root) => preload::value(stage, &root),
        Err(cause) => return unpaced(&format!("{cause:#}")),
    };
    // Only the dynamic linker can say whether the entry leads to a library that loads.
    let mut cat = Command::new("cat");
    cat.arg("/proc/self/maps").env(preload::VARIABLE, libraries);
    match cat.output() {
        Ok(ran) if String::from_utf8_lossy(&ran.stdout).contains(OPENGL_LIBRARY) => {}
        Ok(ran) => return unpaced(String::from_utf8_lossy(&ran.stderr).trim()),
        Err(cause) => {
            let message = format!("cannot run `cat` to try the library: {cause}");
            return Level::Note.finding(message, "export PATH=\"$PATH:/usr/bin\"");
        }
    }
    match stage.libraries.opengl(Width::Bits32) {
        Some(_) => ok("the library loads, and there is one for 32-bit games"),
        None => ok("the library loads; it is for 64-bit games only"),
    }
}
