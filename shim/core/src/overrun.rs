//! Notices a FIFO that should hold the cap and does not.

use crate::rule::Row;
use vpace_uapi::{Instant, Span};

/// A display may run this much faster than a cap that counts as its rate.
const TOLERANCE: f64 = 0.02;
/// A swapchain that has started this many frames is no longer one of a burst.
const SETTLED_STARTS: u32 = 60;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Overrun {
    row: Option<Row>,
    interval: Span,
    /// When the frames so far would have been through, had the cap held.
    busy_until: Instant,
    seen: bool,
    /// This swapchain's.
    starts: u32,
    /// The verdict came from new swapchains, each of which has images free at once even under an
    /// honest FIFO. So it is tried again when one of them has lasted.
    doubtful: bool,
}

impl Overrun {
    /// The verdict stands until the row changes.
    pub fn seen_in(&mut self, row: Row) -> bool {
        if self.row != Some(row) {
            *self = Self {
                row: Some(row),
                ..Self::default()
            };
        }
        self.seen
    }

    pub fn for_successor(self) -> Self {
        Self { starts: 0, ..self }
    }

    pub fn count_gated_start(&mut self, now: Instant) {
        self.starts = self.starts.saturating_add(1);
        if self.doubtful && self.starts >= SETTLED_STARTS {
            (self.seen, self.doubtful, self.busy_until) = (false, false, now);
        }
    }

    /// An honest FIFO lets a game run ahead too, but only until its `images` are all queued.
    pub fn count_start(&mut self, now: Instant, interval: Span, images: u32) {
        // Frames under another cap say nothing about this one.
        if (interval - self.interval).abs() > interval.scaled(TOLERANCE) {
            (self.interval, self.busy_until) = (interval, now);
        }
        self.seen |= self.busy_until - now > interval * (i64::from(images) + 1);
        self.starts = self.starts.saturating_add(1);
        self.doubtful = self.seen && self.starts <= images + 1;
        self.busy_until = self.busy_until.max(now) + interval.scaled(1.0 - TOLERANCE);
    }
}
