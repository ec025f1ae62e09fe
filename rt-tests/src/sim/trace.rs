//! What happened in a run, and its score.

use super::setup::Setup;
use serde::Serialize;
use std::ops::Range;
use vpace_shim_core::{Finished, WaitRule};
use vpace_uapi::cadence::{Cadence, animation_error};
use vpace_uapi::census::{Counters, Pacing};
use vpace_uapi::client::GatePoint;
use vpace_uapi::latch::HoldCounters;
use vpace_uapi::{Fate, Instant, Shown, Span};

/// Frames go by their place in the trace.
pub(super) type FrameIndex = usize;

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// When the game read its input.
    pub started: Instant,
    /// How long its present was held, and how long its work waited for the GPU.
    pub held: Span,
    pub queued: Span,
    /// As of its present.
    pub aimed: bool,
    pub gate_point: GatePoint,
    pub pacing: Option<Pacing>,
    /// What the display really did with it.
    pub fate: Fate,
    /// That of vpace's cap, else of the game's own.
    pub(super) interval: Option<Span>,
    pub(super) gpu: Span,
    pub(super) ready: Instant,
    /// When the fence that the shim asked for says so.
    pub(super) fenced: Option<Instant>,
    pub(super) wait: Option<WaitRule>,
}

impl Frame {
    pub(super) fn new(started: Instant, gpu: Span, interval: Option<Span>) -> Self {
        Self {
            started,
            held: Span::ZERO,
            queued: Span::ZERO,
            aimed: false,
            gate_point: GatePoint::Acquire,
            pacing: None,
            fate: Fate::Unknown,
            interval,
            gpu,
            ready: Instant::NEVER,
            fenced: None,
            wait: None,
        }
    }

    /// When it started, in seconds into the run.
    pub fn seconds(&self) -> f64 {
        (self.started - Setup::EPOCH).as_ms_f64() / 1e3
    }

    pub fn shown(&self) -> Option<Shown> {
        match self.fate {
            Fate::Shown(shown) => Some(shown),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Trace {
    pub frames: Vec<Frame>,
    /// What the shim would have logged.
    pub log: Vec<Finished>,
    pub longest_acquire: Span,
    pub counters: Option<Counters>,
    pub hold: HoldCounters,
    scored: Range<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Score {
    pub frames: usize,
    pub start_fps: f64,
    pub shown_fps: f64,
    /// The share of shown intervals that are off the cap's [`Cadence`].
    pub off_cadence_percent: f64,
    /// See [`animation_error`].
    pub animation_error_ms: f64,
    pub discarded: usize,
    /// The standard deviation of shown intervals.
    pub deviation_ms: f64,
    /// From when the game read a frame's input to its vblank, on average.
    pub latency_ms: f64,
}

impl Trace {
    pub(super) fn new(setup: &Setup) -> Self {
        Self {
            frames: Vec::new(),
            log: Vec::new(),
            longest_acquire: Span::ZERO,
            counters: None,
            hold: HoldCounters::default(),
            scored: setup.warm_up..setup.seconds,
        }
    }

    /// The frames that started in these seconds of the run.
    pub fn during(&self, seconds: Range<f64>) -> &[Frame] {
        let first_from =
            |from: f64| -> FrameIndex { self.frames.partition_point(|it| it.seconds() < from) };
        &self.frames[first_from(seconds.start)..first_from(seconds.end.max(seconds.start))]
    }

    /// Of everything after the warm-up.
    pub fn score(&self) -> Score {
        Score::of(self.during(self.scored.clone()))
    }
}

impl Score {
    pub fn of(frames: &[Frame]) -> Self {
        let shown: Vec<_> = (frames.iter())
            .filter_map(|frame| Some((frame, frame.shown()?)))
            .collect();
        let off = (shown.windows(2))
            .filter(|pair| off_cadence(pair[1].0, pair[1].1, pair[0].1))
            .count();
        let latency = (shown.iter()).map(|(frame, shown)| shown.at - frame.started);
        let shown_fps = rate(shown.iter().map(|(_, shown)| shown.at));
        let squares = (shown.windows(2))
            .map(|pair| ((pair[1].1.at - pair[0].1.at).as_ms_f64() - 1e3 / shown_fps).powi(2));
        Self {
            deviation_ms: (squares.sum::<f64>() / (shown.len().max(2) - 1) as f64).sqrt(),
            frames: frames.len(),
            start_fps: rate(frames.iter().map(|frame| frame.started)),
            shown_fps,
            off_cadence_percent: 100.0 * off as f64 / (shown.len().max(2) - 1) as f64,
            animation_error_ms: animation_error(latency.clone()).map_or(0.0, Span::as_ms_f64),
            discarded: (frames.iter().filter(|it| it.fate == Fate::Discarded)).count(),
            latency_ms: latency.map(Span::as_ms_f64).sum::<f64>() / shown.len().max(1) as f64,
        }
    }
}

fn rate(mut times: impl ExactSizeIterator<Item = Instant>) -> f64 {
    let gaps = times.len().saturating_sub(1);
    (times.next().zip(times.last()))
        .map_or(0.0, |(first, last)| gaps as f64 * (last - first).as_hz())
}

/// With no cap there is no cadence to be off.
fn off_cadence(frame: &Frame, shown: Shown, before: Shown) -> bool {
    (frame.interval).is_some_and(|it| Cadence::new(it, shown.refresh).is_off(shown.at - before.at))
}
