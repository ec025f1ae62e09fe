//! When to answer a translator's present wait. Each answer lets its game begin one frame.
//!
//! A translator also takes all its answers before it remakes its swapchain, and gives no sign of that.
//! So once a frame is overdue they are *free*: they come at once, and book no slot. The frames that
//! the game then has in hand take their slots at the backstop.

use super::Pacer;
use crate::aim::Aiming;
use vpace_uapi::Instant;
use vpace_uapi::client::GatePoint;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Answers {
    /// The highest id that has had its answer.
    highest: u64,
    /// When the game last had an answer, or ended a frame that had its slot.
    last: Option<Instant>,
    /// Free answers since the last present.
    free: u32,
    /// Frames that are on their way with no slot.
    in_hand: u32,
    /// The ids of the latest generated images, newest first. Their answers start no frame.
    generated: [u64; 8],
}

impl Answers {
    pub fn given(&mut self, now: Instant, id: u64) {
        (self.highest, self.last) = (id, Some(now));
    }

    pub fn pass_over(&mut self, id: Option<u64>) {
        self.generated.rotate_right(1);
        self.generated[0] = id.unwrap_or(0);
    }

    pub fn presenting(&mut self, now: Instant, unbooked: bool) {
        let coming = match (self.in_hand, core::mem::take(&mut self.free)) {
            (coming, 0) | (0, coming) => coming,
            // One that was counted on never came, and no new swapchain explains that.
            _ => 0,
        };
        self.in_hand = coming.saturating_sub(unbooked.into());
        if !unbooked {
            self.last = self.last.map(|_| now);
        }
    }

    /// Ids belong to their swapchain.
    pub fn for_successor(self) -> Self {
        Self {
            in_hand: self.in_hand.saturating_add(self.free),
            last: self.last,
            ..Self::default()
        }
    }
}

impl Pacer {
    pub fn present_wait_starts_frame(&mut self, now: Instant, id: u64) -> bool {
        self.habits.waited_for_present();
        let starts_none = id <= self.answers.highest || self.answers.generated.contains(&id);
        if starts_none || self.gate_point() != GatePoint::PresentWait {
            return false;
        }
        let overdue = self.answer_deadline().is_some_and(|at| at <= now);
        if overdue {
            self.answers.given(now, id);
            self.answers.free = self.answers.free.saturating_add(1);
        }
        !overdue
    }

    /// Whether an answer would book a slot that an earlier frame needs. A game that is no faster than
    /// the cap must not wait for its last frame.
    pub(super) fn has_frame_under_way(&self, aiming: Option<Aiming>) -> bool {
        let coming = self.answers.in_hand > 0;
        aiming.map_or(coming, |aiming| {
            aiming.has_time_to_spare() && (coming || !self.starts.all().is_empty())
        })
    }

    /// From when answers are free: before a frame has waited an interval longer than it would alone.
    pub(super) fn answer_deadline(&self) -> Option<Instant> {
        let step = self.decision?.cadence?.step();
        let margin = step / 8;
        // Neither a heavy frame that recurs is overdue, nor one of a game that is still to be timed.
        let allowed = self.aim.allowance().unwrap_or(step * 2);
        let longest = (self.gpu_queue.usual_cpu() + step - margin).max(allowed + margin);
        let before = self.frames.newest_first().next();
        if let Some(oldest) = self.starts.all().first() {
            return Some(before.map_or(oldest.at, |it| it.offered.max(oldest.at)) + longest);
        }
        let before = before?;
        let overdue =
            (before.presented.filter(|_| self.answers.in_hand > 0)).map(|it| it + longest);
        // A game that is several frames ahead gives them back one at a time.
        let is_ahead = before.start.point != GatePoint::PresentWait;
        let one_back =
            (self.answers.last.filter(|_| is_ahead)).map(|last| last + step * 2 + margin);
        overdue.into_iter().chain(one_back).min()
    }
}
