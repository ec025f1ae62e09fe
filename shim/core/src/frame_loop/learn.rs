//! What is learnt from a frame's times as they come in.

use super::FrameLoop;
use crate::frame::FrameId;
use vpace_uapi::{Fate, Instant, Span};

impl FrameLoop {
    /// The driver's present returned.
    pub(super) fn presented(&mut self, now: Instant, committed: bool) -> Option<()> {
        let (decision, game) = (self.game.decision?, &mut self.game);
        if !committed {
            return self.own.frames.list.pop_back().map(drop);
        }
        let frame = self.own.frames.list.back_mut()?;
        frame.presented = Some(now);
        game.counting.commit(now, &decision);
        if frame.awaits_fate {
            game.trust.expect_report(now);
        } else if let Some(vblanks) = decision.vblanks {
            // With no feedback, a frame that had to queue is the only one known to be late.
            game.schedule.shown(frame, frame.queued, vblanks.period());
        }
        self.arrived(self.own.frames.newest)
    }

    /// The GPU had finished the frame by `at`.
    pub fn ready(&mut self, id: FrameId, at: Instant) {
        if let Some(frame) = self.own.frames.get_mut(id).filter(|it| it.awaits_ready) {
            (frame.ready, frame.awaits_ready) = (Some(at), false);
            self.game.counting.ready(at - frame.started);
            self.arrived(id);
        }
    }

    /// [`Fate::Unknown`] where it could not be asked for.
    pub fn fate(&mut self, now: Instant, id: FrameId, fate: Fate) {
        let (own, game) = (&mut self.own, &mut self.game);
        game.trust.has_heard |= fate != Fate::Unknown;
        if fate == Fate::Discarded {
            own.sample_due = now;
        }
        let Some(frame) = own.frames.get_mut(id).filter(|it| it.fate == Fate::Unknown) else {
            return;
        };
        game.counting.fate(fate);
        (frame.fate, frame.awaits_fate) = (fate, false);
        if let Some((vblanks, target)) = game.decision.and_then(|it| it.vblanks.zip(it.target)) {
            let period = vblanks.period();
            game.band.follow(period);
            (game.trust).judge(now, frame, vblanks, target.interval);
            // A compositor with the hold ends its own queue.
            if let (Some(vblank), Some(slot)) = (frame.vblank, frame.aimed_at) {
                let late = vblank - slot > period / 2 && !own.page.hold;
                game.schedule.shown(frame, late, period);
            }
            let frame = *frame;
            (game.band).learn(&frame, own.frames.get(id - 1), own.page.hold);
        }
    }

    /// Call when a frame's present has returned, and when it is ready: the later of the two counts.
    fn arrived(&mut self, id: FrameId) -> Option<()> {
        let (frames, decision) = (&self.own.frames, self.game.decision?);
        let (frame, before) = (frames.get(id)?, frames.get(id - 1));
        self.game.band.learn(frame, before, self.own.page.hold);
        // Where the GPU's work cannot be timed, the rest of the frame still can.
        let ready = (frame.ready).or(frames.are_unfenced().then_some(frame.offered))?;
        let cost = frame.cost(before.and_then(|it| it.ready).unwrap_or_default(), ready)?;
        let (room, game) = (self.hold_room().max(Span::ZERO), &mut self.game);
        game.costs.add(cost);
        if self.own.page.auto_cap {
            game.auto_cap.learn(cost, &game.costs, &self.own.page);
        }
        (frame.ready).and_then(|_| game.lead.follow(&game.costs, &decision, room))
    }
}
