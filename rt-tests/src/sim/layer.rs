//! What the game calls: the shipping [`Pacer`], with a driver, a display and a daemon behind it.
//! A call that would block moves the clock on instead.

use super::daemon::Daemon;
use super::display::{Display, Event, FrameId};
use super::setup::stall;
use super::{Change, Feedback, Frame, Setup, Trace};
use crate::guest::Work;
use crate::latch_point::LatchModel;
use rand::{Rng, rngs::SmallRng};
use std::collections::VecDeque;
use vpace_shim::pacing::{
    Abilities, ImageCounts, ModeSet, Pacer, Settings, WaitRule, plan_swapchain,
};
use vpace_uapi::{Fate, Instant, PresentMode, Record, Span};

/// The longest that the layer sleeps without reading the page again.
const REREAD: Span = Span::from_ms(50);
/// What a call into the driver costs.
const CALL: Span = Span::from_us(50);

struct Swapchain {
    pacer: Pacer,
    /// The frame that is its first.
    first: FrameId,
    free_images: VecDeque<u32>,
}

impl Swapchain {
    fn new(setup: &Setup, now: Instant, record: &Record, first: FrameId) -> Self {
        let settings = Settings {
            cap: setup.shim.late_daemon.then_some(setup.cap),
            container_mode: setup.shim.container_mode,
            aim: setup.shim.aim,
            under_gamescope: setup.compositor.latch == LatchModel::Moving,
            ..Settings::default()
        };
        let requested = setup.game.mode;
        let switchable = match setup.shim.pinned {
            true => ModeSet::only(requested),
            false => PresentMode::ALL.iter().copied().collect(),
        };
        let images = ImageCounts {
            requested: setup.game.images,
            min: 2,
            max: None,
        };
        let plan = plan_swapchain(now, record, &settings, requested, switchable, images);
        let abilities = Abilities {
            switchable,
            feedback: setup.compositor.feedback != Feedback::Absent,
        };
        Self {
            pacer: Pacer::new(&settings, requested, plan, abilities),
            first,
            free_images: (0..plan.image_count).collect(),
        }
    }

    fn number(&self, frame: FrameId) -> Option<u64> {
        frame.checked_sub(self.first).map(|since| since as u64 + 1)
    }
}

pub struct Layer<'a> {
    pub now: Instant,
    /// What frames cost at this point of the script.
    pub work: &'a Work,
    setup: &'a Setup,
    script: &'a [(f64, Change)],
    random: SmallRng,
    display: Display,
    daemon: Daemon,
    swapchain: Swapchain,
    on_screen: Option<FrameId>,
    feedback: Feedback,
    /// What the pacer has yet to hear, and from when it can.
    fences: VecDeque<(Instant, FrameId)>,
    words: VecDeque<(Instant, FrameId, Fate)>,
    trace: Trace,
}

