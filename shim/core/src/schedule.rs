//! When a frame starts. Each frame books one slot, the vblank that it is to be shown at.
//!
//! ```text
//! slot    = max(last slot + step, the vblank that the frame would get if it did not wait)
//! release = slot - early edge - lead
//! ```
//!
//! A queue that frames keep standing in moves the last slot on by a vblank. Unaimed, a frame is
//! released a stamp lead before its slot, or on the cap's own clock where there is no grid.

use crate::{band::Edges, frame::Frame, lead::Lead};
use vpace_uapi::{Grid, Instant, Span, client::GatePoint::PresentWait};

/// A queue that this many frames in a row have stood in will not drain by itself.
const LATE_STREAK: u32 = 16;

/// Where slots fall.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cadence {
    /// The mean time between slots, and how far any one can be from that.
    pub step: Span,
    pub wobble: Span,
    pub vblanks: Option<Grid>,
    /// How long before its slot a frame is released.
    pub advance: Span,
    /// The edges are zero under variable refresh, where a frame is shown when it arrives.
    pub aim: Option<(Lead, Edges)>,
}

/// Its point on the cap's own timeline, and the vblank that stands for that point.
#[derive(Clone, Copy, Debug)]
struct Slot(Instant, Instant);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Schedule {
    /// Kept while the gate is off too, so that a cap binds from the first frame after it is set.
    started: Option<Instant>,
    /// The last booking, and when its frame could go on.
    last: Option<(Cadence, Slot, Instant)>,
    late_in_a_row: u32,
}

impl Schedule {
    /// When the next frame may start; `None` before the first.
    pub fn release(&self, cadence: &Cadence) -> Option<Instant> {
        Some(cadence.release(self.next_slot(self.started?, cadence).0))
    }

    /// Also gives how much of the schedule that passes over.
    fn next_slot(&self, now: Instant, cadence: &Cadence) -> (Slot, Span) {
        let Some((last, began)) = self.last_in(cadence) else {
            // Nobody was late for slots that a new cap puts in the past.
            let start = |last: Instant| (last + cadence.step).max(now - cadence.step / 16);
            let first = cadence.not_before(self.started.map_or(now, start) + cadence.advance);
            return (Slot(first, first), Span::ZERO);
        };
        let Slot(ideal, at) = cadence.slot_after(last);
        let start = now.max(began + cadence.step - cadence.wobble);
        let spare = |(lead, band): (Lead, Edges)| lead.allowed - lead.likely + band.width() / 3;
        let reach = cadence.advance - cadence.aim.map_or(Span::ZERO, spare).max(Span::ZERO);
        let is_aimed_evenly = |_: &Grid| cadence.aim.is_some() && cadence.wobble == Span::ZERO;
        let grain = (cadence.vblanks.filter(is_aimed_evenly)).map_or(cadence.step, Grid::period);
        // Rounded down, so that a game that is slower than the cap never waits.
        let passed = grain * ((start + reach - at).as_ns() / grain.as_ns()).max(0);
        (Slot(ideal + passed, at + passed), passed)
    }

    /// For a frame that has just started. Gives how many slots it came too late for.
    pub fn book(&mut self, frame: &mut Frame, cadence: Option<Cadence>) -> Option<u64> {
        let now = frame.started;
        let waits = cadence.is_some_and(|it| frame.gated || !self.is_outlasted(now, &it));
        // These can begin before their release, and then wait for it in their present.
        let is_early = waits && matches!(frame.point, None | Some(PresentWait));
        let booking = cadence.map(|cadence| (cadence, self.next_slot(now, &cadence)));
        (self.started, self.last) = (Some(now), None);
        let (cadence, (slot, passed)) = booking?;
        let release = cadence.release(slot);
        let due = if is_early { release } else { release.min(now) };
        (frame.due, frame.aimed_at) = (Some(due), cadence.aim.map(|_| slot.1));
        self.last = Some((cadence, slot, due.max(now)));
        self.late_in_a_row *= u32::from(passed == Span::ZERO);
        Some((passed.as_ns() / cadence.step.as_ns()) as u64)
    }

    pub fn shown(&mut self, frame: &Frame, late: bool, period: Span) {
        // One with nothing in its way only had too short a lead.
        let hindered = late && (frame.queued || frame.follows_directly);
        self.late_in_a_row = if hindered { self.late_in_a_row + 1 } else { 0 };
        if let (LATE_STREAK, Some((_, slot, _))) = (self.late_in_a_row, &mut self.last) {
            (*slot, self.late_in_a_row) = (Slot(slot.0 + period, slot.1 + period), 0);
        }
    }

    /// Whether the last frame has taken a whole step by itself. Such a game is no faster than the cap,
    /// so it need not sit out the longer gaps between uneven slots.
    pub fn is_outlasted(&self, now: Instant, cadence: &Cadence) -> bool {
        (self.last_in(cadence)).is_some_and(|(_, began)| now - began >= cadence.step)
    }

    fn last_in(&self, cadence: &Cadence) -> Option<(Slot, Instant)> {
        let (was, slot, began) = self.last?;
        let kind = |it: &Cadence| (it.vblanks.is_some(), it.aim.is_some());
        let is_alike =
            kind(&was) == kind(cadence) && (was.step - cadence.step).abs() < was.step / 50;
        is_alike.then_some((slot, began))
    }
}

impl Cadence {
    /// For frames that cannot be held until their vblanks, uneven releases would only add unevenness.
    fn release(&self, Slot(ideal, at): Slot) -> Instant {
        let is_holdable = self.aim.is_none_or(|(lead, _)| lead.is_holdable);
        (if is_holdable { at } else { ideal }) - self.advance
    }

    /// The first vblank that is not before `time`, give or take what refining the fit moves it by.
    fn not_before(&self, time: Instant) -> Instant {
        (self.vblanks).map_or(time, |grid| grid.at_or_after(time - grid.period() / 8))
    }

    fn slot_after(&self, Slot(ideal, at): Slot) -> Slot {
        let next = ideal + self.step;
        let Some(grid) = self.vblanks.filter(|_| self.wobble > Span::ZERO) else {
            return Slot(self.not_before(next), self.not_before(next));
        };
        // A push of the phase must not put two releases in one vblank.
        let first_free = self.not_before(at + grid.period());
        Slot(next, grid.nearest(next).max(first_free))
    }
}
