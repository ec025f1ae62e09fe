//! `--save`, `vpace games` and `vpace forget`.

use super::session::{Which, label, listed, running};
use crate::desktop::terminal::{printable, say};
use anyhow::{Context, bail};
use std::io::{self, Write};
use vpace_rt_daemon::config::{self, Config, fold};
use vpace_rt_daemon::player::actions;
use vpace_rt_daemon::{Cap, Section, Settings, Status};

/// Says where the value went, as the end of a sentence.
pub fn keep(status: &Status, key: &str, value: impl ToString) -> anyhow::Result<String> {
    let game = status.the_game().context("--save needs a running game")?;
    let saved = actions::save(game, key, &value.to_string())?;
    actions::outranked(game, key).inspect(|why| say!("{why}"));
    Ok(printable(format_args!(", {saved}")))
}

fn described((section, settings): (&Section, &Settings)) -> String {
    let entries = (settings.entries()).map(|(key, value)| format!("{key} {value}"));
    printable(format_args!("{section}: {}", listed(entries)))
}

pub fn games() -> anyhow::Result<()> {
    let mut out = io::stdout();
    writeln!(out, "Running:")?;
    // What is saved is worth listing even if a session does not answer.
    let sessions = running(None).inspect_err(|why| say!("{why:#}"));
    for (_, status) in sessions.unwrap_or_default() {
        for game in &status.games {
            let (session, pid) = (label(&status.daemon.address), game.pid);
            let cap = game.decided.settings.cap.unwrap_or(Cap::Off.into());
            let what = match game.decided.launcher {
                true => "a launcher".into(),
                false => format!("cap {cap}; saves to {}", game.section),
            };
            writeln!(out, "  {} (pid {pid}, in {session}): {what}", game.name)?;
        }
    }
    writeln!(out, "Saved:")?;
    for entry in &Config::load()?.sections {
        writeln!(out, "  {}", described(entry))?;
    }
    Ok(())
}

/// Whether this is the section's heading, or its game's name or Steam id.
fn names(name: Option<&str>, (section, settings): (&Section, &Settings)) -> bool {
    let program = Section::new("game", settings.name.as_ref().unwrap_or(&section.name));
    let id = (section.name.strip_prefix("steam ")).and_then(|rest| rest.split(' ').next());
    let is_its = |known: &str| Some(known) == name;
    id == name
        || is_its(&fold(&section.to_string()))
        || program.spellings().any(|it| is_its(&it.name))
}

pub fn forget(name: Option<String>, which: Which) -> anyhow::Result<()> {
    let saved = Config::load()?.sections;
    let running = name.is_none().then(|| which.find(true));
    let mut found = match (running, name.or(which.game).as_deref().map(fold)) {
        (Some(Ok((_, status))), _) => {
            let own = &status.the_game().context("no game is running")?.section;
            let entry = own.spellings().find_map(|it| saved.get_key_value(&it));
            vec![entry.context("nothing is saved for that game")?]
        }
        (Some(Err(why)), None) => return Err(why),
        (_, name) => Vec::from_iter(saved.iter().filter(|it| names(name.as_deref(), *it))),
    };
    // What a save made goes first.
    if found.iter().any(|it| it.0.table == "saved") {
        found.retain(|it| it.0.table == "saved");
    }
    let entry = match found[..] {
        [entry] => entry,
        [] => {
            let all = listed(saved.keys().map(Section::to_string));
            bail!("nothing is saved under that name (saved: {all})")
        }
        _ => {
            let headings = listed(found.iter().map(|it| it.0.to_string()));
            bail!("several sections have that name; give one of these instead: {headings}")
        }
    };
    let path = config::forget(entry.0).context("nothing was changed")?;
    let (entry, path) = (described(entry), printable(path.display()));
    Ok(writeln!(io::stdout(), "removed from {path}: {entry}")?)
}
