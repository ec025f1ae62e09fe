//! `vpace-guest` on `vpace-panel`, while the cap, refresh rate, work and swapchain change at
//! random. The game must never hang or run above its cap, and memory must stay flat.

mod change;
mod verdict;

use anyhow::{Result, ensure};
use change::Change;
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use verdict::Stretch;
use vpace_rt_daemon::Host;
use vpace_rt_tests::harness::{Bed, Game};
use vpace_rt_tests::panel::{self, Panel};
use vpace_uapi::os::{now, sleep_until};
use vpace_uapi::{Cap, Instant, Span};

/// The lowest cap allows a frame every 0.2 s.
const HANG: Span = Span::from_secs(2);
/// A game hears of a new cap within 50 ms, and may have a frame under way.
const CAP_DELAY: Span = Span::from_ms(100);
/// Where FIFO holds the cap, only the frames themselves can tell of a faster display.
const REFRESH_DELAY: Span = Span::from_ms(500);

/// Changes a game's cap, refresh rate, work and swapchain at random, and checks that it never
/// hangs, never runs above its cap, and leaks nothing.
#[derive(Parser)]
#[command(name = "vpace-soak", version)]
#[command(after_help = "Example:\n  vpace-soak --seconds 60 --seed 7")]
pub struct Options {
    #[arg(long, default_value_t = 600, value_parser = 20..=86_400)]
    seconds: i64,
    /// Repeats an earlier run's changes [default: a new one]
    #[arg(long)]
    seed: Option<u64>,
}

struct Soak {
    game: Game,
    host: Host,
    panel: Panel,
    cap: Cap,
    refresh_hz: f64,
    stretches: Vec<Stretch>,
}

pub fn run(options: &Options) -> Result<()> {
    let seed = options.seed.unwrap_or_else(|| now().as_ns() % 1_000_000);
    println!("seed {seed}, {} s", options.seconds);
    let mut rng = SmallRng::seed_from_u64(seed);

    let panel = Panel::start(panel::Options::new(60.0)?)?;
    let bed = Bed::new().lavapipe_25().panel(&panel);
    let daemon = bed.daemon("--cap off");
    let mut soak = Soak {
        game: bed.run("", "--mode mailbox --work 5+-1"),
        host: Host::join(&bed.address())?,
        panel,
        cap: Cap::Off,
        refresh_hz: 60.0,
        stretches: Vec::new(),
    };
    soak.game.next_frames(1);

    let progress = ProgressBar::new(options.seconds as u64).with_style(
        ProgressStyle::with_template("{wide_bar} {eta} left {msg:32}")?,
    );
    let (began, mut last_commit) = (now(), now());
    let (mut game_usage, mut daemon_usage) = (Vec::new(), Vec::new());
    while now() - began < Span::from_secs(options.seconds) {
        let change = Change::random(&mut rng);
        soak.apply(&change)?;
        progress.set_message(format!("{change:?}"));
        progress.set_position((now() - began).to_duration().as_secs());
        sleep_until(now() + Span::from_ms(rng.random_range(20..1200)));

        let newest = soak.panel.commits().pop();
        last_commit = newest.map_or(last_commit, |commit| commit.committed);
        let alive = soak.game.exit_code().is_none() && daemon.exit_code().is_none();
        ensure!(
            alive && now() - last_commit < HANG,
            "the game has stopped, after {change:?}:\n{}{}",
            soak.game.stderr(),
            daemon.stderr()
        );
        game_usage.push(soak.game.usage());
        daemon_usage.push(daemon.usage());
    }
    progress.finish_and_clear();

    let frames = soak.game.quit();
    let starts = Vec::from_iter(
        frames
            .iter()
            .map(|frame| Instant::from_ns(frame.acquired_ns)),
    );
    let swapchains = frames.last().map_or(0, |frame| frame.swapchain + 1);
    println!(
        "{} changes, {} frames, {swapchains} swapchains",
        game_usage.len(),
        frames.len()
    );
    let findings = [
        verdict::no_hang(&starts, HANG),
        verdict::under_the_cap(&starts, &soak.stretches),
        verdict::flat("game", &game_usage),
        verdict::flat("daemon", &daemon_usage),
    ];
    for finding in &findings {
        match finding {
            Ok(text) => println!("ok      {text}"),
            Err(text) => println!("FAILED  {text}"),
        }
    }
    ensure!(
        findings.iter().all(Result::is_ok),
        "failed with seed {seed}"
    );
    Ok(())
}

impl Soak {
    fn apply(&mut self, change: &Change) -> Result<()> {
        let asked = now();
        let delay = match change {
            Change::Game(command) => {
                self.game.send_line(command);
                return Ok(());
            }
            Change::Cap(cap) => {
                self.cap = cap.parse()?;
                self.host.set_cap(Some(self.cap))?;
                CAP_DELAY
            }
            Change::Refresh(hz) => {
                self.refresh_hz = *hz;
                self.panel.set_refresh(*hz)?;
                REFRESH_DELAY
            }
        };
        let mut from = now() + delay;
        if let Some(last) = self.stretches.last_mut() {
            last.until = asked;
            from = from.max(last.from);
        }
        let interval = self.cap.interval(Some(Span::from_hz(self.refresh_hz)));
        self.stretches.push(Stretch {
            from,
            until: Instant::NEVER,
            fps: interval.map(Span::as_hz),
            refresh_hz: self.refresh_hz,
        });
        Ok(())
    }
}
