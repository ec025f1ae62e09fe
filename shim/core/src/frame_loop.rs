//! The order of the steps in each of a game's calls.

use crate::batch::{Batch, Inputs};
use crate::call::{Acquiring, Call, Order, Outcome, Presenting, Stage, Step};
use crate::frame::{Finished, FrameId};
use crate::pacer::{Admission, Pacer};
use crate::plain::Plain;
use crate::plan::{Abilities, Plan};
use crate::settings::Settings;
use vpace_uapi::census::Census;
use vpace_uapi::client::{Details, GatePoint};
use vpace_uapi::{Cap, Fate, Instant, PresentMode, Record, Span};

/// A long wait rereads the page this often, so that with a late wake-up a new cap still ends it
/// within 50 ms.
const REREAD: Span = Span::from_ms(40);
/// A wait this little longer is taken whole: the reread could overshoot its end.
const REREAD_SLACK: Span = Span::from_ms(5);

/// One swapchain's frames. It begins with all that an uncapped frame touches.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct FrameLoop {
    batch: Batch,
    pacer: Pacer,
}

impl FrameLoop {
    pub fn new(
        settings: &Settings,
        requested: PresentMode,
        plan: Plan,
        abilities: Abilities,
    ) -> Self {
        Self {
            batch: Batch::default(),
            pacer: Pacer::new(settings, requested, plan, abilities),
        }
    }

    /// Carries on from the swapchain that this one replaces. Ignored once a frame has started.
    pub fn inherit(&mut self, earlier: &Self) {
        self.pacer.inherit(&earlier.pacer);
    }

    /// What the shim is to do next for `call`.
    #[inline]
    pub fn step(&mut self, now: Instant, page: &Record, call: &mut Call) -> Step {
        (self.unpaced_step(now, page, call)).unwrap_or_else(|| self.paced_step(now, page, call))
    }

    /// The steps that need no decision, since the last one was to do nothing.
    #[inline]
    fn unpaced_step(&mut self, now: Instant, page: &Record, call: &mut Call) -> Option<Step> {
        let batch = &mut self.batch;
        let (stage, step) = match call.stage {
            Stage::Acquire(Acquiring::Entered) if batch.unpaced.is_some() => {
                (Stage::Acquire(Acquiring::InDriverUnpaced), Step::Acquire)
            }
            // A second image is the pacer's to keep track of.
            Stage::Acquire(Acquiring::InDriverUnpaced) if batch.acquired.is_none() => {
                batch.acquired = (call.outcome != Outcome::Failed).then_some(now);
                (Stage::Done, Step::Return)
            }
            Stage::Present(Presenting::Entered) => {
                let order = batch.order(now, Inputs::new(page, &call.present))?;
                (
                    Stage::Present(Presenting::InDriverUnpaced),
                    Step::Present(order),
                )
            }
            Stage::Present(Presenting::InDriverUnpaced) => {
                let frame = (batch.acquired.take(), now);
                // `order` saw to it that there is room.
                let _ = (call.outcome != Outcome::Failed).then(|| batch.frames.push_back(frame));
                (Stage::Done, Step::Return)
            }
            _ => return None,
        };
        call.stage = stage;
        Some(step)
    }

    #[inline(never)]
    fn paced_step(&mut self, now: Instant, page: &Record, call: &mut Call) -> Step {
        self.count_batch();
        loop {
            let (next, step) = match call.stage {
                Stage::Acquire(stage) => self.acquire(now, page, stage, call),
                Stage::Present(stage) => self.present(now, page, stage, call),
                Stage::PresentWait { id } => {
                    let books = self.pacer.present_wait_starts_frame(now, id);
                    self.gate(now, page, books.then_some(GatePoint::PresentWait), call)
                }
                Stage::LatencySleep => {
                    self.batch.unpaced = None;
                    let books = self.pacer.sleep_starts_frame();
                    self.gate(now, page, books.then_some(GatePoint::Marker), call)
                }
                Stage::Done => return Step::Return,
            };
            call.stage = next;
            match step {
                Some(Step::WaitUntil(end)) if end > now + REREAD + REREAD_SLACK => {
                    return Step::WaitUntil(now + REREAD);
                }
                Some(step) => return step,
                None => {}
            }
        }
    }

