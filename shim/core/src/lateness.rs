//! Notices frames that keep the cap's rate, but a vblank or more behind their slots: they stand in
//! a queue, or come from a game that cannot start them sooner. Moving the schedule to them ends that.

use crate::frame::{Frame, FrameId};
use vpace_uapi::{Instant, Span};

/// This many late frames in a row will not catch up by themselves.
const STREAK: u32 = 16;
/// Giving up one vblank in this many costs under half a percent of the frames.
const VBLANKS_FOR_ONE_SPARE: i64 = 220;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lateness {
    /// How many frames in a row were late, and how long before its slot the first of them started.
    streak: Option<(u32, Span)>,
    /// Frames up to this one were booked before the schedule last moved.
    pub ignores_until: FrameId,
    spared: Instant,
}

impl Lateness {
    /// Whether to give up a vblank at once, where catching up would take several uneven frames.
    pub fn spares_vblank(&mut self, now: Instant, period: Span) -> bool {
        let spares = now - self.spared > period * VBLANKS_FOR_ONE_SPARE;
        self.spared = if spares { now } else { self.spared };
        spares
    }

    /// Takes whether a frame was shown after its slot, and gives whether to move the schedule on by
    /// a vblank.
    pub fn shown(&mut self, frame: &Frame, late: bool, period: Span) -> bool {
        let before = self.streak.take();
        // One that started when it was due, with nothing in its way, only had too small a budget.
        let hindered = frame.queued
            || frame
                .scanout
                .is_some_and(|scanout| scanout.follows_directly)
            || (frame.start.due).is_some_and(|due| frame.start.at - due > period / 8);
        let counts = late && hindered && frame.id > self.ignores_until;
        let Some(slot) = frame.start.aimed_at.filter(|_| counts) else {
            return false;
        };
        let advance = slot - frame.start.at;
        // A game that falls ever further behind is slower than the cap, and must not wait at all.
        let steady = before.filter(|&(_, first)| first - advance < period / 4);
        let (frames, first) = steady.unwrap_or((0, advance));
        self.streak = (frames + 1 < STREAK).then_some((frames + 1, first));
        self.streak.is_none()
    }
}
