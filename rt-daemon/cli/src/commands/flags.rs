//! The flags of a game's start, which `vpace run` and `vpace env` share.

use super::help::CAP_HELP;
use super::session;
use crate::desktop::terminal::say;
use anyhow::Context;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use vpace_rt_daemon::config::Switch;
use vpace_rt_daemon::files::{own_files, xdg};
use vpace_rt_daemon::player::log_file;
use vpace_rt_daemon::{Address, CapSetting, GameEnvironment, PresentMode, Settings};
use vpace_uapi::client::Prefer;
use vpace_uapi::env;

#[derive(clap::Args)]
pub struct Flags {
    #[arg(long, help = CAP_HELP, allow_negative_numbers = true)]
    cap: Option<CapSetting>,
    /// latency responds soonest; smooth also allows time for a rare slow frame [default: balanced]
    #[arg(long, value_name = "latency|balanced|smooth")]
    prefer: Option<Prefer>,
    /// Overrule the game's VSync under a cap: fifo is on, immediate is off, mailbox is off without tearing, or relaxed
    #[arg(long, value_name = "MODE")]
    present_mode: Option<PresentMode>,
    /// A name under which several games share one vpace-daemon
    #[arg(long, value_name = "NAME", value_parser = session::name)]
    session: Option<String>,
    /// Write a row for each frame to this file, for `vpace report`
    #[arg(long, value_name = "FILE.csv")]
    log: Option<PathBuf>,
    /// Measure and change nothing, to give a "before"
    #[arg(long)]
    pub observe: bool,
    /// Whether Direct3D games are set up to respond sooner [default: on]
    #[arg(long, value_name = "on|off")]
    translator_settings: Option<Switch>,
}

impl Flags {
    pub fn settings(&self) -> Settings {
        let mut flags = Settings::default();
        (flags.cap, flags.prefer) = (self.cap, self.prefer);
        (flags.present_mode, flags.translator_settings) =
            (self.present_mode, self.translator_settings);
        flags
    }

    /// The daemon that the flag or a variable names. A bad variable keeps no game from starting.
    pub fn daemon(&self) -> Option<Address> {
        let usable = |name, address: fn(&std::ffi::OsStr) -> Result<Address, _>| {
            let address = address(&xdg::variable(name)?);
            address
                .inspect_err(|mistake| say!("ignoring {name}: {mistake}"))
                .ok()
        };
        (self
            .session
            .as_deref()
            .and_then(|name| Address::of_session(name).ok()))
        .or_else(|| usable(env::SOCKET, Address::of_socket))
        .or_else(|| {
            usable(env::SESSION, |name| {
                Address::of_session(&name.to_string_lossy())
            })
        })
    }

    /// Adds the frame log, and says what will not work.
    pub fn finish(&self, game: &mut GameEnvironment) {
        match self.log.as_deref().map(start_log) {
            Some(Ok(log)) => drop(game.variables.insert(env::FRAME_LOG, Some(log.into()))),
            Some(Err(why)) => game
                .complaints
                .push(format!("{why:#}; the game runs without it")),
            None => {}
        }
        for line in &game.complaints {
            match line == env::INVALID_MESA_PRESENT_MODE {
                true => drop(writeln!(io::stderr(), "{line}")),
                false => say!("{line}"),
            }
        }
    }
}

/// Empties the log, to which each of the game's processes then appends.
fn start_log(log: &Path) -> anyhow::Result<PathBuf> {
    let start = || {
        own_files::check_output(log, own_files::FRAME_LOG)?;
        // Opening and closing a pipe would end its reader.
        if log.is_file() || !log.exists() {
            log_file::claim(log)?.set_len(0)?;
        }
        anyhow::Ok(path::absolute(log)?)
    };
    start().with_context(|| format!("cannot write the log {log:?}"))
}
