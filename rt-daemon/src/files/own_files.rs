//! Every file that vpace makes goes through here, so that it never replaces one of someone else's
//! making. A file is known by its content, as a name proves nothing. An empty one has nothing to lose.

use super::whole_file::Turn;
use anyhow::{Context, ensure};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use vpace_uapi::env::{LAYER_NAME_32, LAYER_NAME_64};

#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub name: &'static str,
    /// It is given no more than the first `enough` bytes.
    pub recognises: fn(&[u8]) -> bool,
    pub enough: u64,
}

pub const WHOLE: u64 = 64 << 20;

pub const FRAME_LOG: Kind = Kind {
    name: "frame log",
    recognises: |bytes| bytes.starts_with(b"vpace_log,"),
    enough: 64,
};

pub const MANIFEST: Kind = Kind {
    name: "manifest",
    recognises: |bytes| {
        serde_json::from_slice(bytes).is_ok_and(|json: serde_json::Value| {
            let name = json["layer"]["name"].as_str().unwrap_or_default();
            [LAYER_NAME_64, LAYER_NAME_32].contains(&name.trim_end_matches("_run"))
        })
    },
    enough: WHOLE,
};

pub const LIBRARY: Kind = Kind {
    name: "library",
    recognises: |bytes| bytes.starts_with(b"\x7fELF") && bytes.windows(6).any(|it| it == b"VPACE_"),
    enough: WHOLE,
};

impl Kind {
    /// Whether the plain file at `path` is empty or of this kind.
    fn is_at(self, path: &Path) -> io::Result<bool> {
        let mut bytes = Vec::new();
        File::open(path)?
            .take(self.enough)
            .read_to_end(&mut bytes)?;
        Ok(bytes.is_empty() || (self.recognises)(&bytes))
    }

    fn refusal(self) -> String {
        format!("it is not a {} of vpace's, so it is kept", self.name)
    }
}

/// Checks a path that the user gave. Links are followed, and a pipe or a terminal may be written to.
pub fn check_output(path: &Path, kind: Kind) -> anyhow::Result<()> {
    let found = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        found => found?.file_type(),
    };
    ensure!(!found.is_dir(), "it is a folder");
    let stream = found.is_fifo() || found.is_char_device();
    ensure!(
        stream || found.is_file() && kind.is_at(path)?,
        kind.refusal()
    );
    Ok(())
}

/// Whether `path`, which vpace chose, holds nothing or a file of vpace's. It makes no links.
fn is_free_or_own(path: &Path, kind: Kind) -> io::Result<bool> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(true),
        found => Ok(found?.is_file() && kind.is_at(path)?),
    }
}

/// Writes files at places that vpace chose: all in order, or none if any would replace someone else's.
pub fn put(files: &[(PathBuf, Kind, Vec<u8>)]) -> anyhow::Result<()> {
    let failure = |path: &Path| format!("cannot write {}", path.display());
    let mut due = Vec::new();
    for (path, kind, bytes) in files {
        if !path.is_file() || !fs::read(path).is_ok_and(|old| old == *bytes) {
            let is_own = is_free_or_own(path, *kind).with_context(|| failure(path))?;
            ensure!(
                is_own,
                "{}: {}; move it away",
                failure(path),
                kind.refusal()
            );
            due.push((path, bytes));
        }
    }
    let readable = || fs::Permissions::from_mode(0o644);
    due.into_iter().try_for_each(|(path, bytes)| {
        (Turn::take(path).and_then(|it| it.replace(bytes, readable())))
            .with_context(|| failure(path))
    })
}

#[derive(Debug, PartialEq, Eq)]
pub enum Removal {
    Removed,
    Absent,
    /// It is someone else's.
    Kept,
}

pub fn remove(path: &Path, kind: Kind) -> io::Result<Removal> {
    if !is_free_or_own(path, kind)? {
        return Ok(Removal::Kept);
    }
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Removal::Absent),
        removed => removed.map(|()| Removal::Removed),
    }
}
