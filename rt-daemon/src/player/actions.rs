//! What a key and the command of the same name both do. Each says what it did.

use super::{Job, Notice, log_file};
use crate::config::Switch;
use crate::process::Environment;
use crate::{Address, Game, Host, config};
use anyhow::{Context, bail};
use std::os::fd::AsFd;
use std::path::Path;
use vpace_uapi::control::Request;
use vpace_uapi::controls::KeyAction;

/// `None` where there is nothing to show, or the player has turned the sign off.
pub(super) fn carry_out(address: &Address, pid: u32, job: Job) -> anyhow::Result<Option<Notice>> {
    let host = Host::join(address)?;
    host.select(Some(pid));
    host.link().target.by_key = Some(true);
    let status = host.peek()?;
    let Some(game) = status.the_game().filter(|it| it.pid == pid) else {
        return Ok(None);
    };
    let name = &game.name;
    let line = match job {
        Job::Show(line) => return Ok(Some(Notice::Line(line))),
        Job::Press(KeyAction::Panel) => return Ok(Some(Notice::Panel(pid))),
        Job::Press(KeyAction::Trial) => return Ok(Some(Notice::Trial(pid))),
        Job::ShowCap => format!("{name}: cap {}", status.cap_text()),
        Job::Press(KeyAction::Log) if game.frame_log.is_some() => stop_log(&host, game)?,
        Job::Press(KeyAction::Log) => start_log(&host, game, None)?,
        Job::Press(KeyAction::Save) => {
            let cap = status.cap_in_force();
            let saved = save(game, "cap", &cap.to_string())?;
            let warning = outranked(game, "cap").map_or(String::new(), |it| format!("; {it}"));
            format!("{name}: cap {cap}, {saved}{warning}")
        }
        Job::Press(step) => {
            host.set_cap_setting(Some(status.stepped(step)))?;
            format!("{name}: cap {}", host.peek()?.cap_text())
        }
    };
    Ok((status.decided.settings.sign != Some(Switch(false))).then_some(Notice::Line(line)))
}

pub fn save(game: &Game, key: &str, value: &str) -> anyhow::Result<String> {
    let (name, section) = (&game.name, &game.section);
    let mut entries = vec![(key, value)];
    // Or else its section would count for the game that it starts.
    entries.extend(game.decided.launcher.then_some(("launcher", "true")));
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
