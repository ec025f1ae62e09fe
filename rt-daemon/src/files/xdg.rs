//! The user's and the system's folders, as the Vulkan loader finds them.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

/// A variable's value, unless it is empty.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn home(name: &str, default: &str) -> Option<PathBuf> {
    let absolute = |path: &PathBuf| path.is_absolute();
    (variable(name).map(PathBuf::from).filter(absolute))
        .or_else(|| Some(env::home_dir().filter(absolute)?.join(default)))
}

pub fn config_home() -> Option<PathBuf> {
    home("XDG_CONFIG_HOME", ".config")
}

pub fn data_home() -> Option<PathBuf> {
    home("XDG_DATA_HOME", ".local/share")
}

pub fn cache_home() -> Option<PathBuf> {
    home("XDG_CACHE_HOME", ".cache")
}

pub fn config_dirs() -> OsString {
    variable("XDG_CONFIG_DIRS").unwrap_or_else(|| "/etc/xdg".into())
}

pub fn data_dirs() -> OsString {
    variable("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into())
}