    fn acquire(
        &mut self,
        now: Instant,
        page: &Record,
        stage: Acquiring,
        call: &mut Call,
    ) -> (Stage, Option<Step>) {
        let go = |stage, step| (Stage::Acquire(stage), Some(step));
        let in_driver = |books| go(Acquiring::InDriver { books }, Step::Acquire);
        match stage {
            Acquiring::Entered => {
                call.wait.ended = now;
                match self.pacer.acquire_starts_frame(now) {
                    true => go(Acquiring::AtGate, Step::Collect),
                    false => in_driver(false),
                }
            }
            Acquiring::AtGate => match self.pacer.admit(now, page, call) {
                Admission::At(release) => go(stage, Step::WaitUntil(release)),
                Admission::Now => in_driver(true),
                Admission::AfterDeadline => in_driver(false),
            },
            Acquiring::InDriver { .. } | Acquiring::InDriverUnpaced => {
                if let Outcome::Image(image) = call.outcome {
                    let books = stage != Acquiring::InDriver { books: false };
                    self.pacer.acquired(now, image, books, call);
                }
                (Stage::Done, None)
            }
        }
    }

    fn present(
        &mut self,
        now: Instant,
        page: &Record,
        stage: Presenting,
        call: &mut Call,
    ) -> (Stage, Option<Step>) {
        let pacer = &mut self.pacer;
        let go = |stage, step| (Stage::Present(stage), step);
        match stage {
            Presenting::Entered => match pacer.extra(now, page, &call.present) {
                Some(order) => {
                    self.batch.acquired = None;
                    go(Presenting::InDriverExtra, Some(Step::Present(order)))
                }
                None => go(Presenting::Collected, Some(Step::Collect)),
            },
            Presenting::InDriverExtra => {
                pacer.groups.present_returns(now);
                (Stage::Done, None)
            }
            Presenting::Collected => {
                let acquired = self.batch.acquired.take();
                let sample = self.batch.wants_fate(now, page);
                let (order, timed) = pacer.presenting(now, page, &call.present, acquired, sample);
                self.batch.unpaced = (!timed).then(|| (Inputs::new(page, &call.present), order));
                if sample && !order.feedback {
                    self.batch.heard(now, Fate::Unknown);
                }
                let fence = timed.then_some(Step::AskForFence(order.frame));
                go(Presenting::AtBackstop(order), fence)
            }
            Presenting::AtBackstop(order) => match pacer.backstop(now, page, call) {
                Some(release) => go(stage, Some(Step::WaitUntil(release))),
                None => go(Presenting::Held(order), None),
            },
            Presenting::Held(order) => match pacer.hold(now, page) {
                Some(until) => go(stage, Some(Step::WaitUntil(until))),
                None => go(Presenting::InDriver, Some(Step::Present(order))),
            },
            Presenting::InDriver | Presenting::InDriverUnpaced => {
                pacer.presented(now, call.outcome != Outcome::Failed);
                go(Presenting::Returned, Some(Step::Collect))
            }
            Presenting::Returned => {
                call.wait = Default::default();
                go(Presenting::Reported, Some(Step::Report))
            }
            Presenting::Reported => match pacer.plain_sleep(now) {
                Some(until) => go(stage, Some(Step::WaitUntil(until))),
                None => go(Presenting::AtGate, None),
            },
            Presenting::AtGate => {
                let point = pacer
                    .return_starts_frame()
                    .filter(|_| call.outcome != Outcome::Failed);
                let next = self.gate(now, page, point, call);
                self.pacer.present_returns(now);
                match next {
                    (_, wait @ Some(Step::WaitUntil(_))) => go(Presenting::Woken, wait),
                    done => done,
                }
            }
            Presenting::Woken => go(Presenting::AtGate, Some(Step::Collect)),
        }
    }

