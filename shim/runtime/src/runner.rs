//! Runs one swapchain's [`FrameLoop`]: asks it for each step, and carries the step out.
//!
//! A call allocates nothing. The one lock is held only while the loop thinks, never across a sleep
//! or a call into the driver. A panic turns pacing off for the swapchain, and the call goes on.

use crate::feedback::FeedbackSource;
use crate::link::{Link, Notice, Orders, Outbox, PageReader, Window};
use crate::options::OPTIONS;
use crate::platform::{contain, lock};
use crate::shield::{carries_on, is_ending};
use crate::sleeper;
use crate::turns::Turns;
use std::cell::RefCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::Poll;
use vpace_shim_core::{
    Abilities, Call, FrameId, FrameLoop, ModeSet, Order, Outcome, Plan, Present, Step,
};
use vpace_uapi::census::Pacing;
use vpace_uapi::client::{Api, Engine};
use vpace_uapi::message::WindowSystem;
use vpace_uapi::os::now;
use vpace_uapi::{Fate, Instant, PresentMode, Span};

/// How often the daemon gets fresh counters.
const CENSUS_EVERY: Span = Span::from_ms(200);
/// Another thread may collect the fate that one waits for, and does not wake it.
const RECHECK_FATE: Span = Span::from_ms(8);
/// Two frames at 60 fps. In every uncapped frame, hearing keys would add half to its cost.
const KEYS_EVERY: Span = Span::from_ms(30);

static BROKEN: Notice = Notice::new("a fault in vpace has turned pacing off for one swapchain");

/// The last swapchain to close with no successor, for the next that starts with no predecessor.
static LAST_CLOSED: Mutex<Option<Predecessor>> = Mutex::new(None);

thread_local!(static TURNS: RefCell<Turns> = RefCell::default());

/// A shim's way to time the GPU's work, in the call at hand.
pub trait ReadyFences {
    /// Marks the end of the work of the frame that is being presented.
    fn submit(&self, frame: FrameId);
    /// Gives each newly timed frame, and never blocks.
    fn collect(&self, ready: &mut dyn FnMut(FrameId, Instant));
    /// The caller is about to look away. It has nothing else to do until `idle_until`.
    fn watch(&self, _idle_until: Instant) {}
}

/// For a call that has none.
impl ReadyFences for () {
    fn submit(&self, _: FrameId) {}
    fn collect(&self, _: &mut dyn FnMut(FrameId, Instant)) {}
}

pub struct Setup<'a> {
    pub api: Api,
    pub engine: Engine,
    pub window: Window,
    pub requested: PresentMode,
    pub plan: Plan,
    /// The modes that it can take live, the planned one included.
    pub switchable: ModeSet,
    pub feedback: Option<Box<dyn FeedbackSource>>,
    pub replaces: Option<&'a Runner>,
}

/// This and [`State`] begin with what every frame touches, so that a frame misses few caches.
#[repr(C)]
pub struct Runner {
    stopped: AtomicBool,
    /// About the frame that is in the driver.
    asked: AtomicBool,
    /// In ns. Only on Wayland, where keys come with the feedback.
    keys_due: Option<AtomicU64>,
    feedback: Option<Box<dyn FeedbackSource>>,
    /// The newest frame whose fate is known.
    settled: AtomicU64,
    state: Mutex<State>,
}

#[repr(C)]
struct State {
    /// It has taken over from another swapchain, or has found none to take over from.
    started: bool,
    has_successor: bool,
    orders: Orders,
    page: PageReader,
    /// Boxed, or making a swapchain would copy it about the game's stack.
    frames: Box<FrameLoop>,
    outbox: Outbox,
    /// The first swapchain of those that handed their counters on to this one.
    series: u32,
    reported: Option<(Instant, Pacing)>,
}

/// What lets the cap bind, and the counters run on, across a new swapchain.
struct Predecessor {
    frames: Box<FrameLoop>,
    series: u32,
}

impl Runner {
    pub fn new(setup: Setup) -> Self {
        let abilities = Abilities {
            switchable: setup.switchable,
            feedback: setup.feedback.is_some(),
            api: setup.api,
            engine: setup.engine,
        };
        let link = Link::get();
        let outbox = link.open(setup.window, abilities.feedback, setup.engine);
        let frames = FrameLoop::new(&OPTIONS.settings, setup.requested, setup.plan, abilities);
        let mut state = State {
            started: false,
            has_successor: false,
            orders: Orders::default(),
            page: link.reader(),
            frames: Box::new(frames),
            series: outbox.swapchain(),
            outbox,
            reported: None,
        };
        if let Some(old) = setup.replaces {
            state.start(old.with(State::hand_over).flatten());
        }
        Self {
            stopped: AtomicBool::new(false),
            asked: AtomicBool::new(false),
            keys_due: (setup.window.system == WindowSystem::Wayland).then(AtomicU64::default),
            feedback: setup.feedback,
            settled: AtomicU64::new(0),
            state: Mutex::new(state),
        }
    }

