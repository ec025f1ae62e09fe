//! What one check found, and the words that fixes share.

use nix::sys::statvfs::{FsFlags, statvfs};
use serde::Serialize;
use std::fmt::Display;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Something is absent, and nothing is the worse for it.
    Note,
    /// Some games will be paced badly, or not at all.
    Warning,
    /// No game can be paced.
    Error,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub message: String,
    /// A shell command. Every level but `Ok` has one.
    pub fix: Option<String>,
}

impl Level {
    pub fn finding(self, message: impl Display, fix: impl Display) -> Finding {
        Finding {
            level: self,
            message: message.to_string(),
            fix: Some(fix.to_string()),
        }
    }
}

pub fn ok(message: impl Display) -> Finding {
    Finding {
        level: Level::Ok,
        message: message.to_string(),
        fix: None,
    }
}

/// A path as one word of a fix.
pub fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).unwrap_or_default().into()
}

pub fn is_read_only(path: &Path) -> bool {
    statvfs(path).is_ok_and(|mount| mount.flags().contains(FsFlags::ST_RDONLY))
}

/// Fixes give Debian's names for packages.
pub fn install_package(package: &str) -> String {
    match is_read_only(Path::new("/usr")) {
        false => format!("sudo apt install {package}  # or your distribution's equivalent"),
        true => format!(
            "env | grep -E '^(VK|LD)_'  # a read-only system comes with {package}: \
             unset what hides it, or update the system's image"
        ),
    }
}

/// Setting the variable makes cargo build the layers anew.
pub const REINSTALL: &str = "VPACE_EMBED_LAYER=1 cargo install --force --path rt-daemon/cli  \
    # in vpace's source folder; or install it again as you first did";
