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
    /// When the frames so far would have been through, had this interval held.
    busy: (Instant, Span),
    seen: bool,
    /// This swapchain's.
    pub starts: u32,
    /// The verdict came from new swapchains, each of which has images free at once even under an
    /// honest FIFO. So it is tried again when one of them has lasted.
    doubtful: bool,
}

impl Overrun {
    /// The verdict stands until the row changes.
    pub fn seen_in(&mut self, row: Row) -> bool {
        if self.row != Some(row) {
            *self = Self::default();
            self.row = Some(row);
        }
        self.seen
    }

    /// An honest FIFO lets a game run ahead too, but only until its `images` are all queued.
    pub fn count(&mut self, now: Instant, interval: Span, images: u32, gated: bool) {
        self.starts = self.starts.saturating_add(1);
        // Frames under another cap say nothing about this one.
        if gated || (interval - self.busy.1).abs() > interval.scaled(TOLERANCE) {
            self.busy = (now, interval);
            self.seen &= !(self.doubtful && self.starts >= SETTLED_STARTS);
        } else if self.busy.0 - now > interval * (i64::from(images) + 1) {
            (self.seen, self.doubtful) = (true, self.starts <= images + 1);
        }
        self.busy.0 = self.busy.0.max(now) + interval.scaled(1.0 - TOLERANCE);
    }
}
