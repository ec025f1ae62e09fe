//! Writes one game's cap into the file, and leaves the rest as the user wrote it.

use super::settings::Config;
use crate::game::Game;
use anyhow::{Context, anyhow, ensure};
use nix::unistd::{AccessFlags, access};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};
use vpace_uapi::{Cap, CapSetting};

const BOM: &str = "\u{feff}";

/// All or nothing. Gives the file's path.
pub fn save_cap(program: &str, cap: CapSetting) -> anyhow::Result<PathBuf> {
    let path = Config::path().context("there is no config folder: set HOME to a full path")?;
    Config::load()?;
    rewrite(&path, |old| with_cap(old, program, cap))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

fn rewrite(path: &Path, edit: impl Fn(&str) -> anyhow::Result<String>) -> anyhow::Result<()> {
    let exists = path.symlink_metadata().is_ok();
    // A link stays a link.
    let path = if exists {
        path.canonicalize()?
    } else {
        path.into()
    };
    let folder = path.parent().unwrap_or(&path);
    let mut old = String::new();
    if exists {
        access(&path, AccessFlags::W_OK).context("it is read-only")?;
        old = String::from_utf8(fs::read(&path)?).map_err(|_| anyhow!("it is not in UTF-8"))?;
    }
    let text = edit(&old)?;
    fs::create_dir_all(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(text.as_bytes())?;
    if exists {
        new.as_file()
            .set_permissions(path.metadata()?.permissions())?;
    }
    new.as_file().sync_all()?;
    new.persist(&path)?;
    Ok(())
}

pub(super) fn with_cap(old: &str, program: &str, cap: CapSetting) -> anyhow::Result<String> {
    let plain = old
        .trim_start_matches(BOM)
        .replace("\r\n", "\n")
        .replace('\u{a0}', " ");
    let mut document: DocumentMut = plain.parse()?;
    let (name, program) = (program.trim().to_lowercase(), program.trim());
    let stem = name.strip_suffix(".exe").unwrap_or(&name);
    let value: Value = match cap {
        CapSetting::Fixed(Cap::Rate(rate)) => rate.to_string().parse()?,
        _ => cap.to_string().into(),
    };

    let existing = [&name, stem].map(|name| format!("game.{name}"));
    let existing = (existing.iter()).find(|path| find(document.as_table_mut(), path).is_some());
    match existing.and_then(|path| find(document.as_table_mut(), path)?.as_table_like_mut()) {
        Some(section) => match find(section, "cap").and_then(Item::as_value_mut) {
            Some(old) => {
                let comments = old.decor().clone();
                *old = value;
                *old.decor_mut() = comments;
            }
            None => drop(section.insert("cap", value.into())),
        },
        None => add_section(&mut document, program, value),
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
    let saved =
        Config::parse(text.as_bytes()).is_ok_and(|new| new.settings(&game).cap == Some(cap));
    ensure!(
        saved,
        "it has no place for a section for {program:?}; add the cap by hand"
    );
    Ok(text)
}

/// By a dotted path in lower case, however the file spells it and wherever it splits it.
fn find<'a>(table: &'a mut dyn TableLike, path: &str) -> Option<&'a mut Item> {
    table.iter_mut().find_map(|(key, item)| {
        match path.strip_prefix(&key.trim().to_lowercase())? {
            "" => Some(item),
            rest => find(item.as_table_like_mut()?, rest.strip_prefix('.')?),
        }
    })
}

fn add_section(document: &mut DocumentMut, program: &str, cap: Value) {
    let mut section = Table::from_iter([("cap", cap)]);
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
    let games = document.entry("game").or_insert_with(|| {
        let mut games = Table::new();
        games.set_implicit(true);
        games.into()
    });
    games
        .as_table_like_mut()
        .map(|games| games.insert(program, section.into()));
}
