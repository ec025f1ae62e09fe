//! `vpace trial`: plays out the schedule in a running game. Whatever it sets ends with its connection.

use super::session::Which;
use crate::desktop::terminal::say;
use anyhow::{Context, bail, ensure};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use vpace_report::trial::{Block, Outcome, Terms, Turn};
use vpace_rt_daemon::files::own_files;
use vpace_rt_daemon::{Cap, Client, FrameTimes, Host, Instant, Rate, Span, Status, now};
use vpace_uapi::os::sleep_until;

/// The daemon keeps a second's frames of the fastest game.
const COLLECT_EVERY: Span = Span::from_ms(400);
/// By then the sign has gone, which could keep the game from being scanned out directly.
const SIGN_GONE: Span = Span::from_ms(2_500);
/// A frame's fate can take this long to come.
const LAST_FATES: Span = Span::from_ms(700);
/// After so many blocks it is clear whether the rest is worth playing.
const FIRST_CHECK: usize = 8;

/// Find out whether vpace does your game any good
///
/// Keep playing for a minute. vpace and a plain limiter take turns at the same cap, and both are measured.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vpace trial\n  vpace trial --svg trial.svg")]
pub struct Args {
    /// How long it takes; a longer one tells smaller differences
    #[arg(long, default_value_t = 60, value_parser = 10..=600)]
    seconds: i64,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Also draw them into this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    which: Which,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if let Some(svg) = &args.svg {
        own_files::check_output(svg, super::report::PLOT)
            .with_context(|| format!("cannot write {svg:?}"))?;
    }
    let (host, status) = args
        .which
        .find(true)
        .context("a trial needs a running game")?;
    let game = status.the_game().context("a trial needs a running game")?;
    let outcome = Trial::start(&host, &status, game.pid)
        .and_then(|it| it.play(Span::from_secs(args.seconds)));
    let outcome = outcome.with_context(|| format!("cannot judge {}", game.name));
    let text = outcome
        .as_ref()
        .map_or_else(|why| format!("vpace {why:#}"), Outcome::brief);
    host.show(game.pid, &text).ok();
    drop(host);
    let outcome = outcome?;
    match args.json {
        true => writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&outcome)?)?,
        false => write!(io::stdout(), "{}", outcome.table())?,
    }
    if let Some(svg) = &args.svg {
        std::fs::write(svg, outcome.svg(&game.name)?)
            .with_context(|| format!("cannot write {svg:?}"))?;
    }
    Ok(())
}

struct Trial<'a> {
    host: &'a Host,
    pid: u32,
    terms: Terms,
    /// By swapchain.
    frames: BTreeMap<u32, Vec<FrameTimes>>,
}

fn busiest(status: &Status, pid: u32) -> anyhow::Result<&Client> {
    ensure!(status.games.iter().any(|it| it.pid == pid), "it has ended");
    let own = status.clients.iter().filter(|it| it.pid == pid);
    own.max_by_key(|it| it.fps.map(|fps| fps as u64))
        .context("it has not drawn anything yet")
}

impl<'a> Trial<'a> {
    fn start(host: &'a Host, status: &Status, pid: u32) -> anyhow::Result<Self> {
        let client = busiest(status, pid)?;
        let Some(rate) = Rate::from_hz(client.cap) else {
            bail!("it has no cap; set one first")
        };
        host.set_plain(pid, None)?;
        if status.auto_cap {
            host.scope_settings()?;
            host.set_cap(Some(Cap::Rate(rate)))?;
        }
        let terms = Terms {
            interval: rate.interval(),
            period: status.grid_period(),
            sees_input: client.sees_input(),
        };
        let frames = BTreeMap::new();
        Ok(Self {
            host,
            pid,
            terms,
            frames,
        })
    }

    fn play(mut self, whole: Span) -> anyhow::Result<Outcome> {
        let (turns, length) = (Turn::all(now().as_ns()), self.terms.block_length(whole));
        let seconds = (length * turns.len() as i64).to_duration().as_secs();
        let notice = format!("Trial: keep playing for {seconds} s");
        say!("{notice}");
        self.host.show(self.pid, &notice)?;
        self.collect_until(now() + SIGN_GONE)?;
        let mut played = Vec::new();
        for turn in turns {
            self.host.set_plain(self.pid, turn.phase())?;
            let from = now();
            self.collect_until(from + length)?;
            self.watch_the_terms()?;
            if played.len() == FIRST_CHECK {
                self.terms.check(&self.blocks(&played))?;
            }
            played.push((turn, [from, now()]));
        }
        self.host.set_plain(self.pid, None)?;
        self.collect_until(now() + LAST_FATES)?;
        Ok(self.terms.judge(self.blocks(&played))?)
    }

    fn watch_the_terms(&mut self) -> anyhow::Result<()> {
        let status = self.host.peek()?;
        ensure!(
            status.games.iter().any(|it| it.pid == self.pid),
            "it has ended"
        );
        // It has no swapchain while it makes a new one.
        if let Ok(client) = busiest(&status, self.pid) {
            let is_same = (client.cap / self.terms.interval.as_hz() - 1.0).abs() < 0.01;
            ensure!(is_same, "its cap changed during the trial");
            self.terms.sees_input &= client.sees_input();
        }
        Ok(())
    }

    fn collect_until(&mut self, end: Instant) -> anyhow::Result<()> {
        while now() < end {
            sleep_until(end.min(now() + COLLECT_EVERY));
            for frame in self
                .host
                .frames()?
                .into_iter()
                .filter(|it| it.pid == self.pid)
            {
                self.frames
                    .entry(frame.swapchain)
                    .or_default()
                    .push(frame.times);
            }
        }
        Ok(())
    }

    /// Each goes by the swapchain that drew most in it.
    fn blocks(&self, played: &[(Turn, [Instant; 2])]) -> Vec<Block> {
        let block = |&(turn, times @ [from, to]): &(Turn, [Instant; 2])| {
            let during = self.frames.values().map(|all| {
                let before = |time| all.partition_point(|it| it.started < time);
                all.get(before(from)..before(to)).unwrap_or_default()
            });
            self.terms.block(
                turn,
                times,
                during.max_by_key(|it| it.len()).unwrap_or_default(),
            )
        };
        played.iter().map(block).collect()
    }
}
