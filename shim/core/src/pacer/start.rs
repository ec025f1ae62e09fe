//! A frame's start: which call it waits in, until when, and the slot that it books.

use super::{Admission, Pacer};
use crate::call::{Call, Stage};
use crate::frame::Start;
use vpace_uapi::client::GatePoint;
use vpace_uapi::{Instant, Record, Span};

/// An engine's game thread runs at most this many frames ahead of its presents.
const MOST_SLEEPS_AHEAD: usize = 3;
/// This many overlapping starts in a row show that one has no frame; so do two that waited out a hitch.
const SURPLUS_AFTER: u32 = 6;
/// A start that has no frame after this long most likely never will.
const LONGEST_HITCH: Span = Span::from_ms(150);
/// How soon a call looks again, when an earlier frame must go first.
const GIVE_WAY: Span = Span::from_us(500);

impl Pacer {
    pub fn acquire_starts_frame(&mut self, now: Instant) -> bool {
        self.habits.rhythm.asks_for_image(now);
        self.groups.asks_for_image(now);
        !self.starts_on_another_thread() && self.starts.without_image().is_none()
    }

    pub fn return_starts_frame(&mut self) -> Option<GatePoint> {
        Some(self.gate_point())
            .filter(|point| matches!(point, GatePoint::Present | GatePoint::Swap))
            .filter(|_| self.starts.all().is_empty())
    }

    pub fn present_returns(&mut self, now: Instant) {
        self.habits.rhythm.present_returns(now);
        self.groups.present_returns(now);
    }

    /// A sleep that repeats one for the same frame starts none.
    pub fn sleep_starts_frame(&mut self) -> bool {
        self.habits.slept();
        let ahead = self.starts.all();
        let unmarked = |start: &Start| start.point == GatePoint::Marker && start.input.is_none();
        let repeats = ahead.len() >= MOST_SLEEPS_AHEAD
            || (self.marks_input && ahead.last().is_some_and(unmarked));
        if repeats {
            // A start that was dropped as surplus would be booked again, at the cost of a slot.
            self.overlaps = 0;
        }
        !repeats
    }

    pub fn mark_input(&mut self, now: Instant, present_id: u64) {
        self.marks_input = true;
        self.starts.mark_input(now, present_id);
    }

    pub(super) fn starts_on_another_thread(&self) -> bool {
        matches!(
            self.gate_point(),
            GatePoint::Marker | GatePoint::PresentWait
        )
    }

    pub fn admit(&mut self, now: Instant, page: &Record, call: &mut Call) -> Admission {
        let (decision, aiming) = self.decide(now, page);
        let cadence = (decision.cadence)
            .filter(|cadence| call.wait.slept() || !self.gate.is_outlasted(now, cadence));
        let mut release = cadence.and_then(|cadence| self.gate.next_release(&cadence));
        let in_present = matches!(call.stage, Stage::Present(_));
        if self.unbooked && !in_present && call.stage != Stage::LatencySleep {
            release = release.map(|release| release.max(now) + GIVE_WAY);
        }
        if let Stage::PresentWait { .. } = call.stage {
            if self.has_frame_under_way(aiming) {
                release = release.max(Some(now + GIVE_WAY));
            }
            release = release.min(self.answer_deadline().or(release));
        }
        if self.empties_gpu_queue() && !self.unbooked {
            let presented = self.frames.newest_first().rev();
            release = release.max(Some(
                self.gpu_queue.next_start(presented, self.starts.all()),
            ));
        }
        match release.filter(|&release| release > now) {
            Some(release) if release >= call.deadline => Admission::AfterDeadline,
            Some(release) => {
                call.wait.until = Some(release);
                Admission::At(release)
            }
            None => {
                call.wait.ended = now;
                Admission::Now
            }
        }
    }

    /// A frame leaves the gate.
    pub fn start(&mut self, now: Instant, point: GatePoint, call: &Call) {
        match call.stage {
            Stage::PresentWait { id } => self.answers.given(now, id),
            Stage::LatencySleep => self.groups.slept(),
            _ => {}
        }
        if point == GatePoint::PresentWait && call.wait.slept() {
            self.groups.answered(now);
        }
        // Where only their order ties starts to presents, one start too many would for ever add an
        // interval to every cost. One too few mends itself at the backstop.
        let unpresented =
            (self.starts.all().first()).filter(|it| call.wait.slept() && !self.starts.is_tied(it));
        self.overlaps = match unpresented {
            Some(start) if now - start.at >= LONGEST_HITCH => self.overlaps + SURPLUS_AFTER / 2,
            Some(_) => self.overlaps + 1,
            None => 0,
        };
        if self.overlaps >= SURPLUS_AFTER {
            self.overlaps = 0;
            self.starts.take_oldest();
        }
        let start = self.book(now, point, call);
        self.starts.push(start);
    }

    pub fn acquired(&mut self, now: Instant, image: u32, books: bool, call: &Call) {
        self.acquired = Some(now);
        self.groups.got_image(now);
        self.images = self.images.max(image.saturating_add(1));
        self.counting.counters.acquires += 1;
        self.habits.acquired(call.present.thread);
        self.starts.forget_image(image);
        let in_driver = now - call.wait.ended;
        if books {
            let start = self.book(now, GatePoint::Acquire, call);
            let image = Some(image);
            self.starts.push(Start { image, ..start });
        } else if !self.starts_on_another_thread()
            && let Some(start) = self.starts.without_image()
        {
            // A wait for an image is the display's doing, and would end if frames started later.
            start.correction = start.correction.map(|correction| correction - in_driver);
            start.image = Some(image);
            self.counting.waited_for_image(in_driver);
        }
    }

    /// Moves the schedule on by a vblank if a heavier scene has just begun, and `slot` is too soon.
    fn within_reach(&mut self, now: Instant, slot: Instant) -> Instant {
        let aiming = self
            .decision
            .and_then(|decision| self.aim.take(now, &decision));
        if let Some(aiming) = aiming
            && let Some((first, vblanks)) = aiming.after_spike(now).zip(aiming.cadence.vblanks())
            && first - slot > vblanks.period() / 2
            && aiming.cadence.step() >= vblanks.period() * 2
            && self.lateness.spares_vblank(now, vblanks.period())
        {
            self.gate.postpone(vblanks.period());
            return slot + vblanks.period();
        }
        slot
    }

    /// The only place where a slot is booked.
    pub(super) fn book(&mut self, now: Instant, point: GatePoint, call: &Call) -> Start {
        let mut start = Start::ungated(now);
        let overslept = (call.wait.until).map_or(Span::ZERO, |until| call.wait.ended - until);
        // Under a plain limiter a frame queues, which would count as its cost.
        let correction = self.plain.is_none().then_some(overslept.max(Span::ZERO));
        (start.point, start.correction) = (point, correction);
        if let Some(decision) = self.decision {
            (start.cap, start.gate) = (decision.pacing.cap, decision.pacing.gate);
        }
        let cadence = self.decision.and_then(|decision| decision.cadence);
        let booking = cadence.map(|cadence| self.gate.book(now, &cadence));
        self.counting.start(now, booking.as_ref(), call.wait);
        self.habits.rhythm.started(call.wait.slept());
        if let Some(booking) = booking {
            self.decider.overrun.count_gated_start(now);
            start.due = Some(booking.release);
            start.aimed_at = booking.aimed_at.map(|slot| self.within_reach(now, slot));
        } else {
            self.gate.pass(now);
            if let Some(interval) = self.interval() {
                self.decider.overrun.count_start(now, interval, self.images);
            }
        }
        start
    }
}
