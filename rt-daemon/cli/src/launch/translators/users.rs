//! What the user has set for the translators. Where that cannot be known, every key counts as set.

use super::dxvk_config::{self, Setting};
use super::game_files::{GameFiles, unix_path};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Key {
    /// One of DXVK's options.
    Dxvk(&'static str),
    Variable(&'static str),
}

pub struct UserSettings<'a> {
    command: &'a [OsString],
    variable: &'a dyn Fn(&str) -> Option<OsString>,
    /// The options set for this game; `None` if they cannot be known.
    dxvk_keys: Option<Vec<String>>,
}

impl<'a> UserSettings<'a> {
    pub fn read(
        command: &'a [OsString],
        working_folder: &Path,
        variable: &'a dyn Fn(&str) -> Option<OsString>,
    ) -> Self {
        let mut settings = Self {
            command,
            variable,
            dxvk_keys: None,
        };
        settings.dxvk_keys = settings.read_dxvk_keys(&GameFiles::of(command, working_folder));
        settings
    }

    /// Whatever its value is.
    pub fn has(&self, key: Key) -> bool {
        match key {
            Key::Dxvk(name) => {
                (self.dxvk_keys.as_ref()).is_none_or(|keys| keys.contains(&name.into()))
            }
            Key::Variable(name) => (self.variable)(name).is_some() || self.command_sets(name),
        }
    }

    /// As in `vpace run -- env NAME=VALUE game`, which acts after vpace has.
    fn command_sets(&self, variable: &str) -> bool {
        let assignment = format!("{variable}=");
        (self.command.iter()).any(|word| word.to_string_lossy().contains(&assignment))
    }

    fn read_dxvk_keys(&self, game: &GameFiles) -> Option<Vec<String>> {
        let [options, named_file] =
            [dxvk_config::VARIABLE, dxvk_config::FILE_VARIABLE].map(|name| {
                let value = (self.variable)(name).unwrap_or_default();
                (!self.command_sets(name)).then(|| value.to_string_lossy().into_owned())
            });
        let (options, named_file) = (options?, named_file?);
        let file = match named_file.is_empty() {
            true => dxvk_config::FILE.into(),
            false => unix_path(&named_file)?,
        };
        let texts = (game.folders.iter())
            .filter_map(|folder| in_any_case(&folder.join(&file)))
            .map(|path| read(&path));
        let texts = texts.collect::<Option<Vec<_>>>()?;
        let settings = (texts.iter().flat_map(|text| dxvk_config::of_file(text)))
            .chain(dxvk_config::of_variable(&options));
        let applies = |setting: &Setting| setting.program.is_none_or(|name| game.may_run(name));
        Some(Vec::from_iter(
            settings.filter(applies).map(|setting| setting.key.into()),
        ))
    }
}

/// The file that Wine would open for `path`.
fn in_any_case(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return Some(path.into());
    }
    let name = path.file_name()?;
    (fs::read_dir(in_any_case(path.parent()?)?).ok()?.flatten())
        .find(|entry| entry.file_name().eq_ignore_ascii_case(name))
        .map(|entry| entry.path())
}

/// Reading a pipe could wait for ever, and would take from DXVK what it holds.
fn read(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    let bytes = (file.is_file() && file.len() <= MAX_FILE_BYTES).then(|| fs::read(path))?;
    Some(String::from_utf8_lossy(&bytes.ok()?).into())
}
