//! `config.toml`: defaults, and sections for single games.

mod parse;
#[cfg(test)]
mod tests;

use crate::game::Game;
use crate::{say, xdg};
use anyhow::{Context, anyhow, ensure};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use vpace_uapi::{Cap, Generation, PresentMode};

pub use parse::Mistake;

const MAX_BYTES: usize = 256 * 1024;

/// What one section says. `None` leaves the choice to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    pub cap: Option<Cap>,
    /// What `vpace cap next` steps through.
    pub caps: Option<Vec<Cap>>,
    pub present_mode: Option<PresentMode>,
    pub generation: Option<Generation>,
}

impl Settings {
    fn or(self, other: &Self) -> Self {
        Self {
            cap: self.cap.or(other.cap),
            caps: self.caps.or_else(|| other.caps.clone()),
            present_mode: self.present_mode.or(other.present_mode),
            generation: self.generation.or(other.generation),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    defaults: Settings,
    /// By name in lower case.
    games: BTreeMap<String, Settings>,
    steam: BTreeMap<u64, Settings>,
}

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

    fn read(path: &Path) -> anyhow::Result<Self> {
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

    /// Key by key: the executable's section, else the Steam app's, else the defaults.
    pub(crate) fn settings(&self, game: &Game) -> Settings {
        let by_name = game.names.iter().flat_map(|name| {
            let name = name.to_lowercase();
            [Some(name.as_str()), name.strip_suffix(".exe")].map(|name| self.games.get(name?))
        });
        let by_id = game.steam_id.and_then(|id| self.steam.get(&id));
        (by_name.chain([by_id, Some(&self.defaults)]).flatten())
            .fold(Settings::default(), Settings::or)
    }
}
