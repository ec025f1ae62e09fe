//! The figures of one series.

use serde::Serialize;
use vpace_uapi::{Span, cadence::animation_error, client::GatePoint};

use crate::cadence::off_cadence;
use crate::clock::Clock;
use crate::pauses::{self, Pauses};
use crate::sampled::Distribution;
use crate::series::{Kind, LatencyFrom, Series};
use crate::statistics::{mean, percentile, percentiles, sum};

/// A stutter is this many times as long as the recent mean. A doubled frame counts; the long
/// frames of an uneven cap, such as 45 on 60 Hz, do not.
const STUTTER_FACTOR: f64 = 1.8;
/// At high rates a doubled frame is too short to see, so it must also be this much longer.
const STUTTER_EXCESS_MS: f64 = 4.0;
const RECENT_FRAMES: usize = 16;

/// A series, with where it came from and its figures.
#[derive(Serialize)]
pub struct Entry {
    pub file: String,
    #[serde(flatten)]
    pub series: Series,
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(flatten)]
    pub clock: Clock,
    #[serde(skip)]
    pub pauses: Pauses,
}

impl Entry {
    /// `series` has an interval.
    pub fn new(file: &str, mut series: Series) -> Self {
        let pauses = pauses::take_out(&mut series);
        Self {
            file: file.to_owned(),
            figures: Figures::of(&series, &pauses),
            clock: series.clocks.usual(),
            series,
            pauses,
        }
    }

    /// Where the latencies begin, for people.
    pub fn latency_start(&self) -> Option<&'static str> {
        Some(match self.series.latency_from? {
            LatencyFrom::Start if self.clock.starts_at(GatePoint::Present) => "last present",
            LatencyFrom::Start => self.clock.gate_point.unwrap_or("start"),
            LatencyFrom::Present => "its present",
        })
    }
}

/// All rounded to three decimals: a microsecond, which is what logs resolve.
#[derive(Debug, Serialize)]
pub struct Figures {
    pub intervals: usize,
    pub duration_s: f64,
    pub fps: f64,
    pub low_1_percent_fps: f64,
    pub low_0_1_percent_fps: f64,
    pub mean_ms: f64,
    pub min_ms: f64,
    pub p50_ms: f64,
    pub p95_ms: f64,
    pub p99_ms: f64,
    pub p99_9_ms: f64,
    pub max_ms: f64,
    pub stutters: Option<usize>,
    pub pauses: usize,
    pub paused_s: f64,
    pub off_cadence_percent: Option<f64>,
    pub animation_error_ms: Option<f64>,
    pub latency_mean_ms: Option<f64>,
    pub latency_p99_ms: Option<f64>,
}

impl Figures {
    fn of(series: &Series, pauses: &Pauses) -> Self {
        const RANKS: [u64; 6] = [0, 500, 950, 990, 999, 1000];
        const LOWS: [usize; 2] = [100, 1000];
        let latencies = &series.latencies_ms;
        let latency = (!latencies.is_empty())
            .then(|| (mean(latencies), percentile(&mut latencies.clone(), 990)));

        let lags = (series.lags_ms.iter()).map(|&ms| Span::from_ms_f64(ms.into()));
        let in_order = &series.intervals_ms;
        let (mean_ms, [min, p50, p95, p99, p99_9, max], lows) = if series.kind == Kind::Sampled {
            let frames = Distribution::of(series);
            let lows = LOWS.map(|one_in| frames.mean_of_slowest(one_in));
            (
                frames.mean_of_slowest(1),
                RANKS.map(|rank| frames.percentile(rank)),
                lows,
            )
        } else {
            let mut ranked = in_order.clone();
            let ranks = percentiles(&mut ranked, RANKS);
            (
                mean(in_order),
                ranks,
                LOWS.map(|one_in| mean_of_slowest(&mut ranked, one_in)),
            )
        };
        let [low_1, low_0_1] = lows.map(fps);
        Self {
            intervals: in_order.len(),
            duration_s: round(sum(series.steps()) / 1e3),
            fps: fps(mean_ms),
            low_1_percent_fps: low_1,
            low_0_1_percent_fps: low_0_1,
            mean_ms: round(mean_ms),
            min_ms: round(min),
            p50_ms: round(p50),
            p95_ms: round(p95),
            p99_ms: round(p99),
            p99_9_ms: round(p99_9),
            max_ms: round(max),
            stutters: (series.kind != Kind::Sampled).then(|| count(stutters(series))),
            pauses: pauses.before.len(),
            paused_s: round(pauses.total_ms / 1e3),
            off_cadence_percent: (series.kind == Kind::Shown)
                .then(|| round(100.0 * count(off_cadence(series)) as f64 / in_order.len() as f64)),
            animation_error_ms: animation_error(lags).map(|error| round(error.as_ms_f64())),
            latency_mean_ms: latency.map(|(mean, _)| round(mean)),
            latency_p99_ms: latency.map(|(_, p99)| round(p99)),
        }
    }
}

