//! `vpace run`. Bad arguments stop it; after that, nothing that vpace fails at stops the game.

mod program;

use super::flags::Flags;
use super::help::SOURCE_HELP;
use crate::desktop::terminal::say;
use crate::launch::flatpak::Flatpak;
use crate::launch::handshake::{self, Answer};
use crate::launch::{own_libraries, process};
use anyhow::bail;
use std::ffi::OsString;
use std::process::{Command, ExitCode};
use vpace_rt_daemon::config::Config;
use vpace_rt_daemon::launch::{Start, Variables, leading_to, stage::Stage};
use vpace_rt_daemon::{Address, Source, sessions};
use vpace_uapi::env;

/// Start a game under vpace
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpace run --cap 60 -- vkcube
  vpace run --cap auto -- ./game
  vpace run --cap refresh/2 -- %command%    # as a Steam launch option
  vpace run -- flatpak run org.libretro.RetroArch
  vpace run --observe --log before.csv -- ./game")]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
    #[arg(long, help = SOURCE_HELP, default_value_t)]
    source: Source,
    /// The game and its arguments
    #[arg(value_name = "GAME", required = true, trailing_var_arg = true)]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { flags, command, .. } = &args;
    let name = &command[0];
    let program = match program::find(name) {
        Ok(program) => program,
        Err(cause) => return Ok(program::cannot_start(name, &cause)),
    };
    let flatpak = Flatpak::in_command(command);
    let stage = Stage {
        libraries: &own_libraries(),
        inherited: &flatpak
            .iter()
            .fold(Variables::of_this_process(), |own, it| it.inside(own)),
        is_sandboxed: flatpak.is_some(),
    };
    let start = Start::new(stage, command, flags.settings(), flags.observe);
    let new = || Address::of_session(&new_session(&start.stand_in.name));
    let address = flags.daemon().map_or_else(new, Ok)?;

    let mut daemon = Command::new(handshake::daemon_program());
    daemon
        .arg(format!("--source={}", args.source))
        .env(env::LAUNCH, &start.launch);
    change(&mut daemon, leading_to(&address));
    // A daemon reports a mistake in the file itself.
    let config = Config::load();
    let answer = handshake::start_daemon(daemon, &program::why_no_layer(&program, stage.inherited));
    let started = match answer.unwrap_or_else(|why| Answer::Failed(why.to_string())) {
        Answer::Ready(pid) => Some(pid),
        Answer::Refused(why) => bail!(why),
        Answer::Failed(why) => {
            say!(
                "cannot start vpace-daemon: {why}; the game runs without it, so any cap is on the clock"
            );
            config.as_ref().err().inspect(|mistake| say!("{mistake:#}"));
            None
        }
    };

    let mut environment = start.environment(&address, started.is_some(), config.ok());
    flags.finish(&mut environment);
    let mut game = Command::new(name);
    match flatpak {
        Some(flatpak) => game.args(&flatpak.command(&environment, &address)[1..]),
        None => change(game.args(&command[1..]), environment.variables),
    };
    let cause = process::exec(&mut game);
    if let Some(pid) = started {
        handshake::stop_daemon(pid);
    }
    Ok(program::cannot_start(name, &cause))
}

fn change(
    command: &mut Command,
    variables: impl IntoIterator<Item = (&'static str, Option<OsString>)>,
) -> &mut Command {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}

/// Such as `vkcube-4711`.
fn new_session(game: &str) -> String {
    let letters = (game.chars()).filter(|c| c.is_ascii_alphanumeric() || "._".contains(*c));
    let stem = Some(String::from_iter(letters.take(32))).filter(|stem| !stem.is_empty());
    let stem = stem.as_deref().unwrap_or("game");
    let mut name = format!("{stem}-{}", std::process::id());
    // Sandboxes share sockets' names, but number their processes alike.
    let taken = sessions().unwrap_or_default();
    while taken.contains(&name) {
        name.push('_');
    }
    name
}