    /// Begins a present, or a swap.
    pub fn present(&self, present: Present) -> Call {
        self.with(|state| {
            let is_led = TURNS.with_borrow_mut(|turns| turns.present(now(), state.series));
            state.frames.asks.is_led = is_led;
        });
        Call::present(present)
    }

    /// Does all that comes before the shim calls down, which it then does whatever this gives. A
    /// present gets an order unless pacing is off. A call with nothing below it ends here.
    pub fn before(&self, call: &mut Call, fences: &dyn ReadyFences) -> Option<Order> {
        match self.carry_on(call, fences, true) {
            Poll::Ready(order) => order,
            Poll::Pending => None,
        }
    }

    /// Does all that comes between the driver's return and the game's.
    pub fn after(&self, call: &mut Call, outcome: Outcome, fences: &dyn ReadyFences) {
        self.returned(call, outcome);
        self.before(call, fences);
        if outcome == Outcome::Presented {
            contain(|| TURNS.with_borrow_mut(|turns| turns.returned(now())));
        }
    }

    /// The start of [`Self::after`], for a caller that goes on [`Self::without_waiting`].
    #[inline(always)]
    pub fn returned(&self, call: &mut Call, outcome: Outcome) {
        call.outcome = outcome;
        if self.asked.load(Relaxed) {
            self.asked.store(false, Relaxed);
            self.tell_source(match outcome {
                Outcome::Failed => FeedbackSource::withdraw,
                _ => FeedbackSource::sent,
            });
        }
    }

    #[inline(always)]
    fn keys_are_due(&self) -> bool {
        self.keys_due.as_ref().is_some_and(|due| {
            let now = now();
            let is_due = now.as_ns() >= due.load(Relaxed);
            if is_due {
                due.store((now + KEYS_EVERY).as_ns(), Relaxed);
            }
            is_due
        })
    }

    #[inline(never)]
    fn tell_source(&self, news: fn(&(dyn FeedbackSource + 'static))) {
        contain(|| self.feedback.as_deref().filter(|_| !is_ending()).map(news));
    }

    /// Collects what is known, before the swapchain is replaced or destroyed.
    pub fn retire(&self, fences: &dyn ReadyFences) {
        self.collect(fences);
        self.tell_source(FeedbackSource::stop);
    }

    /// As much of [`Self::before`] or [`Self::after`] as needs no sleep. A call on several
    /// swapchains does this for all first, so that none takes another's wait for its own time.
    pub fn without_waiting(
        &self,
        call: &mut Call,
        fences: &dyn ReadyFences,
    ) -> Poll<Option<Order>> {
        self.carry_on(call, fences, false)
    }

    /// Up to the call down or the return, or else up to a wait that it may not take.
    fn carry_on(
        &self,
        call: &mut Call,
        fences: &dyn ReadyFences,
        may_wait: bool,
    ) -> Poll<Option<Order>> {
        let steps = || {
            while !self.stopped.load(Relaxed) {
                let step = lock(&self.state).step(call);
                match step {
                    Step::Acquire => break,
                    Step::Return => {
                        fences.watch(Instant::default());
                        break;
                    }
                    Step::Present(order) => {
                        // These may block for a vblank.
                        if matches!(order.mode, PresentMode::Fifo | PresentMode::Relaxed) {
                            fences.watch(Instant::default());
                        }
                        return Poll::Ready(Some(self.ask_for_feedback(order)));
                    }
                    Step::Collect => self.collect(fences),
                    Step::AskForFence(frame) => fences.submit(frame),
                    // Done under the same lock as the step.
                    Step::Report => {}
                    Step::WaitUntil(time) if may_wait => {
                        fences.watch(time);
                        if !sleeper::wait_until(time) {
                            break;
                        }
                    }
                    Step::WaitUntil(_) => {
                        fences.watch(Instant::default());
                        return Poll::Pending;
                    }
                }
            }
            Poll::Ready(None)
        };
        self.guarded(steps).unwrap_or(Poll::Ready(None))
    }

    /// Tells the loop of something that is no call of its own.
    pub fn tell(&self, news: impl FnOnce(&mut FrameLoop)) {
        self.with(|state| news(&mut state.frames));
    }

    /// The game has turned Reflex or Anti-Lag on or off. A driver that has them holds their cap itself.
    pub fn set_latency_mode(&self, on: bool, cap: Option<Span>, in_driver: bool) {
        self.tell(|frames| {
            (frames.asks.low_latency, frames.asks.in_driver) = (on, in_driver);
            frames.asks.own_cap = cap.filter(|_| !in_driver);
        });
    }

    /// Says something once, from a frame's path.
    pub fn say(&self, notice: &Notice) {
        lock(&self.state).outbox.say(notice);
    }

    /// Waits, on any thread, for a frame that was ordered with feedback to be shown or discarded.
    /// False if `until` comes first; true at once where that cannot be known.
    pub fn await_fate(&self, frame: FrameId, until: Instant) -> bool {
        let wait = || {
            let source = self.feedback.as_ref()?;
            while self.settled.load(Relaxed) < frame && !self.stopped.load(Relaxed) {
                (source.wait(until.min(now() + RECHECK_FATE)) && carries_on()).then_some(())?;
                self.collect(&());
                if now() >= until {
                    return Some(self.settled.load(Relaxed) >= frame);
                }
            }
            None
        };
        self.guarded(wait).flatten().unwrap_or(true)
    }

    /// Hands over what is known of earlier frames.
    #[inline(never)]
    fn collect(&self, fences: &dyn ReadyFences) {
        self.guarded(|| {
            fences.collect(&mut |frame, at| lock(&self.state).frames.ready(frame, at));
            if let Some(source) = self.feedback.as_ref().filter(|_| !is_ending()) {
                source.collect(&mut |frame, fate| self.settle(frame, fate));
            }
        });
    }

    /// Reports what is left and hands the schedule on. A wait in progress ends with its sleep.
    pub fn close(&self) {
        self.tell_source(FeedbackSource::stop);
        let last = self.with(|state| {
            state.report(Instant::NEVER);
            state.hand_over()
        });
        self.stopped.store(true, Relaxed);
        if let Some(last) = last.flatten() {
            *lock(&LAST_CLOSED) = Some(last);
        }
    }

    /// Runs `work` unless pacing is off, and turns pacing off if it panics.
    #[inline(always)]
    fn guarded<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        if self.stopped.load(Relaxed) {
            return None;
        }
        let done = contain(work);
        if done.is_none() {
            self.give_up();
        }
        done
    }

    #[cold]
    fn give_up(&self) {
        self.stopped.store(true, Relaxed);
        self.say(&BROKEN);
    }

    fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        self.guarded(|| work(&mut lock(&self.state)))
    }

