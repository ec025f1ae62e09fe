//! What the file says, section by section.

use super::{Settings, keys};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};
use vpace_uapi::controls::Bindings;

/// A part of `config.toml` that is for some games only. It prints as its heading.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Section {
    /// `saved`, `game` or `steam`.
    pub table: String,
    pub name: String,
}

/// A name as the file's reader sees it, to which letter case and the kind of space mean nothing.
pub fn fold(name: &str) -> String {
    name.replace('\u{a0}', " ").trim().to_lowercase()
}

impl Section {
    pub fn new(table: &str, name: impl ToString) -> Self {
        let (table, name) = (table.into(), name.to_string());
        Self { table, name }
    }

    /// This one, folded, and for a program the same without `.exe`.
    pub fn spellings(&self) -> impl Iterator<Item = Self> {
        let name = fold(&self.name);
        let stem = name.strip_suffix(".exe").filter(|_| self.table == "game");
        let names = [Some(name.clone()), stem.map(String::from)];
        (names.into_iter().flatten()).map(|name| Self::new(&self.table, name))
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{}.{}]", self.table, toml_edit::Key::new(&self.name))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    pub defaults: Settings,
    /// By their folded names.
    pub sections: BTreeMap<Section, Settings>,
    pub(super) keys: Option<Bindings>,
}

impl Config {
    pub(crate) fn bindings(&self) -> Bindings {
        self.keys.unwrap_or_else(keys::default_bindings)
    }

    /// Key by key, under any of its spellings.
    pub(crate) fn get(&self, section: &Section) -> Settings {
        if *section == Section::default() {
            return self.defaults.clone();
        }
        let mut settings = Settings::default();
        let found = section.spellings().filter_map(|it| self.sections.get(&it));
        found.for_each(|it| settings.fill_from(it));
        settings
    }
}
