//! How long a present is held, so that it does not pass the cap, show early, or replace the last.

use super::FrameLoop;
use vpace_uapi::client::GatePoint::{Acquire, Marker, PresentWait};
use vpace_uapi::{Fate, Instant, Span};

impl FrameLoop {
    pub(super) fn hold(&mut self, now: Instant) -> Option<Instant> {
        let (due, cadence) = (self.own.frames.list.back()?.due?, self.decide(now).cadence?);
        let (frame, step) = (self.own.frames.list.back()?, cadence.step);
        let due = due.min(frame.offered + step * 2);
        // A game that is no faster than the cap has no time to spare, on the thread that starts frames.
        let has_time = |work| work < step || matches!(self.gate_point(), Marker | PresentWait);
        let aimed = cadence.aim.zip(frame.aimed_at);
        let Some(((lead, edges), slot)) = aimed.filter(|_| has_time(frame.offered - frame.started))
        else {
            return Some(due);
        };
        let (early, late) = (edges.early, edges.late);
        let next = self.game.starts.list.first().and_then(|next| next.due);
        let next = next.or(self.game.schedule.release(&cadence))?;
        let too_soon = (cadence.vblanks).map_or(slot, |it| slot - early.max(it.period() + late));
        let mut until = too_soon.min(next + self.hold_room());
        let longest = frame.offered.max(due) + step.min(self.target()?.interval);
        let heard = self.abilities.feedback && self.game.trust.is_heard(now);
        // With a free vblank between slots, a queue only turns one uneven frame into three.
        if let Some(vblanks) = cadence.vblanks.filter(|it| step < it.period() * 2)
            && let Some(before) = self.own.frames.get(frame.id - 1)
            && (before.fate == Fate::Unknown && !frame.waits_for_vblank && !self.own.page.hold)
            && (heard || self.settings.under_gamescope)
            && has_time(lead.usual)
        {
            let expected = before.presented.max(Some(before.started + lead.usual));
            let latched = vblanks.at_or_after(before.arrived().or(expected)? + early) - late;
            self.own.frames.list.back_mut()?.queued |= latched > now.max(until);
            until = until.max(latched);
        }
        Some(until.clamp(due, longest))
    }

    /// How long after the next frame's release a present can be held without delaying that frame.
    pub(super) fn hold_room(&self) -> Span {
        match self.gate_point() {
            PresentWait => self.game.costs.quantile(8, 0.0, |it| it.cpu),
            Acquire => -self.game.costs.quantile(2, 1.0, |it| it.pause),
            _ => Span::ZERO,
        }
    }
}