pub fn round(value: impl Into<f64>) -> f64 {
    (value.into() * 1e3).round() / 1e3
}

fn fps(interval_ms: f64) -> f64 {
    round(1e3 / interval_ms.max(1e-3))
}

fn count(flags: impl Iterator<Item = bool>) -> usize {
    flags.filter(|&flag| flag).count()
}

fn mean_of_slowest(intervals: &mut [f32], one_in: usize) -> f64 {
    let first = intervals.len() - intervals.len().div_ceil(one_in);
    intervals.select_nth_unstable_by(first, f32::total_cmp);
    mean(&intervals[first..])
}

/// For each interval, whether it is one. A lower cap is none.
pub fn stutters(series: &Series) -> impl Iterator<Item = bool> {
    series.by_cap().flat_map(|(_, intervals)| sudden(intervals))
}

/// The first frames, which have too few before them, are compared with one another.
fn sudden(intervals: &[f32]) -> impl Iterator<Item = bool> {
    let mut recent: [f64; RECENT_FRAMES] =
        std::array::from_fn(|index| intervals[index % intervals.len()].into());
    let mut total: f64 = recent.iter().sum();
    intervals.iter().enumerate().map(move |(index, &ms)| {
        let (ms, usual) = (f64::from(ms), total / RECENT_FRAMES as f64);
        total += ms - std::mem::replace(&mut recent[index % RECENT_FRAMES], ms);
        ms > STUTTER_FACTOR * usual && ms > usual + STUTTER_EXCESS_MS
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::columns::Format;

    #[test]
    fn ranks_and_lows_of_one_to_two_thousand() {
        let mut series = Series::new(Format::Vpace, Kind::Presented);
        // 7 and 2000 share no factor, so this is each of 1..=2000 once, out of order.
        (0..2000).for_each(|step| series.push_interval(f64::from(step * 7 % 2000 + 1), None));
        let f = Entry::new("", series).figures;
        assert_eq!(
            [f.min_ms, f.p50_ms, f.p95_ms, f.p99_ms, f.p99_9_ms, f.max_ms],
            [1.0, 1000.0, 1900.0, 1980.0, 1998.0, 2000.0]
        );
        assert_eq!([f.mean_ms, f.duration_s], [1000.5, 2001.0]);
        assert_eq!(
            [f.low_1_percent_fps, f.low_0_1_percent_fps],
            [round(1e3 / 1990.5), round(1e3 / 1999.5)]
        );
    }

    #[test]
    fn a_stutter_is_a_sudden_long_frame() {
        let stutters = |intervals: &[f32]| count(sudden(intervals));
        let mut doubled = [16.7; 100];
        (doubled[0], doubled[50]) = (33.3, 33.3);
        assert_eq!(stutters(&doubled), 2);
        assert_eq!(stutters(&[16.7, 16.7, 33.3].repeat(30)), 0);
        assert_eq!(stutters(&[1.0, 1.0, 1.0, 3.0].repeat(30)), 0);
        let slowing: Vec<f32> = (100..600).map(|step| step as f32 / 10.0).collect();
        assert_eq!(stutters(&slowing), 0);
    }
}
