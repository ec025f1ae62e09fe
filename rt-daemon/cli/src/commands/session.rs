//! Which game, and so which daemon, a command means.

use crate::desktop::terminal::say;
use anyhow::{Context, bail};
use std::io::{IsTerminal, stderr};
use vpace_rt_daemon::config::fold;
use vpace_rt_daemon::{Error, Game, Host, Status, sessions};
use vpace_uapi::os::{Address, AddressError};

#[derive(clap::Args)]
pub struct Which {
    /// The game's name, pid or Steam id; by default the one that last had the focus, else the newest
    #[arg(long, value_name = "GAME")]
    pub game: Option<String>,
    /// Look only among the games that were started with this --session
    #[arg(long, value_name = "NAME", value_parser = name)]
    session: Option<String>,
}

/// For a flag's value.
pub fn name(text: &str) -> Result<String, AddressError> {
    Address::of_session(text).map(|_| text.into())
}

/// The flag's session, else the one that `VPACE_SOCKET` or `VPACE_SESSION` names.
pub fn named(flag: Option<&str>) -> anyhow::Result<Option<Address>> {
    match flag {
        Some(name) => Ok(Some(Address::of_session(name)?)),
        None => Address::from_env().context("VPACE_SOCKET or VPACE_SESSION"),
    }
}

/// A session's name, or the socket of a daemon that has none.
pub fn label(address: &str) -> &str {
    (address.strip_prefix(&Address::session_prefix())).unwrap_or(address)
}

pub fn listed(names: impl IntoIterator<Item = String>) -> String {
    let all = Vec::from_iter(names).join(", ");
    if all.is_empty() { "none".into() } else { all }
}

fn is_called(game: &Game, name: &str) -> bool {
    let (own, id) = (fold(&game.name), game.steam_id.map(|id| id.to_string()));
    let stem = own.strip_suffix(".exe").map(String::from);
    [Some(own), stem, Some(game.pid.to_string()), id].contains(&Some(fold(name)))
}

/// The session that is named, else all that answer.
pub fn running(flag: Option<&str>) -> anyhow::Result<Vec<(Host, Status)>> {
    let join = |address| Host::join(&address).and_then(|host| host.peek().map(|it| (host, it)));
    let Some(address) = named(flag)? else {
        let addresses = (sessions()?.into_iter()).flat_map(|it| Address::of_session(&it));
        let (joined, failed): (Vec<_>, Vec<_>) = addresses.map(join).partition(Result::is_ok);
        let all = if joined.is_empty() { failed } else { joined };
        return Ok(Result::from_iter(all)?);
    };
    match join(address) {
        Err(Error::NotRunning(_)) => {
            let (address, others) = (address.to_string(), listed(sessions().unwrap_or_default()));
            let session = label(&address);
            bail!("session {session} is not running (running: {others})")
        }
        joined => Ok(vec![joined?]),
    }
}

impl Which {
    /// A handle that is for the game, and its status. A person is told of even the only game, if the
    /// command `changes` it.
    pub fn find(&self, changes: bool) -> anyhow::Result<(Host, Status)> {
        let mut all = running(self.session.as_deref())?;
        let games = || all.iter().flat_map(|(_, status)| &status.games);
        let meant = Vec::from_iter(games().filter(|game| match &self.game {
            Some(name) => is_called(game, name),
            None => !game.decided.launcher,
        }));
        let game = meant.iter().copied().max_by_key(|game| game.rank());
        let has_it = |it: &(_, Status)| game.is_some_and(|game| it.1.games.contains(game));
        let at = all.iter().position(has_it).unwrap_or(0);
        let mut names = all.iter().map(|it| label(&it.1.daemon.address).to_owned());
        match (game, &self.game) {
            (Some(game @ Game { name, pid, .. }), _) => {
                let why = match game.focused_ns {
                    _ if meant.iter().all(|it| it.pid == *pid) => "is the only game",
                    0 => "is the newest game",
                    _ => "last had the focus",
                };
                if meant.iter().any(|it| it.pid != *pid) || changes && stderr().is_terminal() {
                    let session = names.nth(at).unwrap_or_default();
                    say!("{name} (pid {pid}, session {session}) {why}, so this is for it");
                }
            }
            (None, Some(name)) => {
                let known = listed(games().map(|it| format!("{} (pid {})", it.name, it.pid)));
                bail!("no game {name:?} is running (running: {known})")
            }
            _ if all.len() == 1 => {}
            _ if all.is_empty() => {
                bail!("no session is running: start a game with `vpace run -- GAME`")
            }
            _ => bail!(
                "several sessions are running; choose one with --session: {}",
                listed(names)
            ),
        }
        all[at].0.select(game.map(|it| it.pid));
        let (host, _) = all.swap_remove(at);
        let status = host.status()?;
        Ok((host, status))
    }
}