    fn ask_for_feedback(&self, order: Order) -> Order {
        if !order.feedback {
            if self.keys_are_due() {
                self.tell_source(FeedbackSource::hear_keys);
            }
            return order;
        }
        let feedback = (self.feedback.as_ref()).is_some_and(|source| source.request(order.frame));
        self.asked.store(feedback, Relaxed);
        if !feedback {
            self.settle(order.frame, Fate::Unknown);
        }
        Order { feedback, ..order }
    }

    fn settle(&self, frame: FrameId, fate: Fate) {
        lock(&self.state).frames.fate(now(), frame, fate);
        self.settled.fetch_max(frame, Relaxed);
    }
}

impl State {
    fn step(&mut self, call: &mut Call) -> Step {
        if !self.started {
            self.start_late();
        }
        self.page.read();
        if self.page.orders() != self.orders {
            self.take_orders();
        }
        let now = now();
        loop {
            match self.frames.step(now, self.page.last(), call) {
                Step::Report => self.report(now),
                step => return step,
            }
        }
    }

    #[cold]
    fn take_orders(&mut self) {
        self.orders = self.page.orders();
        self.frames.asks.ceiling = self.orders.ceiling();
        self.frames.asks.logged = self.orders.logged();
        self.frames.set_plain(now(), self.orders.plain());
    }

    /// Not when the swapchain is made, since a game may destroy the old one only after that.
    #[cold]
    fn start_late(&mut self) {
        self.start(lock(&LAST_CLOSED).take());
    }

    fn start(&mut self, predecessor: Option<Predecessor>) {
        self.started = true;
        if let Some(predecessor) = predecessor {
            self.frames.inherit(&predecessor.frames);
            self.series = predecessor.series;
        }
    }

    /// Only once, since a retired swapchain's schedule is older than its successor's.
    fn hand_over(&mut self) -> Option<Predecessor> {
        if !self.started {
            self.start_late();
        }
        (!std::mem::replace(&mut self.has_successor, true)).then(|| Predecessor {
            frames: self.frames.clone(),
            series: self.series,
        })
    }

    /// Passes finished frames, and the census when it is due, to the helper thread.
    #[inline(never)]
    fn report(&mut self, now: Instant) {
        while let Some(frame) = self.frames.take_finished(now) {
            self.outbox.frame(frame);
        }
        if let Some(census) = self.frames.census()
            && (self.reported)
                .is_none_or(|(at, pacing)| pacing != census.pacing || now - at >= CENSUS_EVERY)
        {
            self.reported = Some((now, census.pacing));
            (self.outbox).census(self.series, census, self.frames.details());
        }
    }
}
