//! Samples are spaced by time, so one taken at 120 fps stands for four times the frames of one at 30.

use crate::series::Series;

/// How many frames each of a sampled series' intervals stands for.
pub fn frames(series: &Series) -> impl Iterator<Item = f64> {
    // The first sample of a run has no step of its own.
    let is_step = |ms: &f32| *ms > 0.0;
    let usual = series.steps_ms.iter().copied().find(is_step).unwrap_or(1.0);
    (series.intervals_ms.iter().zip(&series.steps_ms)).map(move |(&ms, step)| {
        f64::from(if is_step(step) { *step } else { usual }) / f64::from(ms).max(1e-3)
    })
}

/// The frames that the samples stand for, slowest first.
pub struct Distribution {
    /// An interval, and how many frames took that long.
    ranked: Vec<(f32, f64)>,
    total: f64,
}

impl Distribution {
    /// `series` has an interval.
    pub fn of(series: &Series) -> Self {
        let mut ranked = Vec::from_iter(series.intervals_ms.iter().copied().zip(frames(series)));
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let total = ranked.iter().map(|(_, frames)| frames).sum();
        Self { ranked, total }
    }

    /// The intervals of the slowest `share` of the frames, each with its part in that share.
    fn slowest(&self, share: f64) -> impl Iterator<Item = (f32, f64)> {
        let mut left = self.total * share;
        self.ranked.iter().map_while(move |&(ms, frames)| {
            let taken = (left >= 0.0).then_some((ms, frames.min(left)));
            left -= frames;
            taken
        })
    }

    pub fn percentile(&self, per_mille: u64) -> f32 {
        let slower = self.slowest(1.0 - per_mille as f64 / 1e3);
        slower.last().map_or(0.0, |(ms, _)| ms)
    }

    pub fn mean_of_slowest(&self, one_in: usize) -> f64 {
        let share = 1.0 / one_in as f64;
        let ms = self
            .slowest(share)
            .map(|(ms, frames)| f64::from(ms) * frames);
        ms.sum::<f64>() / (self.total * share)
    }
}
