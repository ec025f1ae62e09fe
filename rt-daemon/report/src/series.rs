//! One swapchain's intervals of one kind, whichever program logged them.

use serde::Serialize;

use crate::clock::Clocks;
use crate::columns::Format;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Presented,
    Shown,
    Sampled,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Presented => "presented",
            Self::Shown => "shown",
            Self::Sampled => "sampled",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Presented => "the time between the game's presents",
            Self::Shown => "the time between frames reaching the display",
            Self::Sampled => {
                "one frame's time now and then; MangoHud logs every frame with log_interval=0"
            }
        }
    }
}

/// Where a log's latencies begin. All end when the frame is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LatencyFrom {
    Start,
    Present,
}

/// Four bytes a value keep ten hours small enough for exact percentiles.
#[derive(Debug, Default, Serialize)]
pub struct Series {
    pub name: String,
    pub format: Format,
    pub kind: Kind,
    pub latency_from: Option<LatencyFrom>,
    /// Frames that were never shown.
    pub discarded: Option<u64>,
    #[serde(skip)]
    pub intervals_ms: Vec<f32>,
    #[serde(skip)]
    pub latencies_ms: Vec<f32>,
    /// From each shown frame's start, give or take one constant.
    #[serde(skip)]
    pub lags_ms: Vec<f32>,
    /// Each stretch's cap, and how many intervals it has.
    #[serde(skip)]
    pub caps: Vec<(Option<f32>, usize)>,
    #[serde(skip)]
    pub clocks: Clocks,
    /// For samples, the time since the one before; 0 where there was none.
    #[serde(skip)]
    pub steps_ms: Vec<f32>,
}

impl Series {
    pub fn new(format: Format, kind: Kind) -> Self {
        Self {
            format,
            kind,
            discarded: (kind == Kind::Shown).then_some(0),
            ..Self::default()
        }
    }

    pub fn push_interval(&mut self, ms: f64, cap_fps: Option<f32>) {
        self.intervals_ms.push(ms as f32);
        match self.caps.last_mut() {
            Some((cap, count)) if *cap == cap_fps => *count += 1,
            _ => self.caps.push((cap_fps, 1)),
        }
    }

    pub fn push_latency(&mut self, from: LatencyFrom, ms: f64) {
        self.latency_from = Some(from);
        self.latencies_ms.push(ms as f32);
    }

    pub fn count_discarded(&mut self) {
        *self.discarded.get_or_insert(0) += 1;
    }

    /// The time that passed with each interval.
    pub fn steps(&self) -> &[f32] {
        match self.kind {
            Kind::Sampled => &self.steps_ms,
            _ => &self.intervals_ms,
        }
    }

    /// The intervals, split wherever the cap changed, each part with its cap.
    pub fn by_cap(&self) -> impl Iterator<Item = (Option<f32>, &[f32])> {
        let mut rest = &self.intervals_ms[..];
        (self.caps.iter()).filter_map(move |&(cap, count)| Some((cap, rest.split_off(..count)?)))
    }
}
