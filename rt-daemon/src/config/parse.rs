//! From the file's bytes to a [`Config`], or to the line and key at fault.

use super::keys::{self, Binding};
use super::settings::Caps;
use super::{Config, Section, Settings, fold};
use std::fmt::Display;
use std::ops::Range;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};
use vpace_uapi::controls::{Bindings, Chord, KeyAction};

const MAX_CAPS: usize = 64;
/// How many actions the first version of the file had keys for.
const FIRST_KEYS: usize = 4;
const TWICE: &str = "set twice, in two spellings";
const SECTIONS: &str = "sections are [game.NAME], [steam.APP_ID], [saved.NAME] and [keys]";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {key:?}: {problem}")]
pub struct Mistake {
    line: usize,
    key: String,
    problem: String,
}

type Key<'a> = Spanned<DeString<'a>>;
type Value<'a> = Spanned<DeValue<'a>>;

impl Config {
    pub fn parse(bytes: &[u8]) -> Result<Self, Mistake> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        // What is pasted from a web page has these.
        let text = text.replace('\u{a0}', " ");
        let file = File(&text);
        let root = DeTable::parse(&text).map_err(|error| file.syntax(&error))?;
        let mut config = Self::default();
        for (key, value) in root.get_ref() {
            match (spelling(key).as_str(), value.get_ref()) {
                (table @ ("saved" | "game" | "steam"), DeValue::Table(sections)) => {
                    for (name, section) in sections {
                        file.section(&mut config, Section::new(table, ""), name, section)?;
                    }
                }
                ("keys", _) => {
                    if config.keys.replace(file.keys(key, value)?).is_some() {
                        return Err(file.mistake(key, TWICE));
                    }
                }
                (_, DeValue::Table(_)) => {
                    let problem = format!("unknown section: {SECTIONS}; defaults go above them");
                    return Err(file.mistake(key, problem));
                }
                _ => file.set(&mut config.defaults, key, value)?,
            }
        }
        Ok(config)
    }
}

/// Keys go by any letter case, and by their flag's spelling.
fn spelling(key: &Key) -> String {
    key.get_ref().trim().to_lowercase().replace('-', "_")
}

/// Enough of the user's text to recognise it by.
fn excerpt(text: &str) -> String {
    text.trim().chars().take(60).collect()
}

struct File<'a>(&'a str);

