//! The `vpace` program's command line, and a module for each command.

mod cap;
mod doctor;
mod frame_log;
mod generation;
pub(crate) mod help;
mod prefer;
mod report;
mod run;
mod saved;
pub(crate) mod session;
mod status;

use crate::desktop::terminal;
use crate::launch::layer::install;
use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Frame pacing for games, on the display's real vblank grid
#[derive(Parser)]
#[command(
    name = "vpace",
    version,
    after_help = "Examples:
  vpace run --cap 60 -- vkcube
  vpace cap refresh/2
  vpace status"
)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Cap(cap::Args),
    Prefer(prefer::Args),
    Generation(generation::Args),
    Log(frame_log::Args),
    Status(status::Args),
    /// List the games that are running, and those that have saved settings
    #[command(after_help = "Example:\n  vpace games")]
    Games,
    /// Take a game's saved settings out of config.toml
    #[command(after_help = "Examples:\n  vpace forget\n  vpace forget 620")]
    Forget {
        /// Its name, its Steam id or its section's heading, whether it is running or not
        name: Option<String>,
        #[command(flatten)]
        which: session::Which,
    },
    /// Give figures and plots for frame logs
    #[command(after_help = "Examples:
  vpace report game.csv
  vpace report before.csv after.csv --svg frames.svg")]
    Report(report::Args),
    /// Put the layers in this user's data folder, so that VPACE=1 enables them in any game
    #[command(after_help = "Example:\n  vpace install && VPACE=1 VPACE_CAP=30 vkcube")]
    Install,
    /// Remove what `vpace install` wrote
    #[command(after_help = "Example:\n  vpace uninstall")]
    Uninstall,
    Doctor(doctor::Args),
}

pub fn main() -> ExitCode {
    terminal::main(|args: Args| {
        match args.command {
            Command::Run(args) => return run::run(args),
            Command::Doctor(args) => return doctor::run(args),
            Command::Report(args) => return report::run(args),
            Command::Cap(args) => cap::run(args),
            Command::Generation(args) => generation::run(args),
            Command::Prefer(args) => prefer::run(args),
            Command::Log(args) => frame_log::run(args),
            Command::Status(args) => status::run(args),
            Command::Games => saved::games(),
            Command::Forget { name, which } => saved::forget(name, which),
            Command::Install => install::install(),
            Command::Uninstall => install::uninstall(),
        }
        .map(|()| ExitCode::SUCCESS)
    })
}
