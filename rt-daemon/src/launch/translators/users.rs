//! Whether the user has set DXVK's `tearFree`. Where that cannot be known, it counts as set.

use super::game_files::GameFiles;
use std::ffi::{OsStr, OsString};
use vpace_uapi::dxvk::config::{self as dxvk_config, Setting};
use vpace_uapi::dxvk::files::{in_any_case, read, unix_path};
use vpace_uapi::env;

/// `options` is the user's own `DXVK_CONFIG`, and `file` their `DXVK_CONFIG_FILE`.
pub fn leave_tearing_open(
    command: &[OsString],
    game: &GameFiles,
    options: Option<&OsStr>,
    file: Option<OsString>,
) -> bool {
    let has = |text: &OsStr, part: &str| text.to_string_lossy().contains(part);
    // As in `vpace run -- env NAME=VALUE game`, which acts after vpace has.
    let command_sets = |name| (command.iter()).any(|word| has(word, &format!("{name}=")));
    // The layer cannot tell which section applies, so any mention in the variable counts.
    !options.is_some_and(|options| has(options, env::DXVK_KEY))
        && !command_sets(dxvk_config::VARIABLE)
        && !command_sets(dxvk_config::FILE_VARIABLE)
        && is_in_a_file(game, file) == Some(false)
}

fn is_in_a_file(game: &GameFiles, named: Option<OsString>) -> Option<bool> {
    let file = match named {
        Some(named) => unix_path(&named.to_string_lossy())?,
        None => dxvk_config::FILE.into(),
    };
    let texts = (game.folders.iter())
        .filter_map(|folder| in_any_case(&folder.join(&file)))
        .map(|path| read(&path));
    let sets_it = |setting: Setting| {
        setting.key == env::DXVK_KEY && setting.program.is_none_or(|name| game.may_run(name))
    };
    let texts = texts.collect::<Option<Vec<_>>>()?;
    Some((texts.iter()).any(|text| dxvk_config::of_file(text).any(sets_it)))
}