impl File<'_> {
    fn line(&self, span: Range<usize>) -> usize {
        let before = self.0.bytes().take(span.start);
        1 + before.filter(|byte| *byte == b'\n').count()
    }

    fn mistake(&self, key: &Key, problem: impl Display) -> Mistake {
        Mistake {
            line: self.line(key.span()),
            key: excerpt(key.get_ref()),
            problem: problem.to_string(),
        }
    }

    fn syntax(&self, error: &toml::de::Error) -> Mistake {
        let line = self.line(error.span().unwrap_or_default());
        let text = self.0.lines().nth(line - 1).unwrap_or_default();
        Mistake {
            line,
            key: excerpt(text.split('=').next().unwrap_or(text)),
            problem: format!(
                "{}; lines look like cap = 59.94, cap = \"off\", [game.\"My Game.exe\"] or # a note",
                error.message().replace('\n', ", ")
            ),
        }
    }

    /// To TOML, `[game.Doom.exe]` is a table `exe` in a table `Doom`: join them up again.
    fn section(
        &self,
        config: &mut Config,
        mut section: Section,
        key: &Key,
        value: &Value,
    ) -> Result<(), Mistake> {
        section.name += &fold(key.get_ref());
        let entries = (value.get_ref().as_table())
            .ok_or_else(|| self.mistake(key, format!("belongs to no game: {SECTIONS}")))?;
        if section.table == "steam" {
            let id: u64 = (section.name.parse())
                .map_err(|_| self.mistake(key, "a Steam app id is a number, as in [steam.620]"))?;
            section.name = id.to_string();
        } else if section.table == "game" && section.name.contains(['/', '\\']) {
            return Err(self.mistake(key, "give the program's file name without its folder"));
        }
        for (key, value) in entries {
            if value.get_ref().is_table() {
                let outer = Section::new(&section.table, format!("{}.", section.name));
                self.section(config, outer, key, value)?;
            } else {
                let settings = config.sections.entry(section.clone()).or_default();
                self.set(settings, key, value)?;
            }
        }
        Ok(())
    }

    /// A section, or `off` for all.
    fn keys(&self, section: &Key, value: &Value) -> Result<Bindings, Mistake> {
        let Some(table) = value.get_ref().as_table() else {
            let is_off = |Binding(chord)| chord == Chord::default();
            let problem = "give a [keys] section, or \"off\"";
            return (self.value(section, value, str::parse).is_ok_and(is_off))
                .then(Bindings::default)
                .ok_or_else(|| self.mistake(section, problem));
        };
        let (mut bindings, mut given) = (keys::default_bindings(), Vec::new());
        for (key, value) in table {
            let name = spelling(key);
            let index = (KeyAction::ALL.iter())
                .position(|it| name == it.name() || (name == "prev" && *it == KeyAction::Previous))
                .ok_or_else(|| {
                    self.mistake(
                        key,
                        "unknown key: use previous, next, toggle, log, save, panel or trial",
                    )
                })?;
            if given.iter().any(|(earlier, _)| *earlier == index) {
                return Err(self.mistake(key, TWICE));
            }
            Binding(bindings[index]) = self.value(key, value, str::parse)?;
            given.push((index, key));
        }
        // A file may be older than these actions, so their defaults give way to its lines.
        let taken = Vec::from_iter(given.iter().map(|(index, _)| bindings[*index]));
        for (index, chord) in bindings.iter_mut().enumerate().skip(FIRST_KEYS) {
            if taken.contains(chord) && given.iter().all(|(its, _)| *its != index) {
                *chord = Chord::default();
            }
        }
        // Of two lines that clash, the later is the mistake.
        given.sort_by_key(|(_, key)| std::cmp::Reverse(key.span().start));
        for (index, key) in given {
            let chord = bindings[index];
            let clash =
                (0..bindings.len()).find(|other| *other != index && bindings[*other] == chord);
            if let Some(other) = clash.filter(|_| chord != Chord::default()) {
                let problem = format!("these keys are bound to {} too", KeyAction::ALL[other]);
                return Err(self.mistake(key, problem));
            }
        }
        Ok(bindings)
    }

    fn set(&self, settings: &mut Settings, key: &Key, value: &Value) -> Result<(), Mistake> {
        let name = spelling(key);
        let repeated = match name.as_str() {
            "caps" => settings.caps.replace(self.list(key, value)?).is_some(),
            name if Settings::KEYS.contains(&name) => {
                self.value(key, value, |text| settings.set(name, text))?
            }
            _ => {
                let known = Settings::KEYS.join(", ");
                return Err(self.mistake(key, format!("unknown key: use {known}")));
            }
        };
        if repeated {
            return Err(self.mistake(key, TWICE));
        }
        Ok(())
    }

    /// Numbers and strings alike go through the parser of the command line.
    fn value<T, E: Display>(
        &self,
        key: &Key,
        value: &Value,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Mistake> {
        let written = self.0.get(value.span()).unwrap_or_default();
        let text = value.get_ref().as_str().unwrap_or(written);
        parse(text).map_err(|allowed| Mistake {
            line: self.line(value.span()),
            ..self.mistake(key, format!("invalid value {:?}: {allowed}", excerpt(text)))
        })
    }

    fn list(&self, key: &Key, value: &Value) -> Result<Caps, Mistake> {
        let problem = format!("give a list of 1 to {MAX_CAPS} caps, as in [30, 60, \"off\"]");
        let items = (value.get_ref().as_array())
            .filter(|items| (1..=MAX_CAPS).contains(&items.len()))
            .ok_or_else(|| self.mistake(key, problem))?;
        Result::from_iter(items.iter().map(|it| self.value(key, it, str::parse))).map(Caps)
    }
}