    /// The end of a call from which a frame may start, at `point`.
    fn gate(
        &mut self,
        now: Instant,
        page: &Record,
        point: Option<GatePoint>,
        call: &mut Call,
    ) -> (Stage, Option<Step>) {
        match point.map(|point| (point, self.pacer.admit(now, page, call))) {
            Some((_, Admission::At(release))) => {
                return (call.stage, Some(Step::WaitUntil(release)));
            }
            Some((point, Admission::Now)) => self.pacer.start(now, point, call),
            Some((_, Admission::AfterDeadline)) | None => {}
        }
        (Stage::Done, None)
    }

    fn count_batch(&mut self) {
        while let Some((acquired, presented)) = self.batch.frames.pop_front() {
            self.pacer.passed(acquired, presented);
            if let Some((_, Order { frame, .. })) = &mut self.batch.unpaced {
                *frame += 1;
            }
        }
    }

    /// The GPU had finished the frame by `at`.
    pub fn ready(&mut self, frame: FrameId, at: Instant) {
        self.pacer.ready(frame, at);
    }

    /// [`Fate::Unknown`] where it could not be asked for.
    pub fn fate(&mut self, now: Instant, frame: FrameId, fate: Fate) {
        self.batch.heard(now, fate);
        self.pacer.fate(now, frame, fate);
    }

    pub fn backstop_fired(&mut self, times: u64) {
        self.pacer.counting.counters.fallback += times;
    }

    /// The game has turned Reflex or Anti-Lag on or off, or given them a cap of its own.
    pub fn set_latency_mode(&mut self, low_latency: bool, own_cap: Option<Span>) {
        self.set_asks(low_latency, own_cap);
        self.pacer.low_latency = low_latency;
    }

    /// The same where the driver has them. It holds that cap and minds the GPU's queue, but not FIFO's.
    pub fn set_drivers_latency_mode(&mut self, low_latency: bool) {
        self.set_asks(low_latency, None);
    }

    fn set_asks(&mut self, low_latency: bool, cap: Option<Span>) {
        let asks = &mut self.pacer.decider.asks;
        if (asks.low_latency, asks.cap) != (low_latency, cap) {
            (asks.low_latency, asks.cap, self.batch.unpaced) = (low_latency, cap, None);
        }
    }

    /// What the daemon has told this game alone: a cap that it may not pass, and whether a frame
    /// log has been started.
    pub fn set_controls(&mut self, ceiling: Option<Cap>, logged: bool) {
        (self.pacer.ceiling, self.pacer.logged) = (ceiling, logged);
        self.batch.unpaced = None;
    }

    /// Hands the cap to a trial's plain limiter, which starts at this phase, or takes it back.
    pub fn set_plain(&mut self, now: Instant, phase: Option<u8>) {
        if self.pacer.plain.map(|plain| plain.phase) != phase {
            self.pacer.plain = phase.map(|phase| Plain::new(now, phase));
        }
    }

    /// The game reads input for the frame that it will present under this id.
    pub fn input_marker(&mut self, now: Instant, present_id: u64) {
        self.pacer.mark_input(now, present_id);
    }

    /// The next present shows the game's frame with this id, or an image generated from it.
    pub fn present_marker(&mut self, frame_id: u64) {
        self.pacer.groups.marked(frame_id);
    }

    /// The oldest frame, once all is known about it or given up on. [`Instant::NEVER`] gives up.
    pub fn take_finished(&mut self, now: Instant) -> Option<Finished> {
        self.count_batch();
        self.pacer.frames.take_finished(now)
    }

    /// `None` before the first present.
    pub fn census(&self) -> Option<Census> {
        self.pacer.census()
    }

    pub fn details(&self) -> Details {
        self.pacer.details()
    }

    /// Whether the next frame will be aimed.
    pub fn is_aiming(&self) -> bool {
        self.pacer.is_aiming()
    }
}
