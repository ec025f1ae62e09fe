//! Which daemon a command means.

use crate::terminal::say;
use anyhow::{Context, bail};
use vpace_rt_daemon::{Error, Game, Host, Status, sessions};
use vpace_uapi::CapSetting;
use vpace_uapi::os::{Address, AddressError};

#[derive(clap::Args)]
pub struct Session {
    /// The daemon to talk to; by default the one with the focused game, else the newest
    #[arg(long = "session", value_name = "NAME", value_parser = name)]
    name: Option<String>,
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

impl Session {
    pub fn join(&self) -> anyhow::Result<Host> {
        let address = match named(self.name.as_deref())? {
            Some(address) => address,
            None => likeliest()?,
        };
        match Host::join(&address) {
            Err(Error::NotRunning(_)) => {
                let running = sessions().unwrap_or_default().join(", ");
                let running = if running.is_empty() { "none" } else { &running };
                let address = address.to_string();
                bail!(
                    "session {} is not running (running: {running})",
                    label(&address)
                )
            }
            joined => Ok(joined?),
        }
    }
}

fn likeliest() -> anyhow::Result<Address> {
    match &sessions()?[..] {
        [] => bail!("no session is running: start one with `vpace run -- GAME` or `vpace-daemon`"),
        [name] => Ok(Address::of_session(name)?),
        names => {
            let foremost = (names.iter())
                .filter_map(|name| Some((rank(name)?, name)))
                .max();
            let Some((((focused, ..), game), name)) = foremost else {
                bail!(
                    "several sessions are running; choose one with --session: {}",
                    names.join(", ")
                );
            };
            let why = if focused {
                "has the focus"
            } else {
                "is the newest game"
            };
            say!("going by session {name}, as {game} {why}; --session chooses another");
            Ok(Address::of_session(name)?)
        }
    }
}

/// The game that a command means: the focused one, else the newest.
pub fn game(status: &Status) -> Option<&Game> {
    (status.games.iter()).max_by_key(|game| game.focused == Some(true))
}

/// Whether the session's game has the focus, and when it started; and its name.
fn rank(session: &str) -> Option<((bool, u64, u32), String)> {
    /// Of the fields after the process's name.
    const START_TIME: usize = 19;
    let status = Host::join(&Address::of_session(session).ok()?).and_then(|host| host.peek());
    let game = game(status.as_ref().ok()?)?;
    let stat = std::fs::read(format!("/proc/{}/stat", game.pid)).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let ticks = (stat.rsplit_once(')')?.1.split_whitespace()).nth(START_TIME)?;
    let rank = (game.focused == Some(true), ticks.parse().ok()?, game.pid);
    Some((rank, game.name.clone()))
}

/// A daemon of the first release does not know `auto`, and gets the cap that `auto` starts from.
pub fn set_cap(host: &Host, setting: CapSetting) -> Result<(), Error> {
    match host.set_cap_setting(Some(setting)) {
        Err(Error::Protocol(_)) if setting == CapSetting::Auto => {
            let instead = setting.ceiling();
            say!("this session's daemon is too old for a cap of auto; using {instead} instead");
            host.set_cap(Some(instead))
        }
        done => done,
    }
}
