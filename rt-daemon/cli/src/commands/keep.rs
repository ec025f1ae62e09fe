//! `--save`, for the commands that have it.

use crate::config::{self, Saved};
use crate::game::{Environment, Game};
use crate::terminal::say;
use anyhow::Context;
use vpace_uapi::env;

/// Says where it went, as the end of a sentence.
pub fn keep(game: Option<&vpace_rt_daemon::Game>, saved: Saved) -> anyhow::Result<String> {
    let game = game.context("--save needs a running game")?;
    let environment = Environment::of(game.pid);
    let program = Game::of_process(&game.name, &environment).names.concat();
    let path = config::save(&program, saved).context("nothing was changed")?;
    let (key, variable) = match saved {
        Saved::Cap(_) => ("cap", env::CAP),
        Saved::Prefer(_) => ("prefer", env::PREFER),
    };
    if environment.get(variable).is_some_and(|it| !it.is_empty()) {
        say!("--{key} and {variable} outrank a saved {key}, so start {program} without them");
    }
    Ok(format!(", saved for {program} in {}", path.display()))
}
