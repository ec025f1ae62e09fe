//! One swapchain's pacing: takes the layer's events in order, and answers each with a decision.

use super::aim::{Aim, Aiming};
use super::decision::{Decider, Decision, WaitRule};
use super::frames::{Finished, Frame, Frames, Start};
use super::gate::Gate;
use super::tally::Tally;
use super::{ModeSet, Plan, Settings};
use vpace_uapi::census::{Census, GateKind, Pacing};
use vpace_uapi::{Fate, Instant, PresentMode, Record, Span};

/// More than any swapchain has. Images beyond it would share their start times.
const IMAGES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// The modes that the swapchain can take live, the planned one included.
    pub switchable: ModeSet,
    /// Fates may come.
    pub feedback: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Present {
    /// Counts the swapchain's presents, from 1.
    pub frame: u64,
    pub mode: PresentMode,
    pub capped: bool,
    pub measure_ready: bool,
    pub wait: WaitRule,
}

/// The acquire in progress.
#[derive(Clone, Copy, Debug, Default)]
struct Acquire {
    held: bool,
    admitted: Option<Instant>,
}

#[derive(Clone, Debug)]
pub struct Pacer {
    decider: Decider,
    feedback: bool,
    images: u32,
    decision: Option<Decision>,
    /// As of the last present.
    pacing: Option<Pacing>,
    gate: Gate,
    aim: Aim,
    tally: Tally,
    acquire: Acquire,
    has_granted: bool,
    /// When the last present returned, until the game asks for an image again.
    idle_since: Option<Instant>,
    starts: [Option<Start>; IMAGES],
    presents: u64,
    frames: Frames,
}

impl Pacer {
    pub fn new(
        settings: &Settings,
        requested: PresentMode,
        plan: Plan,
        abilities: Abilities,
    ) -> Self {
        Self {
            decider: Decider::new(settings, requested, plan, abilities.switchable),
            feedback: abilities.feedback,
            images: plan.image_count,
            decision: None,
            pacing: None,
            gate: Gate::default(),
            aim: Aim::default(),
            tally: Tally::default().with_feedback(abilities.feedback),
            acquire: Acquire::default(),
            has_granted: false,
            idle_since: None,
            starts: [None; IMAGES],
            presents: 0,
            frames: Frames::default(),
        }
    }

    /// Carries on from the swapchain that this one replaces. Ignored after the first grant.
    pub fn inherit(&mut self, earlier: &Self) {
        if self.has_granted {
            return;
        }
        self.decision = earlier.decision;
        self.decider.overrun = earlier.decider.overrun.for_heir();
        self.gate = earlier.gate;
        self.aim.clone_from(&earlier.aim);
        self.tally = earlier.tally.with_feedback(self.feedback);
    }

    /// `None` lets an acquire go on to the driver; otherwise ask again at that time, or sooner.
    pub fn admit(&mut self, now: Instant, record: &Record) -> Option<Instant> {
        if let Some((since, interval)) = self.idle_since.take().zip(self.interval()) {
            self.aim.paused(now - since, interval);
        }
        let cadence = (self.decide(now, record).0.cadence)
            .filter(|cadence| self.acquire.held || !self.gate.is_outlasted(now, cadence));
        let release = (cadence.and_then(|cadence| self.gate.next_release(&cadence)))
            .filter(|&release| release > now);
        self.acquire.held |= release.is_some();
        self.acquire.admitted = release.is_none().then_some(now);
        release
    }

    /// The driver gave the game an image. Only this books a slot.
    pub fn granted(&mut self, now: Instant, image: u32) {
        let Acquire { held, admitted } = core::mem::take(&mut self.acquire);
        let admitted = admitted.unwrap_or(now);
        self.has_granted = true;
        self.images = self.images.max(image.saturating_add(1));
        self.tally.counters.acquires += 1;
        let mut start = Start::ungated(now);
        if let Some(Decision { pacing, .. }) = self.decision {
            (start.cap, start.gate) = (pacing.cap, pacing.gate);
        }
        if let Some(cadence) = self.decision.and_then(|decision| decision.cadence) {
            let booking = self.gate.book(now, &cadence);
            self.tally.release(now, &booking, held, admitted);
            self.decider.overrun.count_gated_start(now);
            (start.due, start.aimed_at) = (Some(booking.release), booking.aimed_at);
            if held {
                start.overslept = (admitted - booking.release).max(Span::ZERO);
            }
        } else {
            self.gate.pass(now);
            if let Some(interval) = self.interval() {
                self.decider.overrun.count_start(now, interval, self.images);
            }
        }
        self.starts[image as usize % IMAGES] = Some(start);
    }

    /// The game chained a mode to its present.
    pub fn request(&mut self, mode: PresentMode) {
        self.decider.requested = mode;
    }

    /// Something below the layer forces this mode for now.
    pub fn pin(&mut self, mode: Option<PresentMode>) {
        self.decider.pinned = mode;
    }

    pub fn begin_present(&mut self, now: Instant, record: &Record, image: u32) -> Present {
        let Decision { pacing, wait, .. } = self.decide(now, record).0;
        self.decider.declared(&pacing);
        self.pacing = Some(pacing);
        let settings = &self.decider.settings;
        let capped = self.interval().is_some();
        let measure_ready = capped || settings.measure || settings.observe;
        let frame = Frame {
            awaits_ready: measure_ready,
            awaits_fate: self.feedback,
            ..self.next_frame(now, image, pacing.declared)
        };
        self.frames.push(frame);
        Present {
            frame: self.presents,
            mode: pacing.declared,
            capped,
            measure_ready,
            wait,
        }
    }

