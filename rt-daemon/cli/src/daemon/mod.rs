//! The `vpace-daemon` program: a host of the library's, which for `vpace run` ends after the game.

mod game_process;
mod serve;

use crate::commands::help::{CAP_HELP, SOURCE_HELP};
use crate::commands::session;
use crate::desktop::terminal::{self, say};
use crate::launch::handshake::Answer;
use crate::launch::process;
use crate::overlay::keeper;
use anyhow::Context;
use clap::Parser;
use game_process::GameProcess;
use serve::Server;
use std::io::Write;
use std::os::fd::RawFd;
use std::process::ExitCode;
use std::sync::{OnceLock, mpsc};
use vpace_rt_daemon::{Error, Host, Notice, Options, Source};
use vpace_uapi::os::Address;
use vpace_uapi::{Cap, CapSetting};

static ADDRESS: OnceLock<Address> = OnceLock::new();

/// The keeper's thread starts with the first notice, from a thread that takes no signals.
fn notify(notice: Notice) {
    static KEEPER: OnceLock<mpsc::Sender<Notice>> = OnceLock::new();
    if let Some(address) = ADDRESS.get() {
        KEEPER
            .get_or_init(|| keeper::start(*address))
            .send(notice)
            .ok();
    }
}

/// Follow the display for games, and give them their settings. `vpace run` starts one by itself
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
    /// The process that is about to become the game, and what to say if no layer ever attaches
    #[arg(long, hide = true)]
    for_run: Option<u32>,
    #[arg(long, hide = true, default_value_t)]
    no_layer: String,
}

fn priority(text: &str) -> Result<u32, String> {
    let (lowest, highest) = Options::PRIORITIES.into_inner();
    let priority = text.parse().ok().filter(|n| (lowest..=highest).contains(n));
    priority.ok_or_else(|| format!("a priority is a whole number from {lowest} to {highest}"))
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
        options.player_settings = true;
        options.notify = Some(notify);
        ADDRESS.get_or_init(|| options.address);
        Ok(options)
    }
}

pub fn main() -> ExitCode {
    terminal::main(|args: Args| {
        match args.for_run {
            Some(pid) => for_run(&args, pid),
            None => alone(&args),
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
    let server = Server::new(Host::start(args.options()?)?, None, None)?;
    if let Some(mut ready) = ready {
        // Whoever asked may have stopped listening, which is no reason to stop serving.
        ready.write_all(b"ready\n").ok();
    }
    server.serve()
}

fn for_run(args: &Args, pid: u32) -> anyhow::Result<()> {
    let server = start_or_join(args, pid);
    let answer = match &server {
        Ok(_) => Answer::Ready(std::process::id()),
        Err(error) => match error.downcast_ref() {
            Some(Error::Source { .. }) => Answer::Refused(error.to_string()),
            _ => Answer::Failed(format!("{error:#}")),
        },
    };
    writeln!(process::inherit(0)?, "{}", serde_json::to_string(&answer)?)?;
    server.map_or(Ok(()), Server::serve)
}

fn start_or_join(args: &Args, pid: u32) -> anyhow::Result<Server> {
    let options = args.options()?;
    let game_process =
        GameProcess::new(pid, args.no_layer.clone()).context("cannot watch the game")?;
    let host = match Host::join(&options.address) {
        Err(Error::NotRunning(_)) => match Host::start(options.clone()) {
            // Another `vpace run` came first.
            Err(Error::AlreadyRunning(_)) => Host::join(&options.address)?,
            started => started?,
        },
        joined => joined?,
    };
    let record = host.record();
    // Waking lets the source lock, so that any advice comes before the game's own output.
    let status = match record.grid_expected && matches!(record.cap, Some(Cap::Rate(_))) {
        true => host.status()?,
        false => host.peek()?,
    };
    let (asked, theirs) = (options.source.to_string(), &status.daemon.source);
    if options.source != Source::Auto && asked != *theirs {
        say!("ignoring --source {asked}: this session is already running on {theirs}");
    }
    let joined_after = (status.daemon.pid != std::process::id()).then_some(status.games_seen);
    Server::new(host, Some(game_process), joined_after)
}
