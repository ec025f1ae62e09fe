//! Which daemon a command means.

use crate::terminal::say;
use anyhow::{Context, bail};
use vpace_rt_daemon::{Error, Host, sessions};
use vpace_uapi::CapSetting;
use vpace_uapi::os::{Address, AddressError};

#[derive(clap::Args)]
pub struct Session {
    /// The daemon to talk to; by default the one with the newest game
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
            let newest = (names.iter())
                .filter_map(|name| Some((newest_game(name)?, name)))
                .max();
            let Some(((_, game), name)) = newest else {
                bail!(
                    "several sessions are running; choose one with --session: {}",
                    names.join(", ")
                );
            };
            say!(
                "going by session {name}, as {game} is the newest game; --session chooses another"
            );
            Ok(Address::of_session(name)?)
        }
    }
}

/// When it started, and its name.
fn newest_game(session: &str) -> Option<((u64, u32), String)> {
    /// Of the fields after the process's name.
    const START_TIME: usize = 19;
    let host = Host::join(&Address::of_session(session).ok()?).ok()?;
    let game = host.peek().ok()?.games.pop()?;
    let stat = std::fs::read(format!("/proc/{}/stat", game.pid)).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let ticks = stat
        .rsplit_once(')')?
        .1
        .split_whitespace()
        .nth(START_TIME)?;
    Some(((ticks.parse().ok()?, game.pid), game.name))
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
