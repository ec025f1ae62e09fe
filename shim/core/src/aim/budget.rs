//! How long to allow a frame from its release until it is ready.

use heapless::{HistoryBuf, Vec};
use vpace_uapi::{Instant, Span};

const WINDOW: Span = Span::from_ms(2_500);
/// The window holds at least this many frames, however slow they are, and at most that many.
const FRAMES: (usize, usize) = (30, 256);
/// Fewer frames say too little about the spread.
const ENOUGH: usize = 10;
/// This many frames in a row over the budget are a heavier scene, not a stall.
const STREAK: usize = 3;
const PAD: Span = Span::from_us(300);

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub least: Span,
    pub median: Span,
    pub budget: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Budget {
    /// When each frame started, and what it cost.
    costs: HistoryBuf<(Instant, Span), { FRAMES.1 }>,
    estimate: Option<Estimate>,
}

impl Budget {
    pub fn estimate(&self) -> Option<Estimate> {
        self.estimate
    }

    pub fn learn(&mut self, started: Instant, cost: Span, interval: Span) {
        self.costs.write((started, cost));
        if self.costs.len() < ENOUGH {
            return;
        }
        let mut costs: Vec<Span, { FRAMES.1 }> = (self.costs.oldest_ordered().rev().enumerate())
            .take_while(|&(age, &(at, _))| age < FRAMES.0 || started - at < WINDOW)
            .map(|(_, &(_, cost))| cost)
            .collect();
        let streak = costs.iter().take(STREAK).min().copied().unwrap_or(cost);
        let least = costs.iter().min().copied().unwrap_or(cost);
        let middle = costs.len() / 2;
        let median = *costs.select_nth_unstable(middle).1;
        // Nothing can be gained by allowing for a hitch.
        costs.retain(|&cost| cost <= median + interval / 2);
        let wanted = cover(&mut costs, median).max(streak) + PAD;
        // Each fall is a longer gap between two starts, which the game's animation shows.
        let lowest = (self.estimate).map_or(Span::ZERO, |before| before.budget - interval / 16);
        self.estimate = Some(Estimate {
            least,
            median,
            budget: wanted.max(lowest).min(interval * 2),
        });
    }
}

/// What nearly every frame will stay under. A stall or two among `costs` does not move it.
fn cover(costs: &mut [Span], median: Span) -> Span {
    let count = costs.len();
    // Only the top tenth matters, and the top three.
    let (_, _, top) = costs.select_nth_unstable(count.saturating_sub(count / 10 + 4));
    top.sort_unstable();
    let from_top = |rank: usize| costs[count.saturating_sub(1 + rank)];
    let beyond = |cost: Span, factor: f64| cost + (cost - median).scaled(factor);
    // Three standard deviations and a little, if costs are normal.
    let tail = beyond(from_top(count / 10), 1.6);
    // Costs with two peaks have no such tail.
    let seen = beyond(from_top(0), 0.5);
    let recurring = from_top((count / 40).max(2));
    tail.min(seen).max(recurring)
}
