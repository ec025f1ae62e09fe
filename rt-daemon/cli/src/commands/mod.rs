//! The `vpace` program's command line, and a module for each command.

mod cap;
mod defaults;
mod doctor;
mod env;
mod flags;
mod frame_log;
mod generation;
pub(crate) mod help;
mod install;
mod prefer;
mod report;
mod run;
mod saved;
pub(crate) mod session;
pub(crate) mod status;
mod trial;

use crate::desktop::terminal;
use anyhow::Context;
use clap::{Parser, Subcommand};
use std::process::ExitCode;
use vpace_uapi::controls::KeyAction;

/// Cap a game's frame rate in step with the display, so that it looks smooth and responds quickly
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
    Default(defaults::Args),
    Generation(generation::Args),
    Log(frame_log::Args),
    Status(status::Args),
    /// Open or close a small panel over the game, with its rate, its cap and how even it is
    #[command(after_help = "Example:\n  vpace panel")]
    Panel(session::Which),
    Trial(trial::Args),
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
    /// Let VPACE=1 switch vpace on in any Vulkan game, without `vpace run`
    #[command(after_help = "Example:\n  vpace install && VPACE=1 VPACE_CAP=30 vkcube")]
    Install,
    /// Remove what `vpace install` wrote
    #[command(after_help = "Example:\n  vpace uninstall")]
    Uninstall,
    Env(env::Args),
    Doctor(doctor::Args),
    /// Draws the sign and the panel for `vpace-daemon`
    #[command(hide = true)]
    Overlay,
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
            Command::Panel(which) => panel(which),
            Command::Trial(args) => trial::run(args),
            Command::Overlay => crate::overlay::serve(),
            Command::Default(args) => defaults::run(args),
            Command::Env(args) => env::run(args),
            Command::Games => saved::games(),
            Command::Forget { name, which } => saved::forget(name, which),
            Command::Install => install::install(),
            Command::Uninstall => install::uninstall(),
        }
        .map(|()| ExitCode::SUCCESS)
    })
}

fn panel(which: session::Which) -> anyhow::Result<()> {
    let (host, status) = which.find(true)?;
    let game = status
        .the_game()
        .context("the panel needs a running game")?;
    Ok(host.press(game.pid, KeyAction::Panel)?)
}
