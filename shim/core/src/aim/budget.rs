//! How long to allow a frame from its release until it is ready.
//!
//! Most frames cost about what the last ones did, give or take some noise. One that costs more is a
//! *spike*: the start of a heavier scene, a second kind of frame, or a stall of the machine.

use heapless::{HistoryBuf, Vec};
use vpace_uapi::client::Prefer;
use vpace_uapi::{Instant, Span};

/// Noise and spikes are judged over this many frames, and the usual cost over the last few.
const WINDOW: usize = 256;
const RECENT: usize = 31;
/// Fewer frames say too little about the noise.
const ENOUGH: usize = 10;
/// The most spikes in a window that `balanced` puts down to the machine.
const STALLS: usize = 3;
/// How long `smooth` allows for a spike that does not come again.
const MEMORY: Span = Span::from_secs(30);

/// What a budget is made for.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub prefer: Prefer,
    pub interval: Span,
    /// `None` under variable refresh, where a frame that is a little late is shown a little late.
    pub period: Option<Span>,
    /// With a greater budget, a usual frame could not be held until its vblank.
    pub reach: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub least: Span,
    pub usual: Span,
    pub budget: Span,
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    cost: Span,
    /// How far that is from the cost before.
    change: Span,
    spike: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Budget {
    samples: HistoryBuf<Sample, WINDOW>,
    /// What the next frame can cost without being a spike.
    expected: Option<Span>,
    /// The highest spike that is still remembered, and when it came.
    peak: (Span, Instant),
    estimate: Option<Estimate>,
}

impl Budget {
    pub fn estimate(&self) -> Option<Estimate> {
        self.estimate
    }

    pub fn learn(&mut self, now: Instant, cost: Span, goal: Goal) {
        let change = (self.samples.recent()).map_or(Span::ZERO, |last| (cost - last.cost).abs());
        // Nothing can be gained by allowing for a hitch.
        let hitch = cost > goal.interval * 2;
        let spike = !hitch && self.expected.is_some_and(|expected| cost > expected);
        self.samples.write(Sample {
            cost,
            change,
            spike,
        });
        if now - self.peak.1 > MEMORY || (spike && cost >= self.peak.0) {
            self.peak = (if spike { cost } else { Span::ZERO }, now);
        }
        if self.samples.len() < ENOUGH {
            return;
        }
        let recent = || (self.samples.oldest_ordered().rev().take(RECENT)).map(|it| it.cost);
        let (usual, least) = (median(recent()), recent().min().unwrap_or(cost));
        let pad = (goal.interval / 16).min(Span::from_us(300));
        let margin = self.noise(usual, goal) + pad;
        // A heavy frame is most often followed by another.
        let expected = margin
            + if cost > usual + margin && !hitch {
                cost
            } else {
                usual
            };
        self.expected = Some(expected);
        let spikes = match goal.prefer {
            Prefer::Latency => Span::ZERO,
            Prefer::Smooth => self.peak.0.max(self.spike_after(0)),
            _ => self.spike_after(self.tolerated(goal)),
        };
        let wanted = (expected.max(spikes + pad)).min(goal.reach.max(usual + margin));
        // Each fall is a longer gap between two starts, which the game's animation shows.
        let lowest = (self.estimate).map_or(Span::ZERO, |it| it.budget - goal.interval / 16);
        self.estimate = Some(Estimate {
            least,
            usual,
            budget: wanted.max(lowest).min(goal.interval * 2),
        });
    }

    /// How far above `usual` nearly every usual frame stays.
    fn noise(&self, usual: Span, goal: Goal) -> Span {
        let deviations = match (goal.prefer, goal.period) {
            (Prefer::Smooth, _) => 3.5,
            (Prefer::Latency, _) | (_, None) => 2.0,
            _ => 2.9,
        };
        // For normal noise the median change is 0.954 deviations. A change of scene does not move it.
        let normal = median(self.samples.iter().map(|it| it.change)).scaled(deviations / 0.954);
        // Costs with a ceiling have no such tail.
        let top = self.samples.iter().map(|it| it.cost).max().unwrap_or(usual);
        normal.min((top - usual).scaled(1.5))
    }

    /// How many spikes in the window may miss. Each spoils two intervals, and together they must
    /// spoil under half as many as a plain limiter would, on which a change of cost crosses a latch
    /// as often as it is a share of the period. One alone may always be a stall.
    fn tolerated(&self, goal: Goal) -> usize {
        let crossings = |period| -> f64 {
            (self
                .samples
                .iter()
                .map(|it| it.change.ratio(period).min(1.0)))
            .sum()
        };
        (goal.period).map_or(STALLS, |period| {
            ((crossings(period) / 4.0) as usize).clamp(1, STALLS)
        })
    }

    /// The highest spike in the window, once `skipped` higher ones are left out.
    fn spike_after(&self, skipped: usize) -> Span {
        let mut highest = [Span::ZERO; STALLS + 1];
        for sample in self.samples.iter().filter(|sample| sample.spike) {
            highest[STALLS] = highest[STALLS].max(sample.cost);
            highest.sort_unstable_by(|a, b| b.cmp(a));
        }
        highest[skipped]
    }
}

fn median(spans: impl Iterator<Item = Span>) -> Span {
    let mut spans: Vec<Span, WINDOW> = spans.collect();
    let middle = spans.len() / 2;
    *spans.select_nth_unstable(middle).1
}
