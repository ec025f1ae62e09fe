//! The lead: how long a frame is allowed from its release until it is ready.
//!
//! It covers a usual frame with its noise, and the spikes that recur. Each change of it shows in the
//! game's animation, so it stays put while it can.

use crate::costs::{Costs, ENOUGH, RECENT, WINDOW, quantile};
use crate::{band::Edges, frame_loop::Decision};
use vpace_uapi::{Grid, Span, client::Prefer};

/// The most spikes in the record that `balanced` puts down to the machine.
const STALLS: f64 = 6.0;
/// The whole record is gone through once in this many frames.
const REVIEW_EVERY: u8 = 8;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lead {
    /// Zero until enough frames have been timed.
    pub allowed: Span,
    pub usual: Span,
    /// Each of the last two frames cost this much, so the next most likely will.
    pub likely: Span,
    /// A quick frame can be held until its vblank.
    pub is_holdable: bool,
    /// How much above `usual` nearly every frame stays, and the spike to allow for.
    margin: Span,
    spike: Span,
    frames: u8,
}

impl Lead {
    /// A present can be held for `room` past the next release.
    pub fn follow(&mut self, costs: &Costs, decision: &Decision, room: Span) -> Option<()> {
        let target = decision.target.filter(|_| costs.count() >= ENOUGH)?;
        let step = decision.aimable.map_or(target.interval, |it| it.step);
        // Under variable refresh there is none, and a late frame is only shown a little late.
        let period = decision.vblanks.map(Grid::period);
        self.usual = costs.quantile(RECENT, 0.5, |it| it.whole);
        self.likely = costs.quantile(2, 0.0, |it| it.whole);
        if self.frames == 0 {
            let (deviations, may_miss) = match (decision.prefer, period) {
                (Prefer::Smooth, _) => (3.5, 0.0),
                (_, None) => (1.75, f64::MAX),
                (Prefer::Latency, _) => (2.0, f64::MAX),
                (_, Some(period)) => (2.7, tolerated(costs, period)),
            };
            self.margin = margin(costs, self.usual, deviations);
            self.spike = self.spike(costs, step, may_miss);
        }
        self.frames = (self.frames + 1) % REVIEW_EVERY;
        // With more than can be held, a quick frame is shown early. Then a usual one is best put in
        // the middle of the time between two latches.
        let between = period.map_or(Span::ZERO, |it| it - Edges::usual(it).width());
        let holdable = step + room + between;
        self.is_holdable = self.usual + self.margin <= holdable;
        let most = holdable.max(self.usual + self.margin.min(between / 2));
        let covered = (self.usual + self.margin).max(self.spike);
        let scene = (self.likely > covered).then_some(self.likely + self.margin);
        let pad = (step / 16).min(Span::from_us(300));
        let wanted = (scene.unwrap_or(covered).max(Span::ZERO) + pad).min(most);
        let rests = self.allowed.clamp(wanted, wanted + self.margin / 4);
        self.allowed = rests.max(self.allowed - step / 16).min(step * 2);
        Some(())
    }

    /// A spike stands out from a calm frame before it, and is not the foot of a slope. Nothing is
    /// gained by allowing for a hitch of two steps.
    fn spike(&self, costs: &Costs, step: Span, may_miss: f64) -> Span {
        let frames = costs.pairs(WINDOW).skip(2).zip(costs.latest(WINDOW));
        let spikes = frames.map(|((it, before), after)| {
            let rose = before.whole + self.margin < it.whole.min((self.usual + self.margin) * 2);
            it.whole * (rose && after.whole < it.whole + self.margin && it.whole <= step * 2).into()
        });
        quantile(spikes, 1.0 - (may_miss + 0.01) / (costs.count() - 3) as f64)
    }
}

/// Noise is judged by the changes between frames, so that a new scene does not count.
fn margin(costs: &Costs, usual: Span, deviations: f64) -> Span {
    let changes = costs.pairs(WINDOW).map(|(it, before)| {
        let level = usual.max((it.whole + before.whole) / 2);
        (it.whole - before.whole).abs().scaled(usual.ratio(level))
    });
    // For normal noise nine changes in ten are under 2.33 deviations.
    let normal = quantile(changes, 0.9).scaled(deviations / 2.33);
    // Costs with a ceiling have no such tail. The fewer there are, the less their top says.
    let top = costs.quantile(WINDOW, 1.0, |it| it.whole);
    normal.min((top - usual).scaled(1.0 + 8.0 / costs.count() as f64))
}

/// How many spikes may miss. Each spoils two intervals, and together they may spoil half as many as
/// a plain limiter does, on which a change crosses a latch as often as it is a share of the period.
fn tolerated(costs: &Costs, period: Span) -> f64 {
    let changes = (costs.pairs(WINDOW)).map(|(it, before)| (it.whole - before.whole).abs());
    let crossings: f64 = changes.map(|it| it.ratio(period).min(1.0)).sum();
    (crossings / 4.0).clamp(1.0, STALLS)
}
