//! What a trial compares vpace with: a limiter that sleeps after each present, on a clock of its own.

use crate::{frame::FrameId, frame_loop::Decision};
use vpace_uapi::controls::PLAIN_PHASES;
use vpace_uapi::{Grid, Instant, Span};

/// No block of a trial is this long, so whoever ran it has been stopped.
pub(crate) const LONGEST: Span = Span::from_secs(15);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plain {
    pub phase: u8,
    pub until: Instant,
    /// The last frame that it slept after, and until when.
    pub last: Option<(FrameId, Instant)>,
}

impl Plain {
    /// Until when to sleep after the present of `frame`. `None` once that has come.
    pub fn sleep(&mut self, now: Instant, decision: &Decision, frame: FrameId) -> Option<Instant> {
        let interval = decision.target?.interval;
        let first = |grid: Grid| {
            let offset = grid.period() * self.phase.into() / PLAIN_PHASES.into();
            grid.shifted(offset).at_or_after(now + interval / 2)
        };
        let due = match self.last {
            Some((last, due)) if last == frame => due,
            Some((_, woke)) => now.max(woke + interval),
            None => decision.vblanks.map_or(now, first),
        };
        self.last = Some((frame, due));
        (now < due).then_some(due)
    }
}
