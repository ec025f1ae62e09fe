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
const STALLS: usize = WINDOW / 40;
/// The whole window is gone through after a spike, and otherwise once in this many frames.
const REVIEW_EVERY: u32 = 8;
/// How long `smooth` allows for a spike that does not come again.
const MEMORY: Span = Span::from_secs(30);

/// What a budget is made for.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub prefer: Prefer,
    pub interval: Span,
    /// `None` under variable refresh, where a frame that is a little late is shown a little late.
    pub period: Option<Span>,
    /// How long each period has in which a frame is sure of its vblank.
    pub window: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub least: Span,
    pub usual: Span,
    pub budget: Span,
    /// A usual frame can be held until its vblank.
    pub holdable: bool,
    /// What the last frame cost, if it was a spike.
    pub spike: Option<Span>,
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
    /// From the window: how far above the usual cost to allow for noise, and the spike to allow for.
    review: (Span, Span),
    since_review: u32,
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
        let is_spike = !hitch && self.expected.is_some_and(|expected| cost > expected);
        self.samples.write(Sample {
            cost,
            change,
            spike: is_spike,
        });
        if now - self.peak.1 > MEMORY || (is_spike && cost >= self.peak.0) {
            self.peak = (if is_spike { cost } else { Span::ZERO }, now);
        }
        if self.samples.len() < ENOUGH {
            return;
        }
        let mut recent: Vec<Span, RECENT> = (self
            .samples
            .oldest_ordered()
            .rev()
            .take(RECENT)
            .map(|it| it.cost))
        .collect();
        let (usual, least) = (
            quantile(&mut recent, 0.5),
            recent.iter().min().copied().unwrap_or(cost),
        );
        self.since_review += 1;
        if is_spike || self.since_review >= REVIEW_EVERY || self.samples.len() < RECENT {
            (self.review, self.since_review) = ((self.noise(usual, goal), self.spike(goal)), 0);
        }
        let pad = (goal.interval / 16).min(Span::from_us(300));
        let (margin, spike) = (self.review.0 + pad, self.review.1 + pad);
        // No present is held past the next release, so beyond this a quick frame is shown early. Then
        // the usual frame is best put midway between two latches.
        let reach = goal.interval + goal.window;
        // A heavy frame is most often followed by another.
        let expected = (usual + margin).max(cost + (cost - usual - margin).min(margin));
        self.expected = Some(expected);
        let next = if cost <= reach {
            expected
        } else {
            usual + margin
        };
        let wanted = next
            .max(spike)
            .min(reach.max(usual + margin.min(goal.window / 2)));
        // Each fall is a longer gap between two starts, which the game's animation shows.
        let lowest = (self.estimate).map_or(Span::ZERO, |it| it.budget - goal.interval / 16);
        self.estimate = Some(Estimate {
            least,
            usual,
            spike: is_spike.then_some(cost),
            holdable: usual + margin <= reach,
            budget: wanted.max(lowest).min(goal.interval * 2),
        });
    }

    /// How far above `usual` nearly every usual frame stays.
    fn noise(&self, usual: Span, goal: Goal) -> Span {
        let deviations = match (goal.prefer, goal.period) {
            (Prefer::Smooth, _) => 3.5,
            (_, None) => 1.75,
            (Prefer::Latency, _) => 2.0,
            _ => 2.9,
        };
        // For normal noise nine changes in ten are under 2.33 deviations. A change of scene, or a few
        // stalls, do not move that.
        let mut changes: Vec<Span, WINDOW> = self.samples.iter().map(|it| it.change).collect();
        let normal = quantile(&mut changes, 0.9).scaled(deviations / 2.33);
        // Costs with a ceiling have no such tail. The fewer there are, the less their top says.
        let top = self.samples.iter().map(|it| it.cost).max().unwrap_or(usual);
        normal.min((top - usual).scaled(1.0 + 8.0 / self.samples.len() as f64))
    }

    fn spike(&self, goal: Goal) -> Span {
        match (goal.prefer, goal.period) {
            (Prefer::Smooth, _) => self.peak.0.max(self.highest_spike(0)),
            (Prefer::Latency, _) | (_, None) => Span::ZERO,
            (_, Some(period)) => self.highest_spike(self.tolerated(period)),
        }
    }

    /// How many spikes in the window may miss. Each spoils two intervals, and together they must
    /// spoil under half as many as a plain limiter would, on which a change of cost crosses a latch
    /// as often as it is a share of the period. One alone may always be a stall.
    fn tolerated(&self, period: Span) -> usize {
        let crossed = (self.samples.iter()).fold(Span::ZERO, |sum, it| sum + it.change.min(period));
        ((crossed.ratio(period) / 4.0) as usize).clamp(1, STALLS)
    }

    /// In the window, once `skipped` higher ones are left out.
    fn highest_spike(&self, skipped: usize) -> Span {
        let mut highest = [Span::ZERO; STALLS + 1];
        for sample in self.samples.iter().filter(|sample| sample.spike) {
            if sample.cost > highest[STALLS] {
                highest[STALLS] = sample.cost;
                highest.sort_unstable_by(|a, b| b.cmp(a));
            }
        }
        highest[skipped]
    }
}

fn quantile(spans: &mut [Span], share: f64) -> Span {
    *spans
        .select_nth_unstable((spans.len() as f64 * share) as usize)
        .1
}
