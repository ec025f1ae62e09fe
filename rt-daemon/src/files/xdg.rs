//! The user's and the system's folders, as the Vulkan loader finds them.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

/// A variable's value, unless it is empty.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The folder that `name` gives, else `default` in the home folder, by these variables.
pub fn folder(
    variable: impl Fn(&str) -> Option<OsString>,
    name: &str,
    default: &str,
) -> Option<PathBuf> {
    let absolute = |path: &PathBuf| path.is_absolute();
    let home = || variable("HOME").map(PathBuf::from).or_else(env::home_dir);
    (variable(name).map(PathBuf::from).filter(absolute))
        .or_else(|| Some(home().filter(absolute)?.join(default)))
}

pub fn config_home() -> Option<PathBuf> {
    folder(variable, "XDG_CONFIG_HOME", ".config")
}

pub fn data_home() -> Option<PathBuf> {
    folder(variable, "XDG_DATA_HOME", ".local/share")
}

pub fn config_dirs() -> OsString {
    variable("XDG_CONFIG_DIRS").unwrap_or_else(|| "/etc/xdg".into())
}

pub fn data_dirs() -> OsString {
    variable("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into())
}
