//! Finding and reading the file.

use super::settings::Config;
use crate::terminal::say;
use crate::xdg;
use anyhow::{Context, anyhow, ensure};
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

pub const MAX_BYTES: usize = 256 * 1024;

impl Config {
    pub(crate) fn path() -> Option<PathBuf> {
        Some(xdg::config_home()?.join("vpace/config.toml"))
    }

    /// The user's file. Having none is the same as an empty one.
    pub(crate) fn load() -> anyhow::Result<Self> {
        Self::path().map_or(Ok(Self::default()), |path| Self::read(&path))
    }

    pub(crate) fn load_or_do_without() -> Self {
        Self::load()
            .inspect_err(|mistake| say!("{mistake:#}; going on without this file"))
            .unwrap_or_default()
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
        ensure!(
            bytes.len() <= MAX_BYTES,
            "{name} is over the limit of {} KiB",
            MAX_BYTES / 1024
        );
        Self::parse(&bytes).map_err(|mistake| anyhow!("{name}: {mistake}"))
    }
}
