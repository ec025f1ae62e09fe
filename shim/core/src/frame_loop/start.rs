//! A frame's start: which call it waits in, until when, and the slot that it books.

use super::FrameLoop;
use crate::call::{Call, Outcome, Stage};
use crate::costs::{LOADING, RECENT};
use crate::frame::Frame;
use crate::habits::LAPSE;
use vpace_uapi::client::GatePoint::{self, Acquire, Marker, Present, PresentWait, Swap};
use vpace_uapi::{Instant, Span, client::Prefer};

/// How much work to leave queued for the GPU, so that a late wake-up does not idle it.
const GPU_SLACK: Span = Span::from_us(700);
/// Remakes come in runs, as while a window is resized. So a swapchain this young gets less grace.
const YOUNG: u64 = 24;
/// A game that stands behind held presents offers its next this soon after the last has gone.
const NEXT_OFFER: Span = Span::from_us(2500);

impl FrameLoop {
    /// With nothing to wait for, a frame counts from its image unless the game says better.
    pub(super) fn gate_point(&self) -> GatePoint {
        let game = &self.game;
        match (game.habits).gate_point(&self.abilities, game.costs.limits_itself) {
            Present | PresentWait if self.target().is_none() && !self.minds_gpu() => Acquire,
            point => point,
        }
    }

    /// Whether the GPU's queue is to be kept empty.
    pub(super) fn minds_gpu(&self) -> bool {
        let preferred = (self.game.decision).is_some_and(|it| it.prefer == Prefer::Latency);
        let is_off = self.settings.observe || self.own.plain.is_some() || self.asks.is_led;
        !is_off && (preferred || (self.asks.low_latency && !self.asks.in_driver))
    }

    pub(super) fn acquire_starts_frame(&mut self, now: Instant, call: &mut Call) -> bool {
        call.left_gate = now;
        if let Some(returned) = self.own.returned.take() {
            self.own.asked = Some((now, now - returned));
        }
        // A wait for an image is the gate's or the display's doing, unless neither holds the game.
        if !self.game.groups.is_on_trial {
            self.game.groups.end_pause(now);
        }
        let has_started = self.game.starts.list.iter().any(|it| it.image.is_none());
        !has_started && !matches!(self.gate_point(), Marker | PresentWait)
    }

    pub(super) fn acquired(&mut self, now: Instant, image: u32, starts_frame: bool, call: &Call) {
        let (point, game, plan) = (self.gate_point(), &mut self.game, &mut self.plan);
        self.own.acquired = Some(now);
        plan.image_count = plan.image_count.max(image.saturating_add(1));
        game.groups.begin_pause(now);
        game.habits.acquired(call.present.thread);
        // A game can give an image back unpresented.
        game.starts.list.retain(|it| it.image != Some(image));
        let (in_driver, image) = (now - call.left_gate, Some(image));
        game.counting.acquired(in_driver);
        if starts_frame {
            let frame = self.book(now, Some(Acquire), call);
            self.game.starts.push(Frame { image, ..frame });
        } else if !matches!(point, Marker | PresentWait)
            && let Some(frame) = game.starts.list.iter_mut().find(|it| it.image.is_none())
        {
            // A wait for an image is the display's doing, and would end if frames started later.
            frame.correction = frame.correction.map(|it| it - in_driver);
            frame.image = image;
        }
    }

    /// The end of any other call from which a frame may start. Gives until when it waits.
    pub(super) fn gate(&mut self, now: Instant, call: &mut Call) -> Option<Instant> {
        let starts_frame = match call.stage {
            Stage::LatencySleep => {
                self.game.habits.sleeps = LAPSE;
                self.game.groups.window.sleeps += u32::from(call.slept_until.is_none());
                !self.game.starts.repeats_sleep()
            }
            Stage::PresentWait(id) => self.answer_starts_frame(now, id),
            _ if call.outcome == Outcome::Failed => false,
            _ => matches!(self.gate_point(), Present | Swap) && self.game.starts.list.is_empty(),
        };
        let point = starts_frame.then(|| self.gate_point())?;
        if let Some(release) = self.release(now, call) {
            return (release < call.deadline).then_some(release);
        }
        let frame = self.book(now, Some(point), call);
        if let Stage::PresentWait(id) = call.stage {
            self.own.answered = id;
            frame.gated.then(|| self.game.groups.answered(now));
        }
        self.game.starts.push(frame);
        None
    }