impl<'a> Layer<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        let mut layer = Self {
            now: Setup::EPOCH,
            work: &setup.game.work,
            setup,
            script: &setup.script,
            random: setup.random(1),
            display: Display::new(setup),
            daemon: Daemon::new(setup),
            swapchain: Swapchain::new(setup, Setup::EPOCH, &Record::default(), 0),
            on_screen: None,
            feedback: setup.compositor.feedback,
            fences: VecDeque::new(),
            words: VecDeque::new(),
            trace: Trace::new(setup),
        };
        layer.pass_until(Setup::EPOCH);
        layer.remake_swapchain();
        layer
    }

    pub fn finish(mut self) -> Trace {
        self.pass_until(self.now + Span::from_ms(200));
        self.trace.counters = (self.swapchain.pacer.census()).map(|census| census.counters);
        self.trace.hold = self.display.latch.totals();
        self.trace
    }

    pub fn remake_swapchain(&mut self) {
        let first = self.trace.frames.len();
        let mut next = Swapchain::new(self.setup, self.now, &self.daemon.record, first);
        next.pacer.inherit(&self.swapchain.pacer);
        self.swapchain = next;
    }

    /// `false` if the gate kept it for the whole `timeout`.
    pub fn acquire(&mut self, timeout: Option<Span>) -> bool {
        let deadline = timeout.map_or(Instant::NEVER, |timeout| self.now + timeout);
        while let Some(release) = self.swapchain.pacer.admit(self.now, &self.daemon.record) {
            if self.now >= deadline {
                return false;
            }
            self.sleep_until(release.min(deadline));
        }
        if self.random.random_bool(1.0 / 3.0) {
            let wait = (self.setup.compositor.image_wait).scaled(self.random.random());
            self.pass_until(self.now + wait);
        }
        let image = loop {
            match self.swapchain.free_images.pop_front() {
                Some(image) => break image,
                None => self.pass_until(self.display.next_step()),
            }
        };
        self.swapchain.pacer.granted(self.now, image);
        let aimed = self.swapchain.pacer.is_aiming();
        self.trace.frames.push(Frame::new(self.now, image, aimed));
        true
    }

    /// Presents the image acquired last, for a frame that the game `began` and the GPU will have
    /// `ready`.
    pub fn present(&mut self, began: Instant, ready: Instant) -> WaitRule {
        let id = self.trace.frames.len() - 1;
        let (offered, image) = (self.now, self.trace.frames[id].image);
        self.tell_pacer();
        let present = (self.swapchain.pacer).begin_present(self.now, &self.daemon.record, image);
        if present.measure_ready {
            let stamped = ready + CALL + stall(self.setup.stalls, &mut self.random);
            self.fences.push_back((stamped, id));
        }
        while let Some(until) = (self.swapchain.pacer).present_hold(self.now, &self.daemon.record) {
            self.sleep_until(until);
        }
        let frame = &mut self.trace.frames[id];
        (frame.began, frame.held) = (began, self.now - offered);
        frame.pacing = self.swapchain.pacer.census().map(|census| census.pacing);
        self.display.commit(ready.max(self.now), id, present.mode);
        self.pass_until(self.now + CALL);
        self.swapchain.pacer.presented(self.now, true);
        while self.swapchain.pacer.take_finished(self.now).is_some() {}
        present.wait
    }

    /// A driver answers once the frame has been shown or replaced.
    pub fn wait_for_present(&mut self, frame: FrameId, rule: WaitRule) {
        let deadline = match rule {
            WaitRule::AtCommit => return,
            WaitRule::Backstop(span) => self.now + span,
            WaitRule::PassThrough => Instant::NEVER,
        };
        while self.trace.frames[frame].fate == Fate::Unknown {
            if self.now >= deadline {
                return self.swapchain.pacer.backstop_fired(1);
            }
            self.pass_until(self.display.next_step().min(deadline));
        }
    }

    /// Lets the rest of the world run.
    pub fn pass_until(&mut self, end: Instant) {
        loop {
            let step = self.display.next_step();
            match self.script.split_first() {
                Some(((seconds, change), rest)) if Setup::instant(*seconds) <= step.min(end) => {
                    self.script = rest;
                    self.apply(change);
                    self.daemon.publish(Setup::instant(*seconds));
                }
                _ if step > end => break,
                _ => {
                    self.display.latch.set_limiter(self.daemon.record.limiter);
                    if let Some(event) = self.display.step() {
                        self.handle(step, event);
                    }
                }
            }
        }
        self.now = self.now.max(end);
    }

    fn sleep_until(&mut self, until: Instant) {
        self.pass_until(until.min(self.now + REREAD) + self.setup.shim.wakes_late);
    }

    fn apply(&mut self, change: &'a Change) {
        match *change {
            Change::Cap(cap) => self.daemon.composer.settings.cap = Some(cap),
            Change::Generation(generation) => self.daemon.composer.settings.generation = generation,
            Change::RefreshHz(hz) => self.display.period = Span::from_hz(hz),
            Change::Screen(screen) => self.display.screen = screen,
            Change::PushAnchor(share) => self.daemon.push += self.display.period.scaled(share),
            Change::Work(ref work) => self.work = work,
            Change::Feedback(feedback) => self.feedback = feedback,
            Change::DaemonStarts => self.daemon.running = true,
            Change::DaemonDies => self.daemon.running = false,
        }
    }

    fn handle(&mut self, now: Instant, event: Event) {
        match event {
            Event::Latched(frame) => {
                if let Some(before) = self.on_screen.replace(frame) {
                    self.free_image(before);
                }
            }
            Event::Discarded(frame) => {
                self.free_image(frame);
                self.report(now, frame, Fate::Discarded);
            }
            Event::Vblank(sample, shown) => {
                self.daemon.vblank(sample);
                if let Some((frame, shown)) = shown {
                    self.report(now, frame, Fate::Shown(shown));
                }
            }
        }
    }

    fn free_image(&mut self, frame: FrameId) {
        if frame >= self.swapchain.first {
            let image = self.trace.frames[frame].image;
            self.swapchain.free_images.push_back(image);
        }
    }

    fn report(&mut self, now: Instant, frame: FrameId, mut fate: Fate) {
        self.trace.frames[frame].fate = fate;
        if let (Feedback::Nonsense, Fate::Shown(shown)) = (self.feedback, &mut fate) {
            shown.at += Span::from_ms_f64(self.random.random_range(-100.0..100.0));
        }
        match self.feedback {
            Feedback::Absent | Feedback::Silent => {}
            Feedback::Honest | Feedback::Nonsense => self.words.push_back((now, frame, fate)),
            Feedback::Delayed(delay) => self.words.push_back((now + delay, frame, fate)),
            Feedback::Swapped => match self.words.pop_back() {
                Some((Instant::NEVER, earlier, its_fate)) => {
                    (self.words).extend([(now, frame, fate), (now, earlier, its_fate)]);
                }
                last => {
                    (self.words).extend(last.into_iter().chain([(Instant::NEVER, frame, fate)]))
                }
            },
        }
    }

    /// The layer hears of fences and fates only as a present begins.
    fn tell_pacer(&mut self) {
        while let Some(&(at, frame)) = self.fences.front().filter(|fence| fence.0 <= self.now) {
            self.fences.pop_front();
            if let Some(number) = self.swapchain.number(frame) {
                self.swapchain.pacer.ready(number, at);
            }
        }
        while let Some(&(_, frame, fate)) = self.words.front().filter(|word| word.0 <= self.now) {
            self.words.pop_front();
            if let Some(number) = self.swapchain.number(frame) {
                self.swapchain.pacer.fate(self.now, number, fate);
            }
        }
    }
}