    /// `None` lets the present go on to the driver; otherwise ask again at that time, or sooner.
    pub fn present_hold(&mut self, now: Instant, record: &Record) -> Option<Instant> {
        let frame = self.frames.presenting()?;
        frame.sent = now;
        let vblank = (frame.start.aimed_at).filter(|_| frame.mode == PresentMode::Mailbox)?;
        let (decision, aiming) = self.decide(now, record);
        let (aiming, cadence) = aiming.zip(decision.cadence)?;
        let (frame, before) = self.frames.with_previous(self.presents)?;
        if self.gate.is_outlasted(frame.offered, &cadence) {
            return None;
        }
        let longest = frame.offered + cadence.step().min(decision.target?.interval);
        let for_vblank = aiming.hold_for_vblank(vblank, self.gate.next_release(&cadence)?);
        let behind = (before.filter(|_| !decision.carries))
            .and_then(|before| aiming.hold_behind(frame, before))
            .filter(|&until| until > now.max(for_vblank));
        self.frames.presenting()?.queued |= behind.is_some();
        Some(behind.unwrap_or(for_vblank).min(longest)).filter(|&until| until > now)
    }

    /// The driver's present returned.
    pub fn presented(&mut self, now: Instant, committed: bool) {
        self.idle_since = Some(now);
        if !committed {
            return self.frames.drop_presenting();
        }
        let interval = self.interval();
        if let Some(frame) = self.frames.presenting() {
            frame.presented = Some(now);
            self.tally.commit(now, frame.mode, interval);
            self.aim.committed(now, frame.queued);
            self.arrived(self.presents);
        }
    }

    /// An uncapped present went to the driver as the last one did, and nobody will say more of it.
    pub fn passed(&mut self, at: Instant, image: u32) {
        let Some(Pacing { declared, .. }) = self.pacing else {
            return;
        };
        let frame = Frame {
            presented: Some(at),
            ..self.next_frame(at, image, declared)
        };
        self.frames.push(frame);
        self.tally.commit(at, declared, None);
    }

    /// The GPU had finished the frame by `at`.
    pub fn ready(&mut self, number: u64, at: Instant) {
        if let Some(frame) = self.frames.get(number).filter(|frame| frame.awaits_ready) {
            frame.awaits_ready = false;
            frame.ready = Some(at);
            self.tally.ready(at - frame.start.at);
            self.arrived(number);
        }
    }

    pub fn fate(&mut self, now: Instant, number: u64, fate: Fate) {
        self.aim.heard(fate);
        let Some(frame) = self.frames.get(number) else {
            if number <= self.presents {
                self.tally.fate(fate);
            }
            return;
        };
        if frame.fate != Fate::Unknown {
            return;
        }
        (frame.fate, frame.awaits_fate) = (fate, false);
        self.tally.fate(fate);
        let view = (self.decision).and_then(|decision| decision.vblanks.zip(decision.target));
        if let (Fate::Shown(shown), Some((vblanks, target))) = (fate, view) {
            frame.sighting = (self.aim).judge(now, frame.sent, shown, vblanks, target.interval);
            self.learn_band(number);
        }
    }

    pub fn backstop_fired(&mut self, times: u64) {
        self.tally.counters.fallback += times;
    }

    /// The oldest frame, once all is known about it or given up on. [`Instant::NEVER`] gives up.
    pub fn take_finished(&mut self, now: Instant) -> Option<Finished> {
        self.frames.take_finished(now)
    }

    /// `None` before the first present.
    pub fn census(&self) -> Option<Census> {
        let counters = self.tally.counters;
        self.pacing.map(|pacing| Census { pacing, counters })
    }

    /// Whether the next frame will be aimed at its vblank.
    pub fn is_aiming(&self) -> bool {
        (self.decision.and_then(|decision| decision.cadence)).is_some_and(|it| it.is_aimed())
    }

    fn next_frame(&mut self, now: Instant, image: u32, mode: PresentMode) -> Frame {
        self.frames.drop_presenting();
        self.presents += 1;
        Frame {
            number: self.presents,
            start: (self.starts[image as usize % IMAGES].take()).unwrap_or(Start::ungated(now)),
            mode,
            offered: now,
            sent: now,
            queued: false,
            presented: None,
            ready: None,
            fate: Fate::Unknown,
            awaits_ready: false,
            awaits_fate: false,
            sighting: None,
        }
    }

    fn interval(&self) -> Option<Span> {
        Some(self.decision?.target?.interval)
    }

    fn decide(&mut self, now: Instant, record: &Record) -> (Decision, Option<Aiming>) {
        let before = self.decision.and_then(|decision| decision.target);
        let mut decision = self.decider.decide(now, record, before);
        let may_aim = self.decider.settings.aim && decision.pacing.gate == GateKind::Vsync;
        let mut aiming = None;
        if let (true, Some(vblanks), Some(cadence)) = (may_aim, decision.vblanks, decision.cadence)
        {
            let sight = (self.aim).sight(now, self.feedback, self.decider.settings.under_gamescope);
            aiming = self.aim.take(now, sight, vblanks, cadence.step());
            decision.cadence = Some(aiming.map_or(cadence, |it| cadence.aimed(it.advance())));
        }
        (*self.decision.insert(decision), aiming)
    }

    /// Call when a frame's present has returned, and when it is ready: the later of the two counts.
    fn arrived(&mut self, number: u64) {
        let Some(interval) = self.interval().filter(|_| self.decider.settings.aim) else {
            return;
        };
        if let Some(frame) = self.frames.get(number) {
            self.aim.learn_cost(frame, interval);
            self.learn_band(number);
        }
    }

    /// Does nothing until the last of a frame's times is in.
    fn learn_band(&mut self, number: u64) {
        if let Some(((frame, before), decision)) =
            self.frames.with_previous(number).zip(self.decision)
        {
            self.aim.learn_band(frame, before, decision.carries);
        }
    }
}
