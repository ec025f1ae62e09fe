//! Finding and reading the file.

use super::Config;
use crate::files::xdg;
use anyhow::{Context, anyhow, ensure};
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

pub const MAX_KIB: usize = 256;
pub const MAX_BYTES: usize = MAX_KIB * 1024;

impl Config {
    pub fn path() -> Option<PathBuf> {
        Some(xdg::config_home()?.join("vpace/config.toml"))
    }

    /// The user's file. Having none is the same as an empty one.
    pub fn load() -> anyhow::Result<Self> {
        Self::path().map_or(Ok(Self::default()), |path| Self::read(&path))
    }

    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        let name = path.display();
        let unreadable = || format!("cannot read {name}");
        let found = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            found => found.with_context(unreadable)?,
        };
        // Opening a pipe would wait for ever.
        ensure!(found.is_file(), "{name} is not a plain file");
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .with_context(unreadable)?;
        let fits = bytes.len() <= MAX_BYTES;
        ensure!(fits, "{name} is over the limit of {MAX_KIB} KiB");
        Self::parse(&bytes).map_err(|mistake| anyhow!("{name}: {mistake}"))
    }
}
