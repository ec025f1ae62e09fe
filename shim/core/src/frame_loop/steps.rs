//! The order of the steps in each of a game's calls.

use super::FrameLoop;
use crate::auto_cap::cap_allowing;
use crate::call::{Call, Outcome, Stage, Step};
use vpace_uapi::{Instant, Record, Span};

/// A long wait rereads the page this often, so that with a late wake-up a new cap still ends it
/// within 50 ms. One that is only an eighth longer is taken whole.
const REREAD: Span = Span::from_ms(40);

impl FrameLoop {
    /// What the shim is to do next for `call`.
    pub fn step(&mut self, now: Instant, page: &Record, call: &mut Call) -> Step {
        self.own.page = *page;
        if page.cap.map_or(self.settings.auto_cap, |_| page.auto_cap) {
            let cap = Some(cap_allowing(self.game.auto_cap.need, page));
            (self.own.page.cap, self.own.page.auto_cap) = (cap, true);
        }
        loop {
            let step;
            (call.stage, step) = self.advance(now, call);
            if let Some(step) = step {
                return step;
            }
        }
    }

    fn advance(&mut self, now: Instant, call: &mut Call) -> (Stage, Option<Step>) {
        let sleep = |until: Instant| match until > now + REREAD + REREAD / 8 {
            true => Some(Step::WaitUntil(now + REREAD)),
            false => Some(Step::WaitUntil(until)),
        };
        let (stage, done) = (call.stage, (Stage::Done, None));
        let wait = |until| (stage, sleep(until));
        match stage {
            Stage::Acquire => match self.acquire_starts_frame(now, call) {
                true => (Stage::AcquireAtGate, self.collect()),
                false => (Stage::Acquiring(false), Some(Step::Acquire)),
            },
            Stage::AcquireAtGate => match self.release(now, call) {
                Some(release) if release < call.deadline => wait(release),
                // A call that cannot wait that long leaves the wait to the frame's present.
                later => (Stage::Acquiring(later.is_none()), Some(Step::Acquire)),
            },
            Stage::Acquiring(starts_frame) => {
                if let Outcome::Image(image) = call.outcome {
                    self.acquired(now, image, starts_frame, call);
                }
                done
            }
            Stage::Present => match self.generated_image(now, call) {
                Some(order) => (Stage::Returning, Some(Step::Present(order))),
                None => (Stage::Collected, self.collect()),
            },
            Stage::Collected => {
                let (order, timed) = self.presenting(now, call);
                let fence = timed.then_some(Step::AskForFence(order.frame));
                (Stage::Held(order), fence)
            }
            Stage::Held(order) => {
                let until = self.hold(now).filter(|&until| until > now);
                if let Some(frame) = self.own.frames.list.back_mut() {
                    frame.sent = until.unwrap_or(now);
                }
                until.map_or((Stage::Presenting, Some(Step::Present(order))), wait)
            }
            Stage::Presenting => {
                self.presented(now, call.outcome != Outcome::Failed);
                (Stage::Presented, self.collect())
            }
            Stage::Presented => (Stage::Reported, Some(Step::Report)),
            Stage::Reported => match self.plain_sleep(now).or_else(|| self.gate(now, call)) {
                Some(until) => (Stage::Woken, sleep(until)),
                None => (Stage::Returning, None),
            },
            // The GPU may have finished the last frame meanwhile, which says what the next will cost.
            Stage::Woken => (Stage::Reported, self.collect()),
            Stage::Returning => {
                self.own.returned = Some(now);
                self.game.groups.begin_pause(now);
                done
            }
            Stage::PresentWait(_) | Stage::LatencySleep => self.gate(now, call).map_or(done, wait),
            Stage::Done => (Stage::Done, Some(Step::Return)),
        }
    }

    fn collect(&self) -> Option<Step> {
        let mut frames = self.own.frames.list.iter();
        (frames.any(|it| it.awaits_ready || it.awaits_fate)).then_some(Step::Collect)
    }

    /// Until when a trial's plain limiter sleeps, after the present.
    fn plain_sleep(&mut self, now: Instant) -> Option<Instant> {
        let plain = self.own.plain.as_mut().filter(|_| !self.asks.is_led)?;
        plain.sleep(now, &self.game.decision?, self.own.frames.newest)
    }
}
