//! The game's program file: whether it can start, and what it is likely to need.

use crate::desktop::terminal::say;
use nix::unistd::{AccessFlags, access};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vpace_rt_daemon::launch::Variables;
use vpace_uapi::env;

/// What `exec` will run. Asking first spares the log and the daemon a start that cannot be.
pub fn find(name: &OsStr) -> io::Result<PathBuf> {
    let runnable = |path: PathBuf| -> io::Result<PathBuf> {
        access(&path, AccessFlags::X_OK)?;
        match path.is_dir() {
            true => Err(nix::Error::EISDIR.into()),
            false => Ok(path),
        }
    };
    if name.as_bytes().contains(&b'/') {
        return runnable(name.into());
    }
    let folders = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    (std::env::split_paths(&folders).find_map(|folder| runnable(folder.join(name)).ok()))
        .ok_or_else(|| nix::Error::ENOENT.into())
}

/// Says why, and gives the status that a shell would.
pub fn cannot_start(name: &OsStr, cause: &io::Error) -> ExitCode {
    say!(
        "cannot start {name:?}: {cause}; give a program on PATH, or the path of an executable file"
    );
    ExitCode::from(if cause.kind() == ErrorKind::NotFound {
        127
    } else {
        126
    })
}

/// What to say if this program ends and no layer has attached.
pub fn why_no_layer(program: &Path, inherited: &Variables) -> String {
    const LAYER_32: &str = "install the 32-bit layer (`vpace doctor` says how)";
    let mut magic = [0; 5];
    let read = File::open(program).and_then(|mut file| file.read_exact(&mut magic));
    let cause = if inherited.disable_vpace() {
        format!("{} is set", env::DISABLE)
    } else if read.is_ok() && magic == *b"\x7fELF\x01" {
        format!("it is a 32-bit program, so {LAYER_32}")
    } else {
        format!(
            "it drew with neither Vulkan nor OpenGL, or its launcher dropped vpace's variables; \
             if the game it starts is 32-bit, {LAYER_32}"
        )
    };
    let name = program.file_name().unwrap_or_default().display();
    format!("no layer ever attached while {name} ran: {cause}")
}
