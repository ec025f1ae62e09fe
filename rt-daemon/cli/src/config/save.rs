//! Writes one of a game's settings into the file, and leaves the rest as the user wrote it.

use super::file::MAX_BYTES;
use super::settings::{Config, Settings};
use crate::game::Game;
use crate::whole_file::Turn;
use anyhow::{Context, anyhow, ensure};
use nix::unistd::{AccessFlags, access};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};
use vpace_uapi::client::Prefer;
use vpace_uapi::{Cap, CapSetting};

const BOM: &str = "\u{feff}";
const NO_BREAK_SPACE: &str = "\u{a0}";

#[derive(Clone, Copy)]
pub enum Saved {
    Cap(CapSetting),
    Prefer(Prefer),
}

impl Saved {
    fn entry(self) -> anyhow::Result<(&'static str, Value)> {
        Ok(match self {
            Self::Cap(CapSetting::Fixed(Cap::Rate(rate))) => ("cap", rate.to_string().parse()?),
            Self::Cap(cap) => ("cap", cap.to_string().into()),
            Self::Prefer(prefer) => ("prefer", prefer.name().into()),
        })
    }

    fn is_in(self, settings: &Settings) -> bool {
        match self {
            Self::Cap(cap) => settings.cap == Some(cap),
            Self::Prefer(prefer) => settings.prefer == Some(prefer),
        }
    }
}

/// All or nothing. Gives the file's path.
pub fn save(program: &str, saved: Saved) -> anyhow::Result<PathBuf> {
    let path = Config::path().context("there is no config folder: set HOME to a full path")?;
    Config::load()?;
    rewrite(&path, |old| with(old, program, saved))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Reads, edits and writes in one turn, so that saves at the same time keep one another's changes.
pub(super) fn rewrite(
    path: &Path,
    edit: impl Fn(&str) -> anyhow::Result<String>,
) -> anyhow::Result<()> {
    // A link stays a link.
    let path = if path.is_symlink() {
        path.canonicalize()?
    } else {
        path.into()
    };
    let turn = Turn::take(&path)?;
    let (mut old, mut permissions) = (String::new(), Permissions::from_mode(0o600));
    if path.exists() {
        access(&path, AccessFlags::W_OK).context("it is read-only")?;
        old = String::from_utf8(fs::read(&path)?).map_err(|_| anyhow!("it is not in UTF-8"))?;
        permissions = path.metadata()?.permissions();
    }
    let text = edit(&old)?;
    ensure!(
        text.len() <= MAX_BYTES,
        "it would pass the limit of {} KiB",
        MAX_BYTES / 1024
    );
    Ok(turn.replace(text.as_bytes(), permissions)?)
}

pub(super) fn with(old: &str, program: &str, saved: Saved) -> anyhow::Result<String> {
    let plain = old.trim_start_matches(BOM).replace("\r\n", "\n");
    // No-break spaces stay in comments and names, unless some also stand where TOML has none.
    let mut document: DocumentMut =
        (plain.parse()).or_else(|_| plain.replace(NO_BREAK_SPACE, " ").parse())?;
    let (name, program) = (program.trim().to_lowercase(), program.trim());
    let stem = name.strip_suffix(".exe").unwrap_or(&name);
    let (key, value) = saved.entry()?;

    let existing = [&name, stem].map(|name| format!("game.{name}"));
    let existing = (existing.iter()).find(|path| find(document.as_table_mut(), path).is_some());
    match existing.and_then(|path| find(document.as_table_mut(), path)?.as_table_like_mut()) {
        Some(section) => match find(section, key).and_then(Item::as_value_mut) {
            Some(old) => {
                let comments = old.decor().clone();
                *old = value;
                *old.decor_mut() = comments;
            }
            None => drop(section.insert(key, value.into())),
        },
        None => add_section(&mut document, program, (key, value)),
    }

    let mut text = document.to_string();
    if old.contains("\r\n") {
        text = text.replace('\n', "\r\n");
    }
    if old.starts_with(BOM) {
        text.insert_str(0, BOM);
    }
    let game = Game {
        names: vec![program.into()],
        steam_id: None,
    };
    ensure!(
        Config::parse(text.as_bytes()).is_ok_and(|new| saved.is_in(&new.settings(&game))),
        "it has no place for a section for {program:?}; add the {key} by hand"
    );
    Ok(text)
}

/// By a dotted path in lower case, however the file spells it and wherever it splits it.
fn find<'a>(table: &'a mut dyn TableLike, path: &str) -> Option<&'a mut Item> {
    table.iter_mut().find_map(|(key, item)| {
        match path.strip_prefix(&key.trim().to_lowercase().replace(NO_BREAK_SPACE, " "))? {
            "" => Some(item),
            rest => find(item.as_table_like_mut()?, rest.strip_prefix('.')?),
        }
    })
}

fn add_section(document: &mut DocumentMut, program: &str, entry: (&str, Value)) {
    let mut section = Table::from_iter([entry]);
    // In `game = { … }` the section becomes an inline table, which can hold no comments.
    if !document.get("game").is_some_and(Item::is_inline_table) {
        // At the very end, so that the comments there stay with what they follow.
        let comments = document.trailing().as_str().unwrap_or_default().to_owned();
        let gap = if document.is_empty() && comments.is_empty() {
            ""
        } else {
            "\n"
        };
        section.decor_mut().set_prefix(comments + gap);
        section.set_position(isize::MAX);
        document.set_trailing("");
    }
    let games = document.entry("game").or_insert_with(|| {
        let mut games = Table::new();
        games.set_implicit(true);
        games.into()
    });
    games
        .as_table_like_mut()
        .map(|games| games.insert(program, section.into()));
}
