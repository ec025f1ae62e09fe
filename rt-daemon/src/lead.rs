//! The stamp lead: how long before each latch a frame must be ready.
//!
//! Where a host reports margins (latch − ready), the loop holds their 10th percentile at a target.
//! It reads no clock and allocates nothing; an update is one selection among at most 96 values.

use heapless::HistoryBuf;
use vpace_uapi::{Instant, Span};

const WINDOW: usize = 96;
/// Older margins are forgotten, so that a slow game follows a change as soon as a fast one.
const MAX_AGE: Span = Span::from_secs(3);
/// Fewer margins have no 10th percentile.
const MIN_MARGINS: usize = 10;

#[derive(Clone, Debug)]
pub struct Lead {
    fixed: Option<Span>,
    learned: Option<Span>,
    /// When each margin came, and what it would have been with no lead. So the window stays true
    /// while the lead moves, and the loop has nothing to overshoot on.
    bare_margins: HistoryBuf<(Instant, Span), WINDOW>,
}

impl Lead {
    /// `fixed` is the user's own lead, which turns the loop off.
    pub fn new(fixed: Option<Span>) -> Self {
        Self {
            fixed,
            learned: None,
            bare_margins: HistoryBuf::new(),
        }
    }

    /// The lead on a grid of this period. It is at least 1 ns, because 0 means unknown.
    pub fn get(&self, period: Span) -> Span {
        let longest = period / 3;
        let own = self.learned.unwrap_or(Span::from_ms(2)).min(longest);
        self.fixed.unwrap_or(own).max(Span::from_ns(1))
    }

    /// Where the loop holds the margins' 10th percentile.
    pub fn target(period: Span) -> Span {
        Span::from_ms(3).min(period.scaled(0.3))
    }

    /// Takes one frame's margin, which is negative if the frame missed its latch.
    pub fn observe(&mut self, now: Instant, margin: Span, period: Span) {
        if self.fixed.is_some() {
            return;
        }
        let lead = self.get(period);
        self.bare_margins.write((now, margin - lead));
        let mut fresh: heapless::Vec<Span, WINDOW> = (self.bare_margins.iter())
            .filter(|(at, _)| now - *at <= MAX_AGE)
            .map(|&(_, margin)| margin)
            .collect();
        if fresh.len() < MIN_MARGINS {
            return;
        }
        let tenth = (fresh.len() + 1) / 10 - 1;
        let low = *fresh.select_nth_unstable(tenth).1;
        let wanted = (Self::target(period) - low).min(period / 3).max(Span::ZERO);
        // In small steps: frames already under way still show the lead from before.
        self.learned = Some(lead + (wanted - lead) / 8);
    }

    /// Starts again, for another display or mode.
    pub fn reset(&mut self) {
        *self = Self::new(self.fixed);
    }
}