    /// The next frame's, if that is still to come: the schedule's, or later if the GPU is busy.
    pub(super) fn release(&mut self, now: Instant, call: &mut Call) -> Option<Instant> {
        let (cadence, schedule) = (self.decide(now).cadence, &self.game.schedule);
        let cadence =
            cadence.filter(|it| call.slept_until.is_some() || !schedule.is_outlasted(now, it));
        let mut release = cadence.and_then(|cadence| schedule.release(&cadence));
        if let (Stage::PresentWait(_), Some(it)) = (call.stage, cadence) {
            // A game that is ahead of its slots comes back to them a little at each frame.
            let gap = it.step + it.wobble.max(it.step / 8);
            let latest = self.overdue(now).unwrap_or(Instant::NEVER);
            release = release.map(|it| it.min(latest).min(self.game.began + gap));
        }
        let release = release.max(self.minds_gpu().then(|| self.gpu_is_free()));
        let release = release.filter(|&it| it > now);
        call.slept_until = (release.filter(|&it| it < call.deadline)).or(call.slept_until);
        call.left_gate = now;
        release
    }

    /// Each answer to a present wait lets a translator's game begin a frame. But it also takes all its
    /// answers before it remakes its swapchain, and gives no sign of that. So once a frame is overdue
    /// they come at once, and the frames that follow book their slots as they are presented.
    fn answer_starts_frame(&mut self, now: Instant, id: u64) -> bool {
        self.game.habits.waits_for_presents = LAPSE;
        let is_new = id > self.own.answered && !self.own.generated.contains(&id);
        let is_overdue = self.overdue(now).is_some_and(|at| at <= now);
        if is_new && is_overdue && self.gate_point() == PresentWait {
            self.own.answered = id;
            self.game.starts.list.truncate(1);
        }
        is_new && !is_overdue && self.gate_point() == PresentWait
    }

    fn overdue(&self, now: Instant) -> Option<Instant> {
        let (game, step) = (&self.game, self.game.decision?.cadence?.step);
        let before = self.own.frames.list.back()?;
        let began = game.starts.list.first()?.started.max(before.offered);
        let allowed = (game.lead.allowed).max(step / 3 * (game.groups.extra + 1).into());
        let grace = step / 2 * (!before.stood_behind || before.id > YOUNG).into();
        let gone = before.presented.unwrap_or(before.sent.max(now));
        Some((began + allowed + grace).max(gone + (grace / 3).max(NEXT_OFFER.min(step / 6))))
    }

    /// When to start a frame so that its work gets to the GPU as the last ends.
    fn gpu_is_free(&self) -> Instant {
        let (costs, list) = (&self.game.costs, &self.own.frames.list);
        let gpu = costs.quantile(RECENT, 0.5, |it| it.gpu.min(LOADING));
        // Where a present waits for the GPU, the queue before it counts as CPU time. So that is whittled down.
        let blocks = (list.iter()).any(|it| it.presented > Some(it.offered + gpu / 2));
        let cpu = costs.quantile(if blocks { 3 } else { RECENT }, 0.75, |it| it.cpu);
        let mut free = Instant::default();
        for frame in list {
            let expected = frame.awaits_ready.then(|| free.max(frame.offered) + gpu);
            free = frame.ready.or(expected).unwrap_or(free);
        }
        for frame in &self.game.starts.list {
            free = free.max(frame.started + cpu) + gpu;
        }
        free - cpu - if blocks { -gpu / 24 } else { GPU_SLACK }
    }

    /// The only place where a slot is booked.
    pub(super) fn book(&mut self, now: Instant, point: Option<GatePoint>, call: &Call) -> Frame {
        let (target, game) = (self.target(), &mut self.game);
        let mut frame = Frame::default();
        (frame.started, frame.point, frame.gated) = (now, point, call.slept_until.is_some());
        frame.pacing = game.decision.map(|it| it.pacing);
        let cadence = game.decision.and_then(|it| it.cadence);
        let skipped = game.schedule.book(&mut frame, cadence);
        game.counting.start(&frame, skipped);
        game.began = point.map_or(game.began, |_| now);
        if let Some(it) = target {
            (game.overrun).count(now, it.interval, self.plan.image_count, cadence.is_some());
        }
        // A frame that is early, or under a plain limiter, queues. That would count as its cost.
        if self.own.plain.is_none() && frame.due <= Some(now) {
            let overslept = call.slept_until.map(|it| call.left_gate - it);
            frame.correction = overslept.max(Some(Span::ZERO));
        }
        frame
    }
}
