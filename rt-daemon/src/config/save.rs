//! Writes a game's settings into the file or takes them out, and leaves the rest as it was written.

use super::file::{MAX_BYTES, MAX_KIB};
use super::{Config, Section, fold};
use crate::files::whole_file::Turn;
use anyhow::{Context, anyhow, ensure};
use nix::unistd::{AccessFlags, access};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

const BOM: &str = "\u{feff}";

/// Sets keys, which are given with their values as text. The default section stands for the
/// defaults. All or nothing. Gives the file's path.
pub fn save(section: &Section, entries: &[(&str, &str)]) -> anyhow::Result<PathBuf> {
    change(|old| with(old, section, entries))
}

pub fn forget(section: &Section) -> anyhow::Result<PathBuf> {
    change(|old| without(old, section))
}

fn change(edit: impl Fn(&str) -> anyhow::Result<String>) -> anyhow::Result<PathBuf> {
    let path = Config::path().context("there is no config folder: set HOME to a full path")?;
    Config::load()?;
    rewrite(&path, edit).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Reads, edits and writes in one turn, so that saves at the same time keep one another's changes.
pub(super) fn rewrite(
    path: &Path,
    edit: impl Fn(&str) -> anyhow::Result<String>,
) -> anyhow::Result<()> {
    // A link stays a link.
    let target = path.is_symlink().then(|| path.canonicalize()).transpose()?;
    let path = target.as_deref().unwrap_or(path);
    let turn = Turn::take(path)?;
    let (mut old, mut permissions) = (String::new(), Permissions::from_mode(0o600));
    if path.exists() {
        access(path, AccessFlags::W_OK).context("it is read-only")?;
        old = String::from_utf8(fs::read(path)?).map_err(|_| anyhow!("it is not in UTF-8"))?;
        permissions = path.metadata()?.permissions();
    }
    let text = edit(&old)?;
    let fits = text.len() <= MAX_BYTES;
    ensure!(fits, "it would pass the limit of {MAX_KIB} KiB");
    Ok(turn.replace(text.as_bytes(), permissions)?)
}

pub(super) fn with(old: &str, to: &Section, entries: &[(&str, &str)]) -> anyhow::Result<String> {
    let (text, new) = edited(old, |document| {
        let is_defaults = *to == Section::default();
        if !is_defaults && find_section(document, to).is_none() {
            add_section(document, to);
        }
        let section = match is_defaults {
            true => document.as_table_mut(),
            false => find_section(document, to)?.as_table_like_mut()?,
        };
        for &(key, text) in entries {
            // A rate is written as a number.
            let number = text.parse().ok().filter(|_| key != "name");
            let mut value = number.unwrap_or_else(|| Value::from(text));
            let old = (section.iter_mut()).find(|(its, _)| fold(its).replace('-', "_") == key);
            if let Some(old) = old.and_then(|(_, item)| item.as_value_mut()) {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            } else {
                section.insert(key, value.into());
            }
        }
        Some(())
    })?;
    let read = |key| new.get(to).get(key).map(|it| fold(&it));
    let is_saved = (entries.iter()).all(|(key, text)| read(key) == Some(fold(text)));
    ensure!(is_saved, "it has no place for {to}; add that by hand");
    Ok(text)
}

pub(super) fn without(old: &str, section: &Section) -> anyhow::Result<String> {
    let (text, new) = edited(old, |document| {
        let item = find_section(document, section)?;
        let entries = item.as_table_like_mut()?;
        let values = entries.iter().filter(|(_, it)| !it.is_table_like());
        for key in Vec::from_iter(values.map(|(key, _)| key.to_owned())) {
            entries.remove(&key);
        }
        // A heading with a comment above or beside it stays.
        let table = item.as_table_mut()?;
        let around = [table.decor().prefix(), table.decor().suffix()].map(|it| it?.as_str());
        let has_comment = around.iter().flatten().any(|it| it.contains('#'));
        table.set_implicit(!has_comment);
        Some(())
    })?;
    let is_gone = !new.sections.contains_key(section);
    ensure!(is_gone, "it has {section} twice; remove that by hand");
    Ok(text)
}

/// The new text, with the old one's line ends, and what it says.
fn edited(
    old: &str,
    edit: impl FnOnce(&mut DocumentMut) -> Option<()>,
) -> anyhow::Result<(String, Config)> {
    let plain = old.trim_start_matches(BOM).replace("\r\n", "\n");
    // No-break spaces stay in comments and names, unless some also stand where TOML has none.
    let mut document = (plain.parse()).or_else(|_| plain.replace('\u{a0}', " ").parse())?;
    edit(&mut document);
    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let bom = if old.starts_with(BOM) { BOM } else { "" };
    let text = format!("{bom}{document}").replace('\n', line_end);
    let new = Config::parse(text.as_bytes())?;
    Ok((text, new))
}

fn find_section<'a>(document: &'a mut DocumentMut, section: &Section) -> Option<&'a mut Item> {
    let root = document.as_table_mut();
    let mut paths = (section.spellings()).map(|it| format!("{}.{}", it.table, it.name));
    let path = paths.find(|path| find(root, path).is_some())?;
    find(root, &path)
}

/// A table by its dotted path in lower case, however the file spells it and wherever it splits it.
fn find<'a>(table: &'a mut dyn TableLike, path: &str) -> Option<&'a mut Item> {
    (table.iter_mut()).find_map(|(key, item)| match path.strip_prefix(&fold(&key))? {
        "" => Some(item).filter(|it| it.is_table_like()),
        rest => find(item.as_table_like_mut()?, rest.strip_prefix('.')?),
    })
}

fn add_section(document: &mut DocumentMut, Section { table, name }: &Section) -> Option<Item> {
    let (mut section, mut outer) = (Table::new(), Table::new());
    // In `game = { … }` the section becomes an inline table, which can hold no comments.
    if !document.get(table).is_some_and(Item::is_inline_table) {
        // At the very end, so that the comments there stay with what they follow.
        let comments = document.trailing().as_str().unwrap_or_default().to_owned();
        let is_first = document.is_empty() && comments.is_empty();
        (section.decor_mut()).set_prefix(comments + if is_first { "" } else { "\n" });
        section.set_position(isize::MAX);
        document.set_trailing("");
    }
    outer.set_implicit(true);
    let outer = document.entry(table).or_insert(outer.into());
    (outer.as_table_like_mut()?).insert(name.trim(), section.into())
}
