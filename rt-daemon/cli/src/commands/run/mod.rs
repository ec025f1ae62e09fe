//! `vpace run`. Bad arguments stop it; after that, nothing that vpace fails at stops the game.

mod program;

use crate::commands::help::{CAP_HELP, SOURCE_HELP};
use crate::commands::session;
use crate::config::Config;
use crate::game::Game;
use crate::launch::handshake::{self, Answer, Launch};
use crate::launch::layer::{self, preload, stage};
use crate::launch::process;
use crate::launch::translators;
use crate::terminal::say;
use crate::variable::{self, Switch};
use crate::{log_file, own_files, xdg};
use anyhow::{Context, bail};
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use vpace_rt_daemon::{Source, sessions};
use vpace_uapi::client::Prefer;
use vpace_uapi::os::{Address, AddressError};
use vpace_uapi::{CapSetting, PresentMode, env};

/// Start a game with the layer enabled and a daemon beside it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpace run --cap 60 -- vkcube
  vpace run --cap auto -- ./game
  vpace run --cap refresh/2 -- %command%    # as a Steam launch option
  vpace run --observe --log before.csv -- ./game")]
pub struct Args {
    #[arg(long, help = CAP_HELP, allow_negative_numbers = true)]
    cap: Option<CapSetting>,
    /// Which frames to allow time for: the usual one (latency), or the rare heavy one too (smooth) [default: balanced]
    #[arg(long, value_name = "latency|balanced|smooth")]
    prefer: Option<Prefer>,
    /// The present mode to use under a cap: fifo, relaxed, mailbox or immediate
    #[arg(long, value_name = "MODE")]
    present_mode: Option<PresentMode>,
    #[arg(long, help = SOURCE_HELP, default_value_t)]
    source: Source,
    /// Join this session's daemon, or start one under this name
    #[arg(long, value_name = "NAME", value_parser = session::name)]
    session: Option<String>,
    /// Write a row for each frame to this file, for `vpace report`
    #[arg(long, value_name = "FILE.csv")]
    log: Option<PathBuf>,
    /// Measure and change nothing, to give a "before"
    #[arg(long)]
    observe: bool,
    /// Whether DXVK and vkd3d-proton are set up to wait before the game reads input [default: on]
    #[arg(long, value_name = "on|off")]
    translator_settings: Option<Switch>,
    /// The game and its arguments
    #[arg(value_name = "GAME", required = true, trailing_var_arg = true)]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

/// What a flag, or else a variable, asks for.
#[derive(Default)]
struct Asked {
    cap: Option<CapSetting>,
    prefer: Option<Prefer>,
    mode: Option<PresentMode>,
}

impl Asked {
    fn by(args: &Args) -> Self {
        Self {
            cap: args.cap.or_else(|| variable::parsed(env::CAP)),
            prefer: args.prefer.or_else(|| variable::parsed(env::PREFER)),
            mode: (args.present_mode)
                .or_else(|| variable::parsed(env::PRESENT_MODE))
                .or_else(mesas_mode),
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let name = &args.command[0];
    let program = match program::find(name) {
        Ok(program) => program,
        Err(cause) => return Ok(program::cannot_start(name, &cause)),
    };
    let observe = args.observe || variable::parsed(env::OBSERVE) == Some(Switch::On);
    let mut asked = if observe {
        Asked::default()
    } else {
        Asked::by(&args)
    };
    let launch = Launch {
        pid: std::process::id(),
        game: Game::of_command(&args.command),
        present_mode: asked.mode.map(PresentMode::code),
        prefer: asked.prefer.map(Prefer::code),
        no_layer: program::why_no_layer(&program),
    };
    let mut game = Command::new(name);
    game.args(&args.command[1..]).env(env::ENABLE, "1");
    let mut daemon = handshake::daemon_command();
    daemon.arg(format!("--source={}", args.source));
    daemon.args(asked.cap.map(|cap| format!("--cap={cap}")));
    choose_session(&args, &launch.game, [&mut game, &mut daemon])?;

    // A daemon reports a mistake in the file itself.
    let config = Config::load().map(|config| config.settings(&launch.game));
    let saved = config.as_ref().cloned().unwrap_or_default();
    let started = match launch.send(daemon) {
        Ok(Answer::Ready { pid }) => Some(pid),
        Ok(Answer::Refused { why }) => bail!(why),
        Err(failure) => {
            say!("{failure:#}; the game runs without it, so any cap is on the clock");
            if let Err(mistake) = config {
                say!("{mistake:#}");
            }
            asked.cap = asked.cap.or(saved.cap);
            asked.prefer = asked.prefer.or(saved.prefer);
            asked.mode = asked.mode.or(saved.present_mode);
            None
        }
    };
    // These hold wherever the daemon is out of reach.
    pass(&mut game, env::CAP, asked.cap);
    pass(&mut game, env::PREFER, asked.prefer);
    pass(&mut game, env::PRESENT_MODE, asked.mode);
    pass(&mut game, env::OBSERVE, observe.then_some(1));
    if !observe {
        // Mesa sits below the layer, and would override what the layer declares.
        game.env_remove(env::MESA_PRESENT_MODE);
    }

    let staged = stage::variables()
        .inspect_err(|failure| say!("{failure:#}; only an installed layer can pace this game"));
    game.envs(staged.iter().flatten().cloned());
    match (!layer::is_disabled()).then(preload::value) {
        Some(Ok(libraries)) => drop(game.env(preload::VARIABLE, libraries)),
        Some(Err(failure)) => say!("{failure:#}; an OpenGL game will not be paced"),
        None => {}
    }
    let wanted = (args.translator_settings)
        .or_else(|| variable::parsed(env::TRANSLATOR_SETTINGS))
        .or(saved.translator_settings)
        != Some(Switch::Off);
    pass(&mut game, env::TRANSLATOR_SETTINGS, (!wanted).then_some(0));
    // Without the layer, the option would only let a late frame tear.
    let paced = staged.is_ok() && !layer::is_disabled() && !observe;
    translators::set_up(&mut game, &args.command, wanted && paced);
    match args.log.as_deref().map(start_log) {
        Some(Ok(log)) => drop(game.env(env::FRAME_LOG, log)),
        Some(Err(failure)) => say!("{failure:#}; the game runs without it"),
        None => {}
    }

    let cause = process::exec(&mut game);
    if let Some(pid) = started {
        handshake::stop_daemon(pid);
    }
    Ok(program::cannot_start(name, &cause))
}

/// Points the game and its daemon at the session that was named, else at a new one.
fn choose_session(args: &Args, game: &Game, commands: [&mut Command; 2]) -> io::Result<()> {
    let usable = |name, check: fn(&OsStr) -> Result<Address, AddressError>| {
        let value = xdg::variable(name)?;
        let address = check(&value).inspect_err(|mistake| say!("ignoring {name}: {mistake}"));
        Some((address.ok()?.path().is_some(), (name, value)))
    };
    let named = (args
        .session
        .as_ref()
        .map(|name| (false, (env::SESSION, name.into()))))
    .or_else(|| usable(env::SOCKET, Address::of_socket))
    .or_else(|| {
        usable(env::SESSION, |name| {
            Address::of_session(&name.to_string_lossy())
        })
    });
    let (variable, value) = match named {
        // Either process may change its folder.
        Some((true, (variable, file))) => (variable, path::absolute(file)?.into_os_string()),
        Some((false, named)) => named,
        None => (env::SESSION, new_session(game).into()),
    };
    for command in commands {
        command.env_remove(env::SOCKET).env(variable, &value);
    }
    Ok(())
}

/// Such as `vkcube-4711`.
fn new_session(game: &Game) -> String {
    let letters = game.names.iter().take(1).flat_map(|name| name.chars());
    let letters = letters.filter(|c| c.is_ascii_alphanumeric() || "._".contains(*c));
    let stem = Some(String::from_iter(letters.take(32))).filter(|stem| !stem.is_empty());
    let mut name = format!(
        "{}-{}",
        stem.as_deref().unwrap_or("game"),
        std::process::id()
    );
    // Sandboxes share sockets' names, but number their processes alike.
    let taken = sessions().unwrap_or_default();
    while taken.contains(&name) {
        name.push('_');
    }
    name
}

fn mesas_mode() -> Option<PresentMode> {
    (xdg::variable(env::MESA_PRESENT_MODE)?
        .to_string_lossy()
        .parse())
    .inspect_err(|_| drop(writeln!(io::stderr(), "{}", env::INVALID_MESA_PRESENT_MODE)))
    .ok()
}

fn pass(game: &mut Command, name: &str, value: Option<impl Display>) {
    match value {
        Some(value) => game.env(name, value.to_string()),
        None => game.env_remove(name),
    };
}

/// Empties the log, to which each of the game's processes then appends.
fn start_log(log: &Path) -> anyhow::Result<PathBuf> {
    let start = || {
        if log.is_file() || !log.exists() {
            log_file::claim(log)?.set_len(0)?;
        } else {
            // Opening and closing a pipe would end its reader.
            own_files::check_output(log, own_files::Kind::FrameLog)?;
        }
        anyhow::Ok(path::absolute(log)?)
    };
    start().with_context(|| format!("cannot write the log {log:?}"))
}
