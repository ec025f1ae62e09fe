//! A switch to another window or a loading screen is no frame, and is taken out of a series.

use std::{iter::repeat_n, mem::take};

use crate::sampled::Distribution;
use crate::series::{Kind, Series};
use crate::statistics::percentile;

/// Longer than the hitches of compiling a shader, and shorter than a hidden window's one frame a second.
const SHORTEST_MS: f32 = 500.0;
/// A game that is always slow, or capped that low, is not pausing.
const TIMES_THE_PACE: f32 = 10.0;

#[derive(Debug, Default)]
pub struct Pauses {
    /// For each, the interval that follows it. Long intervals in a row are one pause.
    pub before: Vec<usize>,
    pub total_ms: f64,
}

/// `series` has an interval, and keeps at least its median one.
pub fn take_out(series: &mut Series) -> Pauses {
    let mut pauses = Pauses::default();
    if !series.intervals_ms.iter().any(|&ms| ms >= SHORTEST_MS) {
        return pauses;
    }
    let median = match series.kind {
        Kind::Sampled => Distribution::of(series).percentile(500),
        _ => percentile(&mut series.intervals_ms.clone(), 500),
    };
    let limit = |cap: Option<f32>| {
        SHORTEST_MS.max(TIMES_THE_PACE * cap.map_or(median, |fps| median.max(1e3 / fps)))
    };
    let (intervals, steps) = (take(&mut series.intervals_ms), take(&mut series.steps_ms));
    let caps = take(&mut series.caps)
        .into_iter()
        .flat_map(|(cap, count)| repeat_n(cap, count));
    for (index, (ms, cap)) in intervals.into_iter().zip(caps).enumerate() {
        if ms < limit(cap) {
            series.push_interval(ms.into(), cap);
            series.steps_ms.extend(steps.get(index));
        } else {
            pauses.total_ms += f64::from(*steps.get(index).unwrap_or(&ms));
            pauses.before.push(series.intervals_ms.len());
        }
    }
    pauses.before.dedup();
    // The frame that was under way spans the pause too.
    for all in [&mut series.latencies_ms, &mut series.lags_ms] {
        all.retain(|ms| ms.abs() < limit(None));
    }
    pauses
}
