//! What each step of the frame loop decides and remembers.

mod answer;
mod present;
mod start;

use crate::aim::{Aim, Aiming};
use crate::auto_cap::AutoCap;
use crate::call::Order;
use crate::counters::Counting;
use crate::decision::{Decider, Decision};
use crate::frame::FrameId;
use crate::frames::Frames;
use crate::gate::Gate;
use crate::gpu_queue::GpuQueue;
use crate::groups::Groups;
use crate::habits::Habits;
use crate::lateness::Lateness;
use crate::plain::Plain;
use crate::plan::{Abilities, Plan};
use crate::settings::Settings;
use crate::starts::Starts;
use answer::Answers;
use vpace_uapi::census::{Census, GateKind, Pacing};
use vpace_uapi::client::{Api, Details, GatePoint, Prefer};
use vpace_uapi::{Cap, Instant, PresentMode, Record, Span};

pub(crate) enum Admission {
    Now,
    At(Instant),
    /// The call cannot wait that long, so the frame waits at the backstop.
    AfterDeadline,
}

#[derive(Clone, Debug)]
pub(crate) struct Pacer {
    pub decider: Decider,
    pub counting: Counting,
    pub frames: Frames,
    pub groups: Groups,
    /// The game has the layer's own Reflex or Anti-Lag on.
    pub low_latency: bool,
    pub ceiling: Option<Cap>,
    /// The player has started a frame log.
    pub logged: bool,
    /// It holds the cap in vpace's place. Frames are still timed from the same points.
    pub plain: Option<Plain>,
    decision: Option<Decision>,
    /// As of the last present.
    pacing: Option<Pacing>,
    order: Option<Order>,
    habits: Habits,
    gate: Gate,
    starts: Starts,
    aim: Aim,
    lateness: Lateness,
    auto_cap: AutoCap,
    /// The page as it was last read, while the cap is `auto`.
    auto_page: Option<Record>,
    gpu_queue: GpuQueue,
    images: u32,
    acquired: Option<Instant>,
    presents: FrameId,
    /// The present in progress is of a frame that has passed no gate.
    unbooked: bool,
    answers: Answers,
    /// Starts in a row that waited for their slot, although the frame before was not yet presented.
    overlaps: u32,
    /// The game ties each sleep to a present with an input marker.
    marks_input: bool,
}

impl Pacer {
    pub fn new(
        settings: &Settings,
        requested: PresentMode,
        plan: Plan,
        abilities: Abilities,
    ) -> Self {
        let mut aim = Aim::default();
        (aim.feedback, aim.under_gamescope) = (abilities.feedback, settings.under_gamescope);
        Self {
            decider: Decider::new(settings, requested, plan, abilities.switchable),
            counting: Counting::default().with_feedback(abilities.feedback),
            frames: Frames::default(),
            groups: Groups::default(),
            low_latency: false,
            ceiling: None,
            logged: false,
            plain: None,
            decision: None,
            pacing: None,
            order: None,
            habits: Habits::new(abilities.api, abilities.engine),
            gate: Gate::default(),
            starts: Starts::default(),
            aim,
            lateness: Lateness::default(),
            auto_cap: AutoCap::default(),
            auto_page: None,
            gpu_queue: GpuQueue::default(),
            images: plan.image_count,
            acquired: None,
            presents: 0,
            unbooked: false,
            answers: Answers::default(),
            overlaps: 0,
            marks_input: false,
        }
    }

    pub fn inherit(&mut self, earlier: &Self) {
        if self.acquired.is_some() || self.presents > 0 {
            return;
        }
        let feedback = self.aim.feedback;
        self.decision = earlier.decision;
        self.decider.overrun = earlier.decider.overrun.for_successor();
        self.groups = earlier.groups;
        self.habits.inherit(&earlier.habits);
        (self.gate, self.gpu_queue) = (earlier.gate, earlier.gpu_queue);
        self.starts.clone_from(&earlier.starts);
        self.starts.leave_swapchain();
        self.answers = earlier.answers.for_successor();
        self.auto_cap.clone_from(&earlier.auto_cap);
        self.aim.clone_from(&earlier.aim);
        self.aim.feedback = feedback;
        self.counting = earlier.counting.with_feedback(feedback);
    }

    pub fn census(&self) -> Option<Census> {
        let counters = self.counting.counters;
        self.pacing.map(|pacing| Census { pacing, counters })
    }

    pub fn details(&self) -> Details {
        let mut details = Details::new(self.habits.api, self.habits.engine, self.gate_point());
        details.gated_percent = Some(self.counting.gated_percent());
        details.own_limiter = Some(self.habits.rhythm.is_steadied());
        details.auto_need = self.auto_page.map(|_| self.auto_cap.need);
        details
    }

    pub fn is_aiming(&self) -> bool {
        (self.decision.and_then(|decision| decision.cadence)).is_some_and(|it| it.is_aimed())
    }

    /// With nothing to wait for, a frame counts from its image unless the game says better.
    fn gate_point(&self) -> GatePoint {
        let waits = self.interval().is_some() || self.empties_gpu_queue();
        match waits || self.habits.sleeps() || self.habits.api == Api::OpenGl {
            true => self.habits.gate_point(),
            false => GatePoint::Acquire,
        }
    }

    fn empties_gpu_queue(&self) -> bool {
        let preferred = self.decision.is_some_and(|it| it.prefer == Prefer::Latency);
        (self.low_latency || preferred) && !self.decider.settings.observe && self.plain.is_none()
    }

    fn interval(&self) -> Option<Span> {
        Some(self.decision?.target?.interval)
    }

    fn decide(&mut self, now: Instant, page: &Record) -> (Decision, Option<Aiming>) {
        let before = self.decision.and_then(|decision| decision.target);
        let is_auto = page
            .cap
            .map_or(self.decider.settings.auto_cap, |_| page.auto_cap);
        self.auto_page = is_auto.then_some(*page);
        let mut page = *page;
        if is_auto {
            page.cap = Some(self.auto_cap.cap(&page));
        }
        let usual = (page.cap.or(self.decider.settings.cap)).unwrap_or(Cap::Off);
        if self.ceiling.and_then(|it| page.interval_of(it)) > page.interval_of(usual) {
            page.cap = self.ceiling;
        }
        self.decider.asks.generates = self.groups.are_found();
        let mut decision = self.decider.decide(now, &page, before);
        if self.groups.is_on_trial() {
            decision.cadence = None;
        }
        self.plain.take_if(|plain| plain.is_over(now));
        if self.plain.is_some() {
            (decision.cadence, decision.aimable) = (None, None);
        }
        let aiming = self.aim.take(now, &decision);
        // A queue that FIFO filled meanwhile would count as the cost of a translator's frames.
        let warm_up = decision.aimable.filter(|_| self.aim.is_warming_up());
        if let Some(cadence) = aiming.map(|aiming| aiming.cadence).or(warm_up)
            && decision.cadence.replace(cadence).is_none()
        {
            decision.pacing.gate = GateKind::Vsync;
        }
        (*self.decision.insert(decision), aiming)
    }
}
