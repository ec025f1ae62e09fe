//! Sample-to-published latency with 100 subscribers against one.

use super::Row;
use crate::pipeline;
use anyhow::{Result, ensure};
use std::time::Duration;
use vpace_rt_daemon::{Notes, Source};
use vpace_rt_tests::jitter::{Distribution, ProbedDaemon};
use vpace_uapi::control::Vblank;
use vpace_uapi::os::{now, sleep_until};
use vpace_uapi::{Grid, Span};

const PERIOD: Span = Span::from_hz(500.0);
const RUNS: usize = 9;
const TURNS_PER_RUN: usize = 3;
const VBLANKS_PER_TURN: usize = 250;
/// A steady grid sends subscribers nothing, so this one moves after every so many vblanks.
const VBLANKS_PER_MOVE: usize = 25;
const MOVE: Span = Span::from_us(700);

pub fn measure() -> Result<Vec<Row>> {
    let daemon = ProbedDaemon::start(ProbedDaemon::options(Source::Host)?)?;
    let subscribe = |count| Result::from_iter((0..count).map(|_| daemon.host.subscribe()));
    let mut grid = Grid::new(now(), PERIOD).expect("a display can have this period");
    let run = |_| {
        let (mut few, mut many) = (Distribution::default(), Distribution::default());
        for _ in 0..TURNS_PER_RUN {
            few.extend(turn(&daemon, &mut grid, &[])?);
            let (readers, _stalled): (Vec<_>, Vec<_>) = (subscribe(74)?, subscribe(25)?);
            many.extend(turn(&daemon, &mut grid, &readers)?);
        }
        Ok((few.summary().p99_us, many.summary().p99_us))
    };
    let (few, many): (Vec<_>, Vec<_>) = (0..RUNS).map(run).collect::<Result<_>>()?;
    let row = Row::new("publish p99, 100 subscribers", many, "µs");
    Ok(vec![row.at_most(1.5, "1 subscriber", few)])
}

/// Plays the display and the readers, beside the daemon's own one subscriber.
fn turn(daemon: &ProbedDaemon, grid: &mut Grid, readers: &[Notes]) -> Result<Vec<Span>> {
    // Lets the daemon see who has come and gone.
    std::thread::sleep(Duration::from_millis(10));
    daemon.timings();
    let mut notes = 0;
    for vblank in 1..=VBLANKS_PER_TURN {
        let at = grid.at_or_after(now());
        sleep_until(at);
        daemon.host.feed_vblank(Vblank {
            at,
            sequence: None,
            nominal_period: Some(PERIOD),
        })?;
        if vblank % VBLANKS_PER_MOVE == 0 {
            *grid = grid.shifted(-MOVE);
            for reader in readers.iter().chain([&daemon.subscriber]) {
                notes += pipeline::drain(reader)?;
            }
        }
    }
    ensure!(
        notes > 2 * (readers.len() + 1),
        "the subscribers got too few notes"
    );
    Ok(Vec::from_iter(
        daemon.timings().iter().map(|it| it.published - it.woke),
    ))
}
