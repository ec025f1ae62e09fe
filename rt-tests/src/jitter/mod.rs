//! `vpace-jitter`: how late the daemon's vblank thread and the gate's sleep wake on this machine.

mod cyclictest;
mod daemon;
mod distribution;
mod gate;
mod load;
mod report;

pub use daemon::ProbedDaemon;
pub use distribution::{Distribution, Summary};
pub use report::{Conditions, Report};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use gate::GateTrial;
use indicatif::{ProgressBar, ProgressStyle};
use load::Load;
use vpace_rt_daemon::Options as DaemonOptions;
use vpace_rt_daemon::internals::Timing;
use vpace_uapi::Span;

/// The virtual display's period: short, for many samples in a short run, and out of step with the
/// kernel's tick, as a real display is. At 1 ms every tick would fall on a vblank, and delay it.
const INTERVAL: Span = Span::from_us(1009);
/// The contenders take turns this long, so that a noisy moment does not fall on one alone.
const TURN: Span = Span::from_ms(250);

/// Measures how late vpace's vblank thread and its gate wake up on this machine.
#[derive(Clone, Debug, Parser)]
#[command(name = "vpace-jitter", version)]
#[command(after_help = "Example:\n  vpace-jitter --duration 30 --load --cyclictest")]
pub struct Options {
    /// How long to measure in all, in seconds
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds)]
    #[arg(allow_negative_numbers = true)]
    pub duration: f64,
    /// Keep every CPU busy meanwhile
    #[arg(long)]
    pub load: bool,
    /// Print JSON instead of tables
    #[arg(long)]
    pub json: bool,
    /// Also run cyclictest, at the same priority, CPU and interval
    #[arg(long)]
    pub cyclictest: bool,
    /// The vblank thread's real-time priority, from 2 to 99
    #[arg(long, value_name = "N", default_value_t = DaemonOptions::DEFAULT_PRIORITY)]
    pub priority: u32,
    /// The vblank thread's CPU [default: the daemon's choice]
    #[arg(long, value_name = "N")]
    pub cpu: Option<usize>,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    (text.parse().ok())
        .filter(|seconds| (0.5..=604_800.0).contains(seconds))
        .ok_or("a duration is from 0.5 to 604800 seconds")
}

pub fn measure(options: &Options) -> Result<Report> {
    let hz = Span::from_secs(1).ratio(INTERVAL);
    let mut settings = ProbedDaemon::options(format!("virtual:{hz}").parse()?)?;
    (settings.priority, settings.cpu) = (options.priority, options.cpu);
    let daemon = ProbedDaemon::start(settings)?;
    let granted = daemon.host.status()?.daemon;
    let peer = (options
        .cyclictest
        .then(|| granted.priority.zip(granted.cpu)))
    .map(|peer| peer.context("--cyclictest needs real-time priority: run as root"))
    .transpose()?;

    let round = TURN * (2 + i64::from(options.cyclictest));
    let rounds = Span::from_ms_f64(options.duration * 1e3)
        .ratio(round)
        .ceil();
    let progress = ProgressBar::new(rounds as u64)
        .with_style(ProgressStyle::with_template("{wide_bar} {eta} left")?);
    let load = options.load.then(Load::start);
    let mut vblank_thread = Distribution::default();
    let mut floor = Distribution::default();
    let mut gate = GateTrial::default();
    let floor_turn = || match peer {
        Some((priority, cpu)) => {
            cyclictest::run(priority, cpu, INTERVAL, TURN.ratio(INTERVAL) as u64)
        }
        None => Ok(Vec::new()),
    };
    for round in progress.wrap_iter(0..rounds as u64) {
        // The first to follow the gate's long sleeps wakes slower, so each is first in turn.
        if round % 2 == 0 {
            vblank_thread.extend(vblank_turn(&daemon)?);
            floor.extend(floor_turn()?);
        } else {
            floor.extend(floor_turn()?);
            vblank_thread.extend(vblank_turn(&daemon)?);
        }
        gate.run(TURN)?;
    }
    progress.finish_and_clear();

    let vblank_thread = vblank_thread.summary();
    ensure!(vblank_thread.samples > 0, "the vblank thread never woke");
    let load_threads = load.as_ref().map_or(0, Load::threads);
    Ok(Report {
        conditions: Conditions::new(&granted, INTERVAL, load_threads)?,
        vblank_thread,
        cyclictest: peer.map(|_| floor.summary()),
        gate: gate.gate.summary(),
        plain_sleep: gate.plain.summary(),
        gate_cpu_percent: gate.cpu_percent(),
    })
}

/// How late each of the vblank thread's wake-ups was, in one turn.
fn vblank_turn(daemon: &ProbedDaemon) -> Result<Vec<Span>> {
    daemon.host.resume()?;
    // Those came while this thread was still talking to the daemon.
    daemon.timings();
    std::thread::sleep(TURN.to_duration());
    // From the vblank that it slept for: after a long stall it reports a later one.
    let error = |pair: &[Timing]| pair[1].woke - (pair[0].vblank + INTERVAL);
    let errors = Vec::from_iter(daemon.timings().windows(2).map(error));
    daemon.host.pause()?;
    Ok(errors)
}
