//! The schedule of frame starts. Each frame books one slot.

use vpace_uapi::{Grid, Instant, Span};

/// Where slots fall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cadence {
    /// The mean time between slots.
    step: Span,
    vblanks: Option<Grid>,
    /// `step` is a whole number of vblanks.
    even: bool,
    /// How long before its slot a frame is released.
    advance: Span,
    /// Set if a slot is when to be shown, not when to start: how long a usual frame takes to that.
    aimed: Option<Span>,
    /// Releases keep to the cap's own timeline, not to the vblanks nearest it.
    steady: bool,
}

impl Cadence {
    pub fn clock(interval: Span) -> Self {
        Self {
            step: interval,
            vblanks: None,
            even: false,
            advance: Span::ZERO,
            aimed: None,
            steady: false,
        }
    }

    pub fn vsync(vblanks: Grid, interval: Span, divisor: Option<u32>, stamp_lead: Span) -> Self {
        Self {
            step: divisor.map_or(interval, |n| vblanks.period() * n.into()),
            vblanks: Some(vblanks),
            even: divisor.is_some(),
            advance: stamp_lead,
            aimed: None,
            steady: false,
        }
    }

    /// Makes each slot the time to be shown at, released `advance` before it. A frame can start as
    /// little as `usual` before it, and still be expected to make it.
    pub fn aimed(self, advance: Span, usual: Span) -> Self {
        Self {
            advance,
            aimed: Some(usual.min(advance)),
            ..self
        }
    }

    /// For frames that cannot be held until their vblanks: uneven releases would only add to their
    /// own unevenness.
    pub fn steady(self, steady: bool) -> Self {
        Self { steady, ..self }
    }

    pub fn is_aimed(&self) -> bool {
        self.aimed.is_some()
    }

    pub fn vblanks(&self) -> Option<Grid> {
        self.vblanks
    }

    pub fn step(&self) -> Span {
        self.step
    }

    /// Slots of the one can be stepped from slots of the other.
    fn shares_slots_with(&self, other: &Self) -> bool {
        self.vblanks.is_some() == other.vblanks.is_some()
            && self.is_aimed() == other.is_aimed()
            && (self.step - other.step).abs() < self.step / 50
    }

    /// The first vblank that is not before `time`, give or take what refining the fit moves it by.
    fn not_before(&self, time: Instant) -> Instant {
        (self.vblanks).map_or(time, |grid| grid.at_or_after(time - grid.period() / 8))
    }

    fn slot_at(&self, ideal: Instant) -> Slot {
        match self.vblanks {
            Some(grid) if !self.even => Slot {
                ideal,
                at: grid.nearest(ideal),
            },
            _ => Slot::exactly(self.not_before(ideal)),
        }
    }

    fn slot_after(&self, slot: Slot, steps: i64) -> Slot {
        let next = self.slot_at(slot.ideal + self.step * steps);
        // A push of the phase must not put two releases in one vblank.
        let period = self.vblanks.map_or(Span::ZERO, Grid::period);
        Slot {
            at: next.at.max(self.not_before(slot.at + period)),
            ..next
        }
    }

    fn release(&self, slot: Slot) -> Instant {
        (if self.steady { slot.ideal } else { slot.at }) - self.advance
    }

    /// The last slot, from `first` on, that has opened by `now`, and how many it passes over.
    /// A budget that grows passes over none.
    fn last_opened(&self, first: Slot, now: Instant) -> (Slot, u64) {
        let opens = |slot: Slot| slot.at - self.aimed.unwrap_or(self.advance);
        let behind = (now - opens(first)).as_ns() / self.step.as_ns();
        // Rounding to vblanks moves a slot by less than a step either way.
        ((behind - 1).max(1)..=behind + 1)
            .rev()
            .map(|steps| (self.slot_after(first, steps), steps as u64))
            .find(|&(slot, _)| opens(slot) <= now)
            .unwrap_or((first, 0))
    }
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    /// Its point on the cap's own timeline.
    ideal: Instant,
    /// The vblank that stands for that point.
    at: Instant,
}

impl Slot {
    fn exactly(at: Instant) -> Self {
        Self { ideal: at, at }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Booking {
    pub release: Instant,
    pub aimed_at: Option<Instant>,
    /// Slots passed over because the frame came late.
    pub skipped: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Gate {
    /// Kept while the gate is off too, so that the cap binds from the first frame after it is set.
    started: Option<Instant>,
    booked: Option<(Cadence, Slot)>,
}

impl Gate {
    /// When the next frame may start; `None` before the first.
    pub fn next_release(&self, cadence: &Cadence) -> Option<Instant> {
        self.next_slot(cadence).map(|slot| cadence.release(slot))
    }

    /// Whether the last frame has taken a whole step by itself. Such a game is no faster than the cap,
    /// so it need not sit out the longer gaps between uneven slots.
    pub fn is_outlasted(&self, now: Instant, cadence: &Cadence) -> bool {
        (self.started).is_some_and(|started| now - started >= cadence.step)
    }

    fn next_slot(&self, cadence: &Cadence) -> Option<Slot> {
        match self.booked {
            Some((was, slot)) if was.shares_slots_with(cadence) => {
                Some(cadence.slot_after(slot, 1))
            }
            _ => {
                let earliest = self.started? + cadence.step + cadence.advance;
                Some(Slot::exactly(cadence.not_before(earliest)))
            }
        }
    }

    /// Moves every later slot by a whole number of vblanks.
    pub fn postpone(&mut self, by: Span) {
        if let Some((_, slot)) = &mut self.booked {
            (slot.ideal, slot.at) = (slot.ideal + by, slot.at + by);
        }
    }

    /// A frame starts with the gate off.
    pub fn pass(&mut self, now: Instant) {
        self.started = Some(now);
        self.booked = None;
    }

    pub fn book(&mut self, now: Instant, cadence: &Cadence) -> Booking {
        let unchanged = (self.booked).is_some_and(|(was, _)| was.shares_slots_with(cadence));
        let (slot, skipped) = match self.next_slot(cadence) {
            Some(next) if unchanged => cadence.last_opened(next, now),
            Some(next) if now - cadence.release(next) < cadence.step / 8 => (next, 0),
            // Nobody was late for slots that a new cap puts in the past: the schedule starts here.
            _ => (Slot::exactly(cadence.not_before(now + cadence.advance)), 0),
        };
        self.started = Some(now);
        self.booked = Some((*cadence, slot));
        Booking {
            release: cadence.release(slot).min(now),
            aimed_at: cadence.aimed.map(|_| slot.at),
            skipped,
        }
    }
}
