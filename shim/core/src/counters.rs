//! The census's counters.

use crate::{frame::Frame, frame_loop::Decision};
use vpace_uapi::census::Counters;
use vpace_uapi::{Fate, Instant, PresentMode, Span};

/// A delay below this is the cost of waking up and calling the driver.
const ON_TIME: Span = Span::from_us(500);
/// The upper ends of the `spacing` buckets, as shares of the cap's interval.
const SPACING: [f64; 4] = [0.9, 0.97, 1.03, 1.2];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counting {
    pub counters: Counters,
    last_commit: Option<Instant>,
    /// One bit for each start, newest lowest: set if the gate delayed it.
    pub gated: u64,
}

impl Counting {
    /// Where feedback is `expected`, its counters print 0 rather than `n/a`.
    pub fn totals(&self, expected: bool) -> Counters {
        let mut totals = self.counters;
        let zero = expected.then_some(0);
        totals.feedback = totals.feedback.or(zero);
        totals.presented = totals.presented.or(zero);
        totals.discarded = totals.discarded.or(zero);
        totals
    }

    /// A frame that has booked a slot has `skipped` some, or none.
    pub fn start(&mut self, frame: &Frame, skipped: Option<u64>) {
        // One that passed no gate waits in its present.
        let waits = frame.gated || frame.due > Some(frame.started);
        self.gated = self.gated << 1 | u64::from(waits);
        if let Some((due, skipped)) = frame.due.zip(skipped) {
            self.counters.releases += 1;
            self.counters.gate_holds += u64::from(waits);
            self.counters.gate_late += u64::from(frame.started - due > ON_TIME);
            self.counters.skipped += skipped;
        }
    }

    pub fn acquired(&mut self, waited: Span) {
        self.counters.acquires += 1;
        self.counters.slot_waits += u64::from(waited > ON_TIME);
    }

    pub fn commit(&mut self, now: Instant, decision: &Decision) {
        let interval = decision.target.map(|it| it.interval);
        if interval.is_none() {
            self.gated = 0;
        }
        let counters = &mut self.counters;
        counters.commits += 1;
        match decision.pacing.declared {
            PresentMode::Fifo => counters.declared_fifo += 1,
            _ => counters.declared_other += 1,
        }
        if let Some((last, interval)) = self.last_commit.replace(now).zip(interval) {
            let share = (now - last).ratio(interval);
            counters.spacing[SPACING.partition_point(|&end| end <= share)] += 1;
        }
    }

    pub fn ready(&mut self, since_start: Span) {
        let level = self.counters.commit_latency.get_or_insert(since_start);
        *level += (since_start - *level) / 8;
    }

    pub fn fate(&mut self, fate: Fate) {
        let kind = match fate {
            Fate::Unknown => return,
            Fate::Discarded => &mut self.counters.discarded,
            Fate::Shown(_) => &mut self.counters.presented,
        };
        *kind.get_or_insert(0) += 1;
        *self.counters.feedback.get_or_insert(0) += 1;
    }
}
