//! The figures that two logs are compared by, and how much of a difference in each matters.

use super::noise::Estimate;
use crate::cadence::off_cadence;
use crate::figures::{Entry, stutters};

/// Less than any display's period, and more than the noise in its timestamps.
const UNEVEN_MS: f32 = 1.5;

pub struct Measure {
    pub name: &'static str,
    /// What follows the figure before, and the figure after.
    pub words: [&'static str; 2],
    /// A difference matters if it is over this, and over `share` of the larger figure.
    pub least: f64,
    pub share: f64,
    pub more_is_better: bool,
    pub estimate: fn(&Entry) -> Estimate,
}

pub const OFF_CADENCE: Measure = Measure {
    name: "off_cadence_percent",
    words: [" % of frames were shown off cadence", " %"],
    least: 0.5,
    share: 0.2,
    more_is_better: false,
    estimate: |entry| Estimate::of_flags(off_cadence(&entry.series), 100.0),
};

pub const UNEVEN: Measure = Measure {
    name: "uneven_percent",
    words: [
        " % of frames were shown longer or shorter than the last",
        " %",
    ],
    estimate: |entry| {
        let pairs = entry.series.intervals_ms.windows(2);
        Estimate::of_flags(pairs.map(|two| (two[1] - two[0]).abs() > UNEVEN_MS), 100.0)
    },
    ..OFF_CADENCE
};

/// Presents vary with the work even where the display is perfectly even, so only stutters count.
pub const STUTTERS: Measure = Measure {
    name: "stutters_per_minute",
    words: [" stutters a minute", " (judder takes shown times)"],
    least: 1.0,
    estimate: |entry| Estimate::of_flags(stutters(&entry.series), 60.0 * entry.figures.fps),
    ..OFF_CADENCE
};

pub const LATENCY: Measure = Measure {
    name: "latency_mean_ms",
    words: [" ms", " ms"],
    least: 1.0,
    share: 0.05,
    more_is_better: false,
    estimate: |entry| Estimate::of(&entry.series.latencies_ms),
};

pub const RATE: Measure = Measure {
    name: "fps",
    words: [" fps", ""],
    least: 0.0,
    share: 0.02,
    more_is_better: true,
    estimate: |entry| {
        // A change of cap is no noise.
        let over_cap_ms = entry.series.by_cap().flat_map(|(cap, intervals)| {
            (intervals.iter()).map(move |ms| ms - cap.map_or(0.0, |fps| 1e3 / fps))
        });
        let mean = entry.figures.fps;
        let error = Estimate::of(&Vec::from_iter(over_cap_ms)).error * mean * mean / 1e3;
        Estimate { mean, error }
    },
};

impl Measure {
    pub fn least_between(&self, [one, other]: [f64; 2]) -> f64 {
        self.least.max(self.share * one.max(other))
    }

    pub fn are_alike(&self, figures: [f64; 2]) -> bool {
        (figures[1] - figures[0]).abs() <= self.least_between(figures)
    }
}
