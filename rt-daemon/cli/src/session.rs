//! Which daemon a command means.

use anyhow::{Context, bail};
use vpace_rt_daemon::{Error, Host, sessions};
use vpace_uapi::os::Address;

#[derive(clap::Args)]
pub struct Session {
    /// The daemon to talk to; needed only when several are running
    #[arg(long = "session", value_name = "NAME")]
    name: Option<String>,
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
            None => only_one()?,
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

fn only_one() -> anyhow::Result<Address> {
    match &sessions()?[..] {
        [] => bail!("no session is running: start one with `vpace run -- GAME` or `vpace-daemon`"),
        [name] => Ok(Address::of_session(name)?),
        names => bail!(
            "several sessions are running; choose one with --session: {}",
            names.join(", ")
        ),
    }
}
