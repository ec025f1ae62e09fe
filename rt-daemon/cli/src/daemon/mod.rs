//! The `vpace-daemon` program. The library's threads do the pacing; this one follows the config,
//! the player's keys and, for `vpace run`, the game.

mod config_sync;
mod config_watch;
mod game_process;
mod player;
mod serve;

use crate::commands::help::{CAP_HELP, SOURCE_HELP};
use crate::commands::session;
use crate::launch::handshake::{self, Answer, Launch, Outcome};
use crate::launch::process;
use crate::terminal::{self, say};
use anyhow::Context;
use clap::Parser;
use config_sync::ConfigSync;
use game_process::GameProcess;
use serve::Server;
use std::io::{self, Write};
use std::os::fd::{AsFd, RawFd};
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use vpace_rt_daemon::{Error, Host, Options, Source};
use vpace_uapi::client::Prefer;
use vpace_uapi::os::Address;
use vpace_uapi::{CapSetting, PresentMode};

/// Follow the display's vblanks at real-time priority, and publish them to games
#[derive(Parser)]
#[command(
    name = "vpace-daemon",
    version,
    after_help = "Example:
  vpace-daemon --session deck --cap 40 &
  vpace run --session deck -- vkcube"
)]
pub struct Args {
    /// The name by which games and commands find this daemon [default: default]
    #[arg(long, value_name = "NAME", value_parser = session::name)]
    session: Option<String>,
    #[arg(long, help = SOURCE_HELP, default_value_t)]
    source: Source,
    #[arg(long, help = CAP_HELP, allow_negative_numbers = true)]
    cap: Option<CapSetting>,
    /// The vblank thread's SCHED_FIFO priority, from 2 to 99
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_PRIORITY)]
    #[arg(value_parser = priority, allow_negative_numbers = true)]
    priority: u32,
    /// The CPU to pin the vblank thread to [default: the last]
    #[arg(long, value_name = "N", value_parser = cpu, allow_negative_numbers = true)]
    cpu: Option<usize>,
    /// Fail, rather than carry on, without real-time priority
    #[arg(long)]
    require_rt: bool,
    /// Write a line to this descriptor, and close it, once games can attach
    #[arg(long, value_name = "FD")]
    ready_fd: Option<RawFd>,
    #[arg(long, hide = true)]
    for_run: bool,
}

fn priority(text: &str) -> Result<u32, String> {
    let (lowest, highest) = Options::PRIORITIES.into_inner();
    (text
        .parse()
        .ok()
        .filter(|n| Options::PRIORITIES.contains(n)))
    .ok_or_else(|| format!("a priority is a whole number from {lowest} to {highest}"))
}

fn cpu(text: &str) -> Result<usize, &'static str> {
    (text.parse()).map_err(|_| "a CPU is a whole number from 0, as lscpu lists them")
}

impl Args {
    fn options(&self) -> anyhow::Result<Options> {
        let default = Address::of_session(Address::DEFAULT_SESSION)?;
        let mut options = Options::new(session::named(self.session.as_deref())?.unwrap_or(default));
        options.source = self.source.clone();
        options.set_cap_setting(self.cap);
        options.priority = self.priority;
        options.cpu = self.cpu;
        options.require_realtime = self.require_rt;
        Ok(options)
    }
}

pub fn main() -> ExitCode {
    terminal::main(|args: Args| {
        match args.for_run {
            true => for_run(&args),
            false => alone(&args),
        }
        .map(|()| ExitCode::SUCCESS)
    })
}

fn alone(args: &Args) -> anyhow::Result<()> {
    let inherit = |fd| {
        process::inherit(fd)
            .with_context(|| format!("--ready-fd {fd} must be a descriptor open for writing"))
    };
    let ready = args.ready_fd.map(inherit).transpose()?;
    let options = args.options()?;
    let config_sync = ConfigSync::new(&options, false, Default::default());
    let server = Server::new(Host::start(options)?, Some(config_sync), None)?;
    if let Some(mut ready) = ready {
        // Whoever asked may have stopped listening, which is no reason to stop serving.
        ready.write_all(b"ready\n").ok();
    }
    server.serve()
}

fn for_run(args: &Args) -> anyhow::Result<()> {
    let run = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let server = start_or_join(args, handshake::read(&run)?);
    let outcome: Outcome = match &server {
        Ok(_) => Ok(Answer::Ready {
            pid: std::process::id(),
        }),
        Err(error) => match error.downcast_ref() {
            Some(Error::Source { .. }) => Ok(Answer::Refused {
                why: error.to_string(),
            }),
            _ => Err(format!("{error:#}")),
        },
    };
    handshake::write(&run, &outcome)?;
    server.map_or(Ok(()), Server::serve)
}

fn start_or_join(args: &Args, launch: Launch) -> anyhow::Result<Server> {
    let mut options = args.options()?;
    options.container_mode = launch.present_mode.and_then(PresentMode::from_code);
    let prefer = launch.prefer.and_then(Prefer::from_code);
    let game_process =
        GameProcess::new(launch.pid, launch.no_layer).context("cannot watch the game")?;
    let host = match Host::join(&options.address) {
        Err(Error::NotRunning(_)) => match Host::start(options.clone()) {
            // Another `vpace run` came first.
            Err(Error::AlreadyRunning(_)) => Host::join(&options.address)?,
            started => {
                let config_sync = ConfigSync::new(&options, prefer.is_some(), launch.game);
                let host = started?;
                host.set_prefer(prefer)?;
                return Server::new(host, Some(config_sync), Some(game_process));
            }
        },
        joined => joined?,
    };
    // A daemon of the first release knows neither, and must still be told the cap.
    let known = |done: Result<(), Error>| match done {
        Err(Error::Protocol(_)) => Ok(false),
        done => done.map(|()| true),
    };
    // The flags are for this game, and go when it does.
    known(host.scope_settings())?;
    if prefer.is_some() && !known(host.set_prefer(prefer))? {
        say!("this session's daemon is too old for --prefer; only this game goes by it");
    }
    if let Some(cap) = args.cap {
        session::set_cap(&host, cap)?;
    }
    if options.container_mode.is_some() {
        host.set_container_mode(options.container_mode)?;
    }
    if options.source != Source::Auto {
        let (asked, theirs) = (options.source.to_string(), host.status()?.daemon.source);
        if asked != theirs {
            say!("ignoring --source {asked}: this session is already running on {theirs}");
        }
    }
    Server::new(host, None, Some(game_process))
}
