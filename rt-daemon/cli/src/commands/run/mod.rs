//! `vpace run`. Bad arguments stop it; after that, nothing that vpace fails at stops the game.

mod program;

use super::help::{CAP_HELP, SOURCE_HELP};
use super::session;
use crate::desktop::terminal::say;
use crate::launch::handshake::{self, Answer};
use crate::launch::layer::{self, preload, stage};
use crate::launch::{process, translators, variable};
use crate::own_files;
use anyhow::{Context, bail};
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use vpace_rt_daemon::config::{Config, Switch};
use vpace_rt_daemon::policy::{Launch, Policy, Program};
use vpace_rt_daemon::{Settings, Source, files::xdg, now, player::log_file, sessions};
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

/// The game as the policy will see it, as far as that is known before it starts.
fn stand_in(args: &Args, observe: bool) -> serde_json::Result<(Program, String)> {
    let (mut flags, mut variables) = (Settings::default(), Settings::default());
    if !observe {
        (flags.cap, variables.cap) = (args.cap, variable::parsed(env::CAP));
        (flags.prefer, variables.prefer) = (args.prefer, variable::parsed(env::PREFER));
        flags.present_mode = args.present_mode;
        variables.present_mode = variable::parsed(env::PRESENT_MODE).or_else(mesas_mode);
        flags.translator_settings = args.translator_settings;
        variables.translator_settings = variable::parsed(env::TRANSLATOR_SETTINGS);
    }
    let launch = serde_json::to_string(&Launch::new(now().as_ns(), &args.command, flags))?;
    let inherited = |name: &str| match name {
        env::LAUNCH => Some(launch.clone()),
        _ => std::env::var(name).ok(),
    };
    Ok((
        Program {
            variables,
            ..Program::new(None, inherited)
        },
        launch,
    ))
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let name = &args.command[0];
    let program = match program::find(name) {
        Ok(program) => program,
        Err(cause) => return Ok(program::cannot_start(name, &cause)),
    };
    let observe = args.observe || variable::parsed(env::OBSERVE) == Some(Switch(true));
    let (stand_in, launch) = stand_in(&args, observe)?;
    let mut game = Command::new(name);
    game.args(&args.command[1..]).env(env::ENABLE, "1");
    let mut daemon = Command::new(handshake::daemon_program());
    daemon.arg(format!("--source={}", args.source));
    let (session_variable, session) = choose_session(&args, &stand_in.name)?;
    for command in [&mut game, &mut daemon] {
        command
            .env_remove(env::SOCKET)
            .env(session_variable, &session);
        command.env(env::LAUNCH, &launch);
    }

    let decide = |config| Policy::new(config, stand_in.clone()).session_default();
    // A daemon reports a mistake in the file itself.
    let config = Config::load();
    let own = decide(config.as_ref().ok().cloned()).settings;
    let answer = handshake::start_daemon(daemon, &program::why_no_layer(&program));
    let (started, passed) = match answer.unwrap_or_else(|why| Answer::Failed(why.to_string())) {
        Answer::Ready(pid) => (Some(pid), decide(None).settings),
        Answer::Refused(why) => bail!(why),
        Answer::Failed(why) => {
            let outcome = "the game runs without it, so any cap is on the clock";
            say!("cannot start vpace-daemon: {why}; {outcome}");
            config.err().inspect(|mistake| say!("{mistake:#}"));
            (None, own.clone())
        }
    };
    // These hold wherever the daemon is out of reach.
    pass(&mut game, env::CAP, passed.cap);
    pass(&mut game, env::PREFER, passed.prefer);
    pass(&mut game, env::PRESENT_MODE, passed.present_mode);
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
    let wanted = own.translator_settings != Some(Switch(false));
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

/// The variable that leads to the session that was named, else to a new one.
fn choose_session(args: &Args, game: &str) -> io::Result<(&'static str, OsString)> {
    let usable = |name, check: &dyn Fn(&OsStr) -> Result<Address, AddressError>| {
        let value = xdg::variable(name)?;
        let address = check(&value).inspect_err(|mistake| say!("ignoring {name}: {mistake}"));
        Some((address.ok()?, value))
    };
    let of_session = |name: &OsStr| Address::of_session(&name.to_string_lossy());
    Ok(match &args.session {
        Some(name) => (env::SESSION, name.into()),
        None => match usable(env::SOCKET, &Address::of_socket) {
            // Either process may change its folder.
            Some((at, file)) if at.path().is_some() => (env::SOCKET, path::absolute(file)?.into()),
            Some((_, name)) => (env::SOCKET, name),
            None => match usable(env::SESSION, &of_session) {
                Some((_, name)) => (env::SESSION, name),
                None => (env::SESSION, new_session(game).into()),
            },
        },
    })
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

fn mesas_mode() -> Option<PresentMode> {
    let value = xdg::variable(env::MESA_PRESENT_MODE)?;
    let complain = |_| writeln!(io::stderr(), "{}", env::INVALID_MESA_PRESENT_MODE);
    value.to_string_lossy().parse().map_err(complain).ok()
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
        own_files::check_output(log, own_files::Kind::FrameLog)?;
        // Opening and closing a pipe would end its reader.
        if log.is_file() || !log.exists() {
            log_file::claim(log)?.set_len(0)?;
        }
        anyhow::Ok(path::absolute(log)?)
    };
    start().with_context(|| format!("cannot write the log {log:?}"))
}
