//! One swapchain's intervals of one kind, whichever program logged them.

use serde::Serialize;

use crate::clock::Starts;
use crate::columns::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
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

/// The cap from one interval on, until the next change.
#[derive(Clone, Copy, Debug)]
pub struct CapChange {
    pub first_interval: usize,
    pub fps: Option<f32>,
}

/// Four bytes a value keep ten hours small enough for exact percentiles.
#[derive(Debug, Serialize)]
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
    #[serde(skip)]
    pub caps: Vec<CapChange>,
    #[serde(skip)]
    pub starts: Starts,
    /// For samples, the time since the one before; 0 where there was none.
    #[serde(skip)]
    pub steps_ms: Vec<f32>,
}

impl Series {
    pub fn new(format: Format, kind: Kind) -> Self {
        Self {
            name: String::new(),
            format,
            kind,
            latency_from: None,
            discarded: (kind == Kind::Shown).then_some(0),
            intervals_ms: Vec::new(),
            latencies_ms: Vec::new(),
            lags_ms: Vec::new(),
            caps: Vec::new(),
            starts: Starts::default(),
            steps_ms: Vec::new(),
        }
    }

    pub fn push_interval(&mut self, ms: f64) {
        self.intervals_ms.push(ms as f32);
    }

    pub fn push_latency(&mut self, from: LatencyFrom, ms: f64) {
        self.latency_from = Some(from);
        self.latencies_ms.push(ms as f32);
    }

    pub fn count_discarded(&mut self) {
        *self.discarded.get_or_insert(0) += 1;
    }

    /// Applies to the intervals pushed from now on.
    pub fn set_cap(&mut self, fps: Option<f32>) {
        if self.caps.last().and_then(|change| change.fps) != fps {
            self.caps.push(CapChange {
                first_interval: self.intervals_ms.len(),
                fps,
            });
        }
    }

    /// The time that passed with each interval.
    pub fn steps(&self) -> &[f32] {
        match self.kind {
            Kind::Sampled => &self.steps_ms,
            _ => &self.intervals_ms,
        }
    }

    pub fn remove_intervals(&mut self, unwanted: &[bool]) {
        let (mut from, mut kept) = (0, 0);
        for change in &mut self.caps {
            kept += unwanted[from..change.first_interval]
                .iter()
                .filter(|it| !**it)
                .count();
            from = std::mem::replace(&mut change.first_interval, kept);
        }
        for values in [&mut self.intervals_ms, &mut self.steps_ms] {
            let mut unwanted = unwanted.iter();
            values.retain(|_| unwanted.next() == Some(&false));
        }
    }

    /// The intervals, split wherever the cap changed, each part with its cap.
    pub fn by_cap(&self) -> impl Iterator<Item = (Option<f32>, &[f32])> {
        let uncapped = CapChange {
            first_interval: 0,
            fps: None,
        };
        let ends = self.caps.iter().map(|change| change.first_interval);
        std::iter::once(uncapped)
            .chain(self.caps.iter().copied())
            .zip(ends.chain([self.intervals_ms.len()]))
            .map(|(change, end)| (change.fps, &self.intervals_ms[change.first_interval..end]))
            .filter(|(_, intervals)| !intervals.is_empty())
    }
}
