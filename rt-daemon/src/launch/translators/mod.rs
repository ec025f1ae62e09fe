//! The option that `vpace run` gives DXVK, with which the layer can tell its game's VSync.
//!
//! It is the same with and without a cap, and the user's own setting always wins.

mod game_files;
mod users;

use super::stage::Stage;
use super::{Width, search};
use game_files::GameFiles;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use vpace_uapi::dxvk::config as dxvk_config;
use vpace_uapi::env;

/// The game's `DXVK_CONFIG`: the user's own, with or without the option.
pub fn options(stage: Stage, command: &[OsString], wanted: bool) -> Option<OsString> {
    let own = users_own(stage.inherited.get(dxvk_config::VARIABLE));
    let adds = wanted && {
        let files = GameFiles::of(command, Path::new("."));
        let named = stage.inherited.get(dxvk_config::FILE_VARIABLE);
        gets_a_layer(stage, &files)
            && users::leave_tearing_open(command, &files, own.as_deref(), named)
    };
    // Ours goes first: after the user's, it could fall into a section for another game.
    let options = Vec::from_iter(
        adds.then(|| env::DXVK_OPTIONS.into())
            .into_iter()
            .chain(own),
    );
    (!options.is_empty()).then(|| options.join(";".as_ref()))
}

/// Without one, the option would only let a late frame tear.
fn gets_a_layer(stage: Stage, game: &GameFiles) -> bool {
    let narrow = Width::Bits32;
    stage.libraries.layer(narrow).is_some()
        || !game.are_all_32_bit()
        || search::installed(narrow).is_some()
}

/// A launcher under `vpace run` hands down an option that only looks like the user's.
fn users_own(inherited: Option<OsString>) -> Option<OsString> {
    let inherited = inherited?;
    match inherited
        .as_bytes()
        .strip_prefix(env::DXVK_OPTIONS.as_bytes())
    {
        Some(rest) => Some(OsString::from_vec(rest.strip_prefix(b";")?.into())),
        None => Some(inherited),
    }
}

/// The settings, as `KEY=VALUE`, that `vpace run` has put into these options.
pub fn added_to(options: &str) -> Vec<String> {
    let ours = dxvk_config::of_variable(env::DXVK_OPTIONS).take(1);
    (ours.filter(|_| options.contains(env::DXVK_OPTIONS)))
        .map(|it| format!("{}={}", it.key, it.value))
        .collect()
}
