//! `vpace log`.

use super::session::Which;
use crate::desktop::terminal::printable;
use anyhow::{Context, bail};
use std::io::{self, Write};
use std::path::PathBuf;
use vpace_rt_daemon::config::Switch;
use vpace_rt_daemon::files::own_files::{FRAME_LOG, check_output};
use vpace_rt_daemon::player::actions::{start_log, stop_log};

/// Start or stop a running game's frame log, for `vpace report`
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vpace log start\n  vpace log start after.csv\n  vpace log stop"
)]
pub struct Args {
    /// What to do with the log
    #[arg(
        ignore_case = true,
        value_name = "start|stop",
        hide_possible_values = true
    )]
    action: Action,
    /// Where to start it [default: a new file in ~/.local/share/vpace/logs]
    #[arg(value_name = "FILE.csv")]
    file: Option<PathBuf>,
    #[command(flatten)]
    which: Which,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    Start,
    Stop,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (host, status) = args.which.find(true)?;
    let game = (status.the_game()).context("a frame log needs a running game")?;
    let done = match (args.action, args.file) {
        (Action::Start, Some(path)) => {
            let failure = || format!("cannot write the log {path:?}");
            check_output(&path, FRAME_LOG).with_context(failure)?;
            start_log(&host, game, Some(&path))?
        }
        (Action::Start, None) => start_log(&host, game, None)?,
        (Action::Stop, None) => stop_log(&host, game)?,
        (Action::Stop, Some(_)) => bail!("`vpace log stop` takes no file"),
    };
    writeln!(io::stdout(), "{}", printable(&done))?;
    if status.decided.settings.sign != Some(Switch(false)) {
        host.show(game.pid, &done).ok();
    }
    Ok(())
}
