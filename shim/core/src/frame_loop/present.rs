//! A frame's present: what the driver is told, and the start that it belongs to.

use super::FrameLoop;
use crate::call::{Call, Order, WaitRule};
use crate::rule::waits_for_vblank;
use vpace_uapi::client::{Engine, GatePoint};
use vpace_uapi::{Instant, Span};

/// One shown time this often gives the daemon a grid, and at least one in so many vblanks: a young
/// fit cannot count those in a gap twice as long.
const SAMPLE_EVERY: (Span, i64) = (Span::from_ms(200), 12);

impl FrameLoop {
    /// The order for an image that a generator above has added, which goes down as the last frame did.
    pub(super) fn generated_image(&mut self, now: Instant, call: &Call) -> Option<Order> {
        let (own, game, present) = (&mut self.own, &mut self.game, &call.present);
        let is_extra = game.groups.is_extra(now, own.page.generation.multiplier());
        let (mut order, _) = (own.order).filter(|_| is_extra && !self.settings.observe)?;
        game.habits.gave_up_image();
        // The frame that got this image now awaits another.
        for frame in &mut game.starts.list {
            frame.image.take_if(|image| *image == present.image);
        }
        own.generated.rotate_right(1);
        (own.generated[0], order.feedback) = (present.id.unwrap_or(0), false);
        if let WaitRule::Backstop(_) = order.wait {
            // The display's answer would hide that it came back to back.
            order.wait = WaitRule::AtCommit;
        }
        Some(order)
    }

    /// Gives the order for the driver, and whether the frame is to be timed.
    pub(super) fn presenting(&mut self, now: Instant, call: &Call) -> (Order, bool) {
        let present = &call.present;
        self.requested = present.requested.unwrap_or(self.requested);
        self.own.pinned = present.pinned;
        let decision = self.decide(now);
        let (mode, plan) = (decision.pacing.declared, &mut self.plan);
        // A pin hides the swapchain's own mode; it does not change it.
        if present.pinned.is_none() {
            (plan.mode, plan.source) = (mode, decision.pacing.source);
        }
        self.game.habits.presenting(present.thread);
        // An answer of the shim's must not end a frame that the GPU has not drawn. DXVK waits for its
        // GPU as well, and vkd3d-proton's present wait may be the shim's own offer.
        let engine = self.abilities.engine;
        let answers = decision.wait != WaitRule::PassThrough;
        let may_outrun_gpu = engine == Engine::Vkd3d || (engine != Engine::Dxvk && answers);
        let settings = &self.settings;
        let timed = decision.target.is_some()
            || (settings.measure || settings.observe || self.asks.logged)
            || (self.game.habits.sleeps > 0 || self.minds_gpu())
            || (present.id.is_some() && may_outrun_gpu);
        // A frame that has passed no gate books its slot here, so that the cap binds all the same.
        let start = self.game.starts.take(present.image, present.id);
        let mut frame = start.unwrap_or_else(|| self.book(now, None, call));
        let (own, game) = (&mut self.own, &mut self.game);
        let before = own.frames.list.back().copied().unwrap_or_default();
        let (last, since) = (before.offered, now - before.presented.unwrap_or_default());
        frame.stood_behind = frame.due > Some(now) && since < (before.sent - last) / 16;
        if frame.point.is_none() {
            frame.started = own.acquired.unwrap_or(now);
            let lately = now - decision.target.map_or(Span::ZERO, |it| it.interval / 4);
            game.began = if frame.stood_behind { last } else { lately };
        } else if frame.point == Some(GatePoint::PresentWait) {
            // However early its answer, a translator's game was busy until it had presented the last.
            frame.started = frame.started.max(last);
        }
        (frame.offered, frame.sent) = (now, now);
        frame.asked = own.asked.take().unwrap_or((now, Span::ZERO));
        (frame.waits_for_vblank, frame.awaits_ready) = (waits_for_vblank(mode), timed);
        frame.awaits_fate = self.abilities.feedback && (timed || now >= own.sample_due);
        if frame.awaits_fate {
            let period = own.page.period().unwrap_or(SAMPLE_EVERY.0);
            own.sample_due = now + SAMPLE_EVERY.0.min(period * SAMPLE_EVERY.1);
        }
        let order = Order {
            frame: own.frames.push(frame),
            mode,
            wait: decision.wait,
            aimed: decision.cadence.is_some_and(|it| it.aim.is_some()),
            feedback: frame.awaits_fate,
        };
        own.order = Some((order, decision.pacing));
        (order, timed)
    }
}
