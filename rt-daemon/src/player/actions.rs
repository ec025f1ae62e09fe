//! What a key and the command of the same name both do. Each says what it did.

use super::log_file;
use crate::process::Environment;
use crate::{Address, Game, Host, config};
use anyhow::{Context, bail};
use std::os::fd::AsFd;
use std::path::Path;
use vpace_uapi::control::Request;
use vpace_uapi::controls::KeyAction;

pub(super) fn press(address: &Address, pid: u32, action: KeyAction) -> anyhow::Result<String> {
    let host = Host::join(address)?;
    host.select(Some(pid));
    host.link().target.by_key = Some(true);
    let status = host.peek()?;
    let game = (status.the_game().filter(|it| it.pid == pid)).context("the game has ended")?;
    let (name, cap) = (&game.name, status.stepped(action));
    match action {
        KeyAction::Log if game.frame_log.is_some() => stop_log(&host, game),
        KeyAction::Log => start_log(&host, game, None),
        KeyAction::Save => {
            let saved = save(game, "cap", &cap.to_string())?;
            let warning = outranked(game, "cap").map_or(String::new(), |it| format!("; {it}"));
            Ok(format!("{name}: cap {cap}, {saved}{warning}"))
        }
        KeyAction::Previous | KeyAction::Next | KeyAction::Toggle => {
            host.set_cap_setting(Some(cap))?;
            Ok(format!("{name}: cap {}", host.peek()?.cap_text()))
        }
    }
}

pub fn save(game: &Game, key: &str, value: &str) -> anyhow::Result<String> {
    let (name, section) = (&game.name, &game.section);
    let mut entries = vec![(key, value)];
    entries.extend((section.table == "saved").then_some(("name", name.as_str())));
    let path = config::save(section, &entries).context("nothing was changed")?;
    Ok(format!("saved for {name} in {}", path.display()))
}

/// Why a saved key would not come back, were the game started in the same way.
pub fn outranked(game: &Game, key: &str) -> Option<String> {
    let (name, variable) = (&game.name, format!("VPACE_{}", key.to_uppercase()));
    (Environment::of(game.pid).get(&variable)).filter(|value| !value.is_empty())?;
    Some(format!(
        "--{key} and {variable} outrank a saved {key}, so start {name} without them"
    ))
}

pub fn start_log(host: &Host, game: &Game, path: Option<&Path>) -> anyhow::Result<String> {
    let (name, pid) = (&game.name, game.pid);
    if let Some(path) = &game.frame_log {
        bail!("{name} is already logging to {path}; `vpace log stop` ends that");
    }
    let (file, path) = match path {
        Some(path) => {
            let file = log_file::claim(path);
            (
                file.with_context(|| format!("cannot write the log {path:?}"))?,
                path.into(),
            )
        }
        None => log_file::create(name)?,
    };
    (host.link()).order_with(&Request::StartLog { pid }, file.as_fd())?;
    Ok(format!("{name}: logging frames to {}", path.display()))
}

pub fn stop_log(host: &Host, game: &Game) -> anyhow::Result<String> {
    let (name, pid) = (&game.name, game.pid);
    let path = (game.frame_log.as_ref())
        .with_context(|| format!("no frame log has been started in {name}"))?;
    let stop = || Ok(host.link().order(&Request::StopLog { pid })?);
    log_file::finish(Path::new(path), stop).context(name.clone())?;
    Ok(format!("{name}: frame log saved in {path}"))
}
