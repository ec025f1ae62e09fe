//! Off cadence: the shown intervals that are off the cap's [`Cadence`].
//!
//! No log names the refresh rate, but shown intervals are multiples of its period, which gives it away.

use vpace_uapi::Span;
use vpace_uapi::cadence::Cadence;

use crate::series::Series;
use crate::statistics::{mean, percentile};

/// The period is found anew for each block of intervals, so that a change of mode is followed.
const BLOCK: usize = 4096;
/// Displays refresh at 47 to 500 Hz.
const PERIODS_MS: std::ops::RangeInclusive<f32> = 2.0..=21.3;
const MAX_CANDIDATES: u32 = 64;
/// An interval is on a vblank within this share of the period.
const TOLERANCE: f32 = Cadence::TOLERANCE as f32;
/// With fewer intervals than this on any grid, the refresh is variable or the frames tear.
const LEAST_ON_GRID: f32 = 0.8;
/// A period's halves and thirds fit as well as it does, so a shorter one must fit this much better.
const BETTER_BY: f32 = 0.005;
/// With no cap, the pace is that of the typical run of this many frames, which rare hitches miss.
const PACE_FRAMES: usize = 16;

/// For each interval, whether it is off.
pub fn off_cadence(series: &Series) -> impl Iterator<Item = bool> {
    (series.by_cap())
        .flat_map(|(cap, all)| all.chunks(BLOCK).flat_map(move |block| off(cap, block)))
}

fn off(cap_fps: Option<f32>, intervals: &[f32]) -> impl Iterator<Item = bool> {
    let pace = cap_fps.map_or_else(|| own_pace(intervals), |fps| 1e3 / fps);
    // A game that is evenly too slow shows only some multiple of the true period.
    let period = period(intervals).filter(|period| {
        let vblanks = (pace / period).max(1.0);
        vblanks.ceil() <= (1.0 + TOLERANCE) * vblanks
            || (intervals.iter()).any(|ms| ms / period <= vblanks.ceil() - TOLERANCE)
    });
    let span = |ms: f32| Span::from_ms_f64(ms.into());
    let cadence = Cadence::new(span(pace), period.map(span));
    intervals.iter().map(move |&ms| cadence.is_off(span(ms)))
}

fn own_pace(intervals: &[f32]) -> f32 {
    let mut runs = Vec::from_iter(intervals.chunks(PACE_FRAMES).map(|run| mean(run) as f32));
    percentile(&mut runs, 500)
}

/// The longest period of which the intervals are multiples.
fn period(intervals: &[f32]) -> Option<f32> {
    let median = percentile(&mut intervals.to_vec(), 500);
    let fewest_vblanks = (median / PERIODS_MS.end()).ceil().max(1.0);
    let candidates = (0..MAX_CANDIDATES).map(|more| median / (fewest_vblanks + more as f32));
    let (mut best, mut to_beat) = (None, LEAST_ON_GRID);
    for period in candidates.take_while(|period| period >= PERIODS_MS.start()) {
        let (mut on_grid, mut all_vblanks, mut all_ms) = (0, 0, 0.0);
        for &ms in intervals {
            let vblanks = (ms / period + 0.5) as u32;
            if (ms / period - vblanks as f32).abs() <= TOLERANCE {
                on_grid += 1;
                all_vblanks += u64::from(vblanks);
                all_ms += f64::from(ms);
            }
        }
        let share = on_grid as f32 / intervals.len() as f32;
        if share >= to_beat {
            // The median has one timestamp's noise, which is too much to tell what a cap divides.
            best = Some((all_ms / all_vblanks as f64) as f32);
            to_beat = share + BETTER_BY;
        }
        if to_beat > 1.0 {
            break;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count_off(cap: Option<f32>, intervals: &[f32]) -> usize {
        super::off(cap, intervals).filter(|&off| off).count()
    }

    /// How many of 600 intervals are off, when `pattern` repeats in vblanks of `hz` with some noise.
    fn off(cap: Option<f32>, hz: f32, pattern: &[u8]) -> usize {
        let noise = [0.0, 0.1, -0.05, 0.04, -0.1, 0.02, -0.01]
            .into_iter()
            .cycle();
        let intervals = pattern
            .iter()
            .cycle()
            .zip(noise)
            .map(|(&vblanks, noise)| f32::from(vblanks) * 1e3 / hz + noise);
        count_off(cap, &intervals.take(600).collect::<Vec<_>>())
    }

    #[test]
    fn a_cap_that_divides_the_rate_allows_one_length() {
        assert_eq!(off(Some(30.0), 59.97, &[2]), 0);
        assert_eq!(off(Some(60.0), 121.1, &[2]), 0);
        assert_eq!(off(Some(30.0), 59.97, &[2, 2, 2, 2, 1, 3]), 200);
        assert_eq!(off(Some(48.0), 143.9, &[3, 3, 3, 3, 3, 4]), 100);
    }

    #[test]
    fn another_cap_allows_the_two_nearest() {
        assert_eq!(off(Some(45.0), 60.0, &[1, 1, 2]), 0);
        assert_eq!(off(Some(50.0), 120.0, &[2, 3, 2, 3, 2]), 0);
        assert_eq!(off(Some(45.0), 60.0, &[1, 1, 1, 1, 1, 3]), 100);
        assert_eq!(off(Some(90.0), 60.0, &[1]), 0);
    }

    #[test]
    fn a_game_evenly_below_its_cap_is_off() {
        assert_eq!(off(Some(60.0), 60.0, &[2]), 600);
        assert_eq!(off(Some(30.0), 60.0, &[3]), 600);
        assert_eq!(off(Some(40.0), 120.0, &[4]), 600);
    }

    #[test]
    fn with_no_cap_the_game_is_held_to_its_own_pace() {
        assert_eq!(off(None, 59.97, &[2, 2, 2, 2, 1, 3]), 200);
        assert_eq!(off(None, 60.0, &[1, 1, 2]), 0);
        let mut rare_doubles = [1; 50];
        rare_doubles[7] = 2;
        assert_eq!(off(None, 60.0, &rare_doubles), 12);
    }

    #[test]
    fn with_no_grid_the_cap_s_interval_decides() {
        let intervals: Vec<f32> = (0..100).map(|step| 14.05 + 0.12 * step as f32).collect();
        assert_eq!(period(&intervals), None);
        assert_eq!(count_off(Some(50.0), &intervals), 50);
    }
}
