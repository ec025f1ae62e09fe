//! What a trial compares vpace with: a limiter that sleeps after each present, on a clock of its own.

use vpace_uapi::controls::PLAIN_PHASES;
use vpace_uapi::{Grid, Instant, Span};

/// No block of a trial is this long, so whoever ran it has been stopped.
const LONGEST: Span = Span::from_secs(15);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plain {
    pub phase: u8,
    since: Instant,
    /// When the sleep in progress ends, and when the last one did.
    due: Option<Instant>,
    woke: Option<Instant>,
}

impl Plain {
    pub fn new(since: Instant, phase: u8) -> Self {
        let (due, woke) = (None, None);
        Self {
            phase,
            since,
            due,
            woke,
        }
    }

    pub fn is_over(&self, now: Instant) -> bool {
        now - self.since > LONGEST
    }

    /// Until when to sleep after a present. `None` once that has come.
    pub fn sleep(
        &mut self,
        now: Instant,
        interval: Span,
        vblanks: Option<Grid>,
    ) -> Option<Instant> {
        let first = |grid: Grid| {
            let offset = grid.period() * self.phase.into() / PLAIN_PHASES.into();
            grid.shifted(offset).at_or_after(now + interval / 2)
        };
        let next = (self.woke.map(|last| last + interval)).or(vblanks.map(first));
        let due = *self.due.get_or_insert(next.unwrap_or(now).max(now));
        if now < due {
            return Some(due);
        }
        self.woke = self.due.take();
        None
    }
}
