//! Finding and reading a file as a program under Wine would.

use std::fs;
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Where a path that Wine is given lies here. Only the prefix knows drives other than `Z:`.
pub fn unix_path(path: &str) -> Option<PathBuf> {
    let path = path.replace('\\', "/");
    match path.split_at_checked(2) {
        Some(("Z:" | "z:", rest)) => Some(rest.into()),
        Some((drive, _)) if drive.ends_with(':') => None,
        _ => Some(path.into()),
    }
}

/// The file that Wine would open for `path`.
pub fn in_any_case(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return Some(path.into());
    }
    let name = path.file_name()?;
    (fs::read_dir(in_any_case(path.parent()?)?).ok()?.flatten())
        .find(|entry| entry.file_name().eq_ignore_ascii_case(name))
        .map(|entry| entry.path())
}

/// Reading a pipe could wait for ever, and would take from DXVK what it holds.
pub fn read(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    let bytes = (file.is_file() && file.len() <= MAX_FILE_BYTES).then(|| fs::read(path))?;
    Some(String::from_utf8_lossy(&bytes.ok()?).into())
}
