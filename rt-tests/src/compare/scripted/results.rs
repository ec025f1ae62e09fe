//! What the runs measured, and the figures and verdicts that follow from it.

use super::plan::{Cell, Method};
use crate::compare::verdict::Excess;
use crate::panel::score::{self, Seen};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use vpace_uapi::Span;
use vpace_uapi::cadence::{Cadence, animation_error};

/// A part of a run that can be scored alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stretch {
    pub intervals: usize,
    pub off_cadence: usize,
    pub shown_fps: f64,
    /// The standard deviation of the gaps between shown frames.
    #[serde(default)]
    pub jitter_ms: f64,
    /// Of each shown frame, in order.
    pub start_to_vblank_ms: Vec<f64>,
    /// How far each gap between two releases was from the method's own interval.
    pub release_error_us: Vec<f64>,
}

impl Stretch {
    pub fn score(seen: &[Seen], method: Method, cell: Cell) -> Self {
        let display = cell.display;
        let commits = || seen.iter().map(|seen| seen.commit);
        let shown = Vec::from_iter(commits().filter_map(|commit| Some(commit.shown?.at)));
        let intervals = Vec::from_iter(shown.windows(2).map(|two| two[1] - two[0]));
        let period = (!cell.is_variable()).then(|| display.period());
        let cadence = Cadence::new(display.cap_interval(), period);
        let own_interval =
            match method.is_mangohud() || cell.is_variable() || !cell.has(Method::Floor) {
                true => display.cap_interval(),
                false => display.period() * display.divisor(),
            };
        // The floor starts each frame its own cost before an even time.
        let release_ns = |seen: &Seen| match method {
            Method::Floor => seen.frame.start_ns + seen.frame.work_ns,
            _ => seen.frame.start_ns,
        };
        let release_error_us = |two: &[Seen]| {
            let gap_ns = release_ns(&two[1]).abs_diff(release_ns(&two[0]));
            (gap_ns as f64 - own_interval.as_ns() as f64).abs() / 1e3
        };
        let latencies = seen.iter().filter_map(Seen::start_to_vblank);
        Self {
            intervals: intervals.len(),
            off_cadence: intervals.iter().filter(|&&gap| cadence.is_off(gap)).count(),
            jitter_ms: Spread::of(intervals.iter().map(|gap| gap.as_ms_f64()))
                .deviation
                .unwrap_or(0.0),
            shown_fps: score::shown_fps(commits()),
            start_to_vblank_ms: latencies.map(Span::as_ms_f64).collect(),
            release_error_us: seen.windows(2).map(release_error_us).collect(),
        }
    }

    fn animation_error_ms(&self) -> Option<f64> {
        let latencies = self.start_to_vblank_ms.iter().copied();
        animation_error(latencies.map(Span::from_ms_f64)).map(Span::as_ms_f64)
    }

    fn off_cadence_percent(&self) -> f64 {
        100.0 * self.off_cadence as f64 / self.intervals as f64
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub cell: Cell,
    pub method: Method,
    pub stretches: Vec<Stretch>,
    /// Of one core: the game's process, and vpace's daemon if there is one.
    pub cpu_percent: f64,
    /// The share of the machine's time that a hypervisor took away.
    pub steal_percent: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Results {
    pub command: String,
    pub machine: String,
    pub load: bool,
    pub runs: Vec<Run>,
    /// Runs that the machine spoilt and that were made again.
    pub repeated: u32,
}

/// A mean, and the standard deviation over stretches if there are several.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub mean: f64,
    pub deviation: Option<f64>,
    count: usize,
}

impl Spread {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let values = Vec::from_iter(values);
        let mean = mean(values.iter().copied());
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let count = values.len();
        Self {
            mean,
            deviation: (count > 1).then(|| (squares / (count - 1) as f64).sqrt()),
            count,
        }
    }

    pub fn above(self, other: Self) -> Excess {
        let error = |it: Self| it.deviation.unwrap_or(0.0) / (it.count as f64).sqrt();
        Excess {
            by: self.mean - other.mean,
            noise: 2.0 * error(self).hypot(error(other)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub shown_fps: f64,
    pub jitter_ms: f64,
    pub animation_error_ms: f64,
    pub off_cadence_percent: Spread,
    pub latency_ms: Spread,
    pub latency_p99_ms: f64,
    pub release_error_us: f64,
    pub cpu_percent: Spread,
}

impl Row {
    pub fn of(runs: &[&Run]) -> Option<Self> {
        let stretches = || runs.iter().flat_map(|run| &run.stretches);
        let pooled = |field: fn(&Stretch) -> &Vec<f64>, share: f64| {
            let mut values = Vec::from_iter(stretches().flat_map(field).copied());
            values.sort_by(f64::total_cmp);
            let rank = (values.len() as f64 * share).ceil() as usize;
            values.get(rank.checked_sub(1)?).copied()
        };
        let latency = |stretch: &Stretch| mean(stretch.start_to_vblank_ms.iter().copied());
        Some(Self {
            latency_p99_ms: pooled(|stretch| &stretch.start_to_vblank_ms, 0.99)?,
            release_error_us: pooled(|stretch| &stretch.release_error_us, 0.5)?,
            shown_fps: mean(stretches().map(|stretch| stretch.shown_fps)),
            jitter_ms: mean(stretches().map(|stretch| stretch.jitter_ms)),
            animation_error_ms: mean(stretches().filter_map(Stretch::animation_error_ms)),
            off_cadence_percent: Spread::of(stretches().map(Stretch::off_cadence_percent)),
            latency_ms: Spread::of(stretches().map(latency)),
            cpu_percent: Spread::of(runs.iter().map(|run| run.cpu_percent)),
        })
    }

    pub fn off_cadence(&self) -> f64 {
        self.off_cadence_percent.mean
    }

    pub fn latency(&self) -> f64 {
        self.latency_ms.mean
    }

    pub fn cpu(&self) -> f64 {
        self.cpu_percent.mean
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

impl Results {
    pub fn is_special(&self) -> bool {
        self.runs.iter().any(|run| run.cell.special.is_some())
    }

    pub fn cells(&self) -> Vec<Cell> {
        let mut cells = Vec::new();
        for run in &self.runs {
            if !cells.contains(&run.cell) {
                cells.push(run.cell);
            }
        }
        cells
    }

    pub fn methods(&self) -> Vec<Method> {
        let was_run = |method: &Method| self.runs.iter().any(|run| run.method == *method);
        (Method::value_variants().iter().copied().filter(was_run)).collect()
    }

    pub fn row(&self, cell: Cell, method: Method) -> Option<Row> {
        let wanted = |run: &&Run| run.cell == cell && run.method == method;
        Row::of(&Vec::from_iter(self.runs.iter().filter(wanted)))
    }

    /// The mean over cells, which weighs each alike. `None` unless `method` ran in all of them.
    pub fn overall(&self, method: Method, figure: fn(&Row) -> f64) -> Option<f64> {
        let rows = self.cells().into_iter().map(|cell| self.row(cell, method));
        let rows: Vec<_> = rows.collect::<Option<_>>()?;
        Some(mean(rows.iter().map(figure)))
    }
}
