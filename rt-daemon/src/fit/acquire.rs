//! Finds a grid in a few samples, some of which may be wrong.
//!
//! Any few times fit some grid roughly, and no grid is better than a false one. So a grid is
//! taken only when it explains the samples far better than chance does.

use super::track::{Guess, Track, Verdict, counter_steps};
use super::{NoGrid, Sample};
use vpace_uapi::{Grid, Span};

/// How many samples a search looks back over.
pub const RECENT: usize = 16;
const MIN_SAMPLES: usize = 6;
/// The first samples may be the bad ones, so each of this many gets to start a line.
const STARTS: usize = 5;
/// The natural logarithm of the odds that a grid needs with up to 8 samples. Each sample beyond
/// those adds one, since a source that has failed so far gets ever more tries.
const MIN_EVIDENCE: f64 = 8.0;
/// What an outlier takes from the evidence: one sample in 20 is expected to be one.
const OUTLIER_COST: f64 = 3.0;
/// 20 Hz, with room for the error of a short fit.
const SLOWEST_COUNTER: Span = Span::from_ms(51);

type Steps = heapless::Vec<Span, RECENT>;

/// The samples are of one mode, oldest first.
pub fn search(samples: &[Sample], history: Span) -> Result<Track, NoGrid> {
    if samples.len() < MIN_SAMPLES {
        return Err(NoGrid::Locking);
    }
    let nominal = samples[0].nominal;
    let counter_periods = sorted_steps(samples, counter_steps);
    // Some compositors have no counter and say 0 every time.
    let counted = counter_periods.len() * 3 >= samples.len();
    let guess = match nominal {
        Some(period) => Guess::nominal(period),
        None => median(&counter_periods)
            .filter(|period| counted && Grid::PERIODS.contains(period))
            .map(|period| Guess { period, doubt: 0.1 })
            .ok_or(NoGrid::NoSteadyCounter)?,
    };

    let needed = MIN_EVIDENCE + samples.len().saturating_sub(8) as f64;
    let best = (0..STARTS.min(samples.len() - MIN_SAMPLES + 1))
        .filter_map(|start| candidate(samples, start, guess, counted, history))
        .filter(|(evidence, _)| *evidence >= needed)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, track)| track);

    let Some(nominal) = nominal else {
        let fast_enough = |grid: Grid| grid.period() <= SLOWEST_COUNTER;
        return best
            .filter(|track| track.grid().is_some_and(fast_enough))
            .ok_or(NoGrid::NoSteadyCounter);
    };
    match best {
        Some(track) => track.off_nominal(0.0).map_or(Ok(track), Err),
        None if samples.len() < RECENT => Err(NoGrid::Locking),
        None if counted => Err(diagnose(&counter_periods, nominal, true)),
        None => Err(diagnose(
            &sorted_steps(samples, |_, _| Some(1)),
            nominal,
            false,
        )),
    }
}

/// The line that starts at `samples[start]`, with the logarithm of its odds against chance.
fn candidate(
    samples: &[Sample],
    start: usize,
    guess: Guess,
    counted: bool,
    history: Span,
) -> Option<(f64, Track)> {
    let mut track = Track::new(samples[start], guess, counted, history);
    let mut outliers = 0;
    for &sample in &samples[start + 1..] {
        let verdict = track.offer(sample);
        outliers += u64::from(matches!(verdict, Verdict::Outlier | Verdict::Uncountable));
    }
    if track.accepted() < MIN_SAMPLES as u64 || outliers * 3 > track.accepted() {
        return None;
    }
    // By chance a time falls anywhere in its period. With a counter it is not rounded to the
    // nearest vblank, and can be off by as much as a game's frame.
    let chance = if counted {
        guess.period.max(Span::from_ms(16))
    } else {
        guess.period
    };
    // A normal distribution is as sharp as a uniform one of √(2πe) deviations.
    let width = 4.13 * track.noise_ns().max(10e3);
    // Any two samples lie on a line, so they prove nothing.
    let evidence = (track.accepted() - 2) as f64 * (chance.as_ns() as f64 / width).ln()
        - (outliers + start as u64) as f64 * OUTLIER_COST;
    Some((evidence, track))
}

/// Why samples with these steps gave no grid.
fn diagnose(steps: &[Span], nominal: Span, counted: bool) -> NoGrid {
    let Some(measured) = median(steps) else {
        return NoGrid::Unsteady;
    };
    let periods = measured.ratio(nominal);
    let spread = steps[steps.len() * 3 / 4] - steps[steps.len() / 4];
    if !counted && periods > 24.0 {
        NoGrid::TooSparse
    } else if spread < measured / 10 && (periods - 1.0).abs() > 0.02 && (counted || periods < 1.9) {
        NoGrid::OffNominal { measured, nominal }
    } else {
        NoGrid::Unsteady
    }
}

/// The time per step between neighbours that are at least one step apart.
fn sorted_steps(samples: &[Sample], count: fn(Sample, Sample) -> Option<i64>) -> Steps {
    let mut steps: Steps = (samples.windows(2))
        .filter_map(|pair| {
            let steps = count(pair[0], pair[1]).filter(|&steps| steps > 0)?;
            Some((pair[1].at - pair[0].at) / steps).filter(|&step| step > Span::ZERO)
        })
        .collect();
    steps.sort_unstable();
    steps
}

fn median(sorted: &[Span]) -> Option<Span> {
    sorted.get(sorted.len() / 2).copied()
}
