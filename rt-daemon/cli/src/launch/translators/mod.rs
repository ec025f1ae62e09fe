//! The option that `vpace run` gives DXVK, with which the layer can tell its game's VSync.
//!
//! It is the same with and without a cap, and the user's own setting always wins.

pub mod dxvk_config;
mod game_files;
mod users;

use super::layer::{Width, search};
use game_files::GameFiles;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Command;
use vpace_uapi::env;

/// Adds the option to the game's environment, or sees that it is not there.
pub fn set_up(game: &mut Command, command: &[OsString], wanted: bool) {
    let own = users_own(std::env::var_os(dxvk_config::VARIABLE));
    let adds = wanted && {
        let files = GameFiles::of(command, Path::new("."));
        gets_a_layer(&files) && users::leave_tearing_open(command, &files, own.as_deref())
    };
    // Ours goes first: after the user's, it could fall into a section for another game.
    let options = Vec::from_iter(
        adds.then(|| env::DXVK_OPTIONS.into())
            .into_iter()
            .chain(own),
    );
    match options.is_empty() {
        true => game.env_remove(dxvk_config::VARIABLE),
        false => game.env(dxvk_config::VARIABLE, options.join(";".as_ref())),
    };
}

/// Without one, the option would only let a late frame tear.
fn gets_a_layer(game: &GameFiles) -> bool {
    let narrow = Width::Bits32;
    narrow.library().is_some() || !game.are_all_32_bit() || search::installed(narrow).is_some()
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
