//! Runs the headless compositor, alone or around one program.

use anyhow::{Context, Result, bail};
use clap::Parser;
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use vpace_rt_daemon::{Host, Source};
use vpace_rt_tests::latch_point::LatchModel;
use vpace_rt_tests::panel::{
    self, Change, Commit, Embedding, Flash, Options, Panel, Quirk, Refresh,
};
use vpace_uapi::{Instant, env, latch::Hold, os::Address};

const COMMANDS: &str = "refresh HZ, latch POINT, fixed, variable or blank";

/// A headless Wayland compositor with an exact vblank grid and wp_presentation.
#[derive(Parser)]
#[command(version, after_help = format!("\
Lines on standard input change it live: {COMMANDS}.

Example:
  vpace-panel --refresh 59.97 --log shown.csv -- vpace run --cap 30 -- vkcube-wayland --c 300"))]
struct Arguments {
    /// The refresh rate
    #[arg(long, value_name = "HZ", default_value_t = 60.0)]
    refresh: f64,
    /// When it latches: moving (as gamescope), after-previous, or milliseconds before the vblank
    #[arg(long, value_name = "POINT", default_value = "moving")]
    latch: LatchModel,
    /// Seeds the draw times that move the latch
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Listen here instead of in a temporary folder
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Embed a daemon under this session name, and feed it vblanks and margins
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Offer that daemon a divisor limiter, and the hold unless VPACE_MAILBOX_HOLD is 0
    #[arg(long, requires = "session")]
    limiter: bool,
    /// Write a row for each commit: when it came, was latched and was shown
    #[arg(long, value_name = "FILE.csv")]
    log: Option<PathBuf>,
    /// Write a row for each frame shown of a game that clears frame N to the colour 0xc00000 + N
    #[arg(long, value_name = "FILE.csv")]
    photodiode: Option<PathBuf>,
    /// Differ as some real compositors do
    #[arg(long, value_delimiter = ',')]
    quirk: Vec<Quirk>,
    /// Run this on the panel, and end with it
    #[arg(last = true)]
    program: Vec<OsString>,
}

fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("vpace-panel: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(arguments: Arguments) -> Result<ExitCode> {
    let panel = Panel::start(Options {
        host: (arguments.session.as_deref())
            .map(|name| embed(name, arguments.limiter))
            .transpose()?,
        latch: arguments.latch,
        seed: arguments.seed,
        socket: arguments.socket.map(std::path::absolute).transpose()?,
        ..Options::new(arguments.refresh)?
    })?;
    (arguments.quirk.iter()).try_for_each(|&quirk| panel.add_quirk(quirk))?;
    let create = |path: Option<_>, columns| path.map(|path| Log::create(path, columns)).transpose();
    let mut log = create(
        arguments.log,
        "pid,mode,committed_ms,latched_ms,shown_ms,vblank",
    )?;
    let mut photodiode = create(arguments.photodiode, "frame,committed_ms,shown_ms,vblank")?;
    let mut record = |commits| log.as_mut().map_or(Ok(()), |log| log.append(commits));
    let mut child = match arguments.program.split_first() {
        Some((program, words)) => {
            let mut command = Command::new(program);
            command.args(words).stdin(Stdio::null());
            command.env("WAYLAND_DISPLAY", panel.socket());
            command.envs(arguments.session.iter().map(|name| (env::SESSION, name)));
            let child = command.env_remove("DISPLAY").spawn();
            Some(child.with_context(|| format!("cannot run {program:?}"))?)
        }
        None => {
            println!("WAYLAND_DISPLAY={}", panel.socket().display());
            None
        }
    };
    let (typed, lines) = mpsc::channel();
    let reader = typed.clone();
    std::thread::spawn(move || {
        let mut input = std::io::stdin().lines().map_while(Result::ok);
        input.try_for_each(|line| reader.send(line))
    });
    loop {
        if let Ok(line) = lines.recv_timeout(Duration::from_millis(100)) {
            match parse_change(&line) {
                Ok(change) => panel.change(change)?,
                Err(error) => eprintln!("vpace-panel: {error:#}"),
            }
        }
        record(panel.commits())?;
        let flashes = panel.flashes();
        (photodiode.as_mut()).map_or(Ok(()), |log| log.append_flashes(flashes))?;
        if let Some(child) = &mut child
            && let Some(status) = child.try_wait()?
        {
            record(panel.finish())?;
            return Ok(ExitCode::from(status.code().unwrap_or(1) as u8));
        }
    }
}

fn embed(session: &str, limiter: bool) -> Result<Embedding> {
    let mut options = vpace_rt_daemon::Options::new(Address::of_session(session)?);
    options.source = Source::Host;
    let host = Arc::new(Host::start(options)?);
    let hold = Hold::from_system(true, |bad| eprintln!("vpace-panel: {bad}"));
    eprintln!("vpace-panel: {hold}");
    Ok(Embedding::new(host, limiter, hold)?)
}

fn parse_change(line: &str) -> Result<Change> {
    Ok(match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["refresh", hz] => {
            let hz = hz.parse().with_context(|| format!("{hz:?} is no rate"))?;
            Change::Grid(panel::grid(hz)?)
        }
        ["latch", point] => Change::Latch(point.parse()?),
        ["fixed"] => Change::Refresh(Refresh::Fixed),
        ["variable"] => Change::Refresh(Refresh::Variable),
        ["blank"] => Change::Refresh(Refresh::Blanked),
        _ => bail!("{line:?} is no command: give {COMMANDS}"),
    })
}

fn ms(time: Instant) -> String {
    format!("{:.3}", time.as_ns() as f64 / 1e6)
}

struct Log(csv::Writer<File>);

impl Log {
    fn create(path: PathBuf, columns: &str) -> Result<Self> {
        let mut file = csv::Writer::from_path(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        file.write_record(columns.split(','))?;
        Ok(Self(file))
    }

    fn append_flashes(&mut self, flashes: Vec<Flash>) -> Result<()> {
        for Flash {
            frame,
            committed,
            shown,
            ..
        } in flashes
        {
            self.0
                .serialize((frame, ms(committed), ms(shown.at), shown.sequence))?;
        }
        Ok(self.0.flush()?)
    }

    fn append(&mut self, commits: Vec<Commit>) -> Result<()> {
        for commit in commits {
            let shown = commit.shown;
            self.0.serialize((
                commit.pid,
                commit.mode.name(),
                ms(commit.committed),
                shown.map(|vblank| ms(vblank.latch)),
                shown.map(|vblank| ms(vblank.at)),
                shown.map(|vblank| vblank.sequence),
            ))?;
        }
        Ok(self.0.flush()?)
    }
}
