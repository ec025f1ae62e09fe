//! What happened in a run, and its score.

use super::Setup;
use super::display::FrameId;
use serde::Serialize;
use std::ops::Range;
use vpace_uapi::cadence::Cadence;
use vpace_uapi::census::{Counters, Pacing};
use vpace_uapi::latch::HoldCounters;
use vpace_uapi::{Fate, Instant, Shown, Span};

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// When the game began work on it, which some shapes do before they acquire.
    pub began: Instant,
    /// When the game got its image.
    pub started: Instant,
    /// How long its present was held.
    pub held: Span,
    pub aimed: bool,
    /// The census as of its present.
    pub pacing: Option<Pacing>,
    /// What the display really did with it.
    pub fate: Fate,
    pub(super) image: u32,
}

impl Frame {
    pub(super) fn new(started: Instant, image: u32, aimed: bool) -> Self {
        Self {
            began: started,
            started,
            held: Span::ZERO,
            aimed,
            pacing: None,
            fate: Fate::Unknown,
            image,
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
    pub discarded: usize,
    /// From when the game began a frame to its vblank, on average.
    pub latency_ms: f64,
}

impl Trace {
    pub(super) fn new(setup: &Setup) -> Self {
        Self {
            frames: Vec::new(),
            counters: None,
            hold: HoldCounters::default(),
            scored: setup.warm_up..setup.seconds,
        }
    }

    /// The frames that started in these seconds of the run.
    pub fn during(&self, seconds: Range<f64>) -> &[Frame] {
        let first_from =
            |from: f64| -> FrameId { self.frames.partition_point(|it| it.seconds() < from) };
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
        let latency = (shown.iter()).map(|(frame, shown)| (shown.at - frame.began).as_ms_f64());
        Self {
            frames: frames.len(),
            start_fps: rate(frames.iter().map(|frame| frame.started)),
            shown_fps: rate(shown.iter().map(|(_, shown)| shown.at)),
            off_cadence_percent: 100.0 * off as f64 / (shown.len().max(2) - 1) as f64,
            discarded: (frames.iter().filter(|it| it.fate == Fate::Discarded)).count(),
            latency_ms: latency.sum::<f64>() / shown.len().max(1) as f64,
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
    let cap = frame.pacing.and_then(|pacing| pacing.cap);
    cap.is_some_and(|cap| Cadence::new(cap.interval(), shown.refresh).is_off(shown.at - before.at))
}
