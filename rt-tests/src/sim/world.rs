//! All that a game's threads share: the clock, the swapchain, the display and the daemon.

use super::daemon::Daemon;
use super::display::{Display, Event, Image};
use super::setup::{Change, Feedback, Game, Setup};
use super::trace::{FrameIndex, Trace};
use crate::guest::Shape;
use crate::latch_point::LatchModel;
use rand::{Rng, rngs::SmallRng};
use std::collections::VecDeque;
use vpace_shim_core::{
    Abilities, FrameId, FrameLoop, ImageCounts, ModeSet, Settings, plan_swapchain,
};
use vpace_uapi::client::{Api, Engine};
use vpace_uapi::{Fate, Instant, PresentMode, Record, Span};

pub struct Swapchain {
    pub frame_loop: FrameLoop,
    pub free_images: VecDeque<u32>,
    first: FrameIndex,
    /// What the frame loop has yet to hear, and from when it can.
    pub fences: VecDeque<(Instant, FrameId)>,
    pub reports: VecDeque<(Instant, FrameId, Fate)>,
}

impl Swapchain {
    fn new(setup: &Setup, now: Instant, record: &Record, first: FrameIndex) -> Self {
        let settings = Settings {
            cap: setup.shim.late_daemon.then_some(setup.cap),
            container_mode: setup.shim.container_mode,
            prefer: setup.shim.prefer,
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
            max: None,
        };
        let plan = plan_swapchain(now, record, &settings, requested, switchable, images);
        let abilities = Abilities {
            switchable,
            feedback: setup.compositor.feedback != Feedback::Absent,
            api: Api::Vulkan,
            engine: match setup.game.shape {
                Shape::Dxvk => Engine::Dxvk,
                Shape::Vkd3d => Engine::Vkd3d,
                _ => Engine::Native,
            },
        };
        Self {
            frame_loop: FrameLoop::new(&settings, requested, plan, abilities),
            free_images: (0..plan.image_count + setup.game.multiplier_below().unwrap_or(0) as u32)
                .collect(),
            first,
            fences: VecDeque::new(),
            reports: VecDeque::new(),
        }
    }
}

pub struct World<'a> {
    pub now: Instant,
    pub setup: &'a Setup,
    /// As the script has left it by now.
    pub game: Game,
    pub random: SmallRng,
    pub display: Display,
    pub daemon: Daemon,
    pub swapchain: Swapchain,
    pub trace: Trace,
    script: &'a [(f64, Change)],
    on_screen: Option<Image>,
    feedback: Feedback,
}

impl<'a> World<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        let mut world = Self {
            now: Setup::EPOCH,
            setup,
            game: setup.game.clone(),
            random: setup.random(1),
            display: Display::new(setup),
            daemon: Daemon::new(setup),
            swapchain: Swapchain::new(setup, Setup::EPOCH, &Record::default(), 0),
            trace: Trace::new(setup),
            script: &setup.script,
            on_screen: None,
            feedback: setup.compositor.feedback,
        };
        world.pass_until(Setup::EPOCH);
        world.remake_swapchain(0);
        world
    }

    pub fn finish(mut self) -> Trace {
        self.pass_until(self.now + Span::from_ms(200));
        self.trace.counters = (self.swapchain.frame_loop.census()).map(|census| census.counters);
        self.trace.hold = self.display.latch.totals();
        self.trace.frames.retain(|frame| frame.pacing.is_some());
        self.trace
    }

    pub fn remake_swapchain(&mut self, first: FrameIndex) {
        let mut next = Swapchain::new(self.setup, self.now, &self.daemon.page, first);
        next.frame_loop.inherit(&self.swapchain.frame_loop);
        self.swapchain = next;
    }

    pub fn next_event(&self) -> Instant {
        self.display.next_step()
    }

    /// Lets all but the game run.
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
                    (self.display.latch).set_limiter(self.daemon.page.limiter);
                    if let Some(event) = self.display.step() {
                        self.handle(step, event);
                    }
                }
            }
        }
        self.now = self.now.max(end);
    }

    fn apply(&mut self, change: &Change) {
        match *change {
            Change::Cap(cap) => self.daemon.composer.settings.cap = Some(cap),
            Change::Generation(generation) => self.daemon.composer.settings.generation = generation,
            Change::RefreshHz(hz) => self.display.period = Span::from_hz(hz),
            Change::Screen(screen) => self.display.screen = screen,
            Change::PushAnchor(share) => self.daemon.push += self.display.period.scaled(share),
            Change::Work(ref work) => self.game.work = work.clone(),
            Change::Habit(change) => change(&mut self.game),
            Change::Feedback(feedback) => self.feedback = feedback,
            Change::Plain(phase) => self.swapchain.frame_loop.set_plain(self.now, phase),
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
                self.daemon.vblank(sample, shown.is_some());
                if let Some((frame, shown)) = shown {
                    self.report(now, frame, Fate::Shown(shown));
                }
            }
        }
    }

    fn free_image(&mut self, image: Image) {
        if image.frame >= self.swapchain.first {
            self.swapchain.free_images.push_back(image.index);
        }
    }

    fn report(&mut self, now: Instant, image: Image, mut fate: Fate) {
        let of_this_swapchain = image.frame >= self.swapchain.first;
        if !image.generated {
            self.trace.frames[image.frame].fate = fate;
        }
        if let (Feedback::Nonsense, Fate::Shown(shown)) = (self.feedback, &mut fate) {
            shown.at += Span::from_ms_f64(self.random.random_range(-100.0..100.0));
        }
        let Some(id) = image.feedback_id.filter(|_| of_this_swapchain) else {
            return;
        };
        let reports = &mut self.swapchain.reports;
        match self.feedback {
            Feedback::Absent | Feedback::Silent => {}
            Feedback::Honest | Feedback::Nonsense => reports.push_back((now, id, fate)),
            Feedback::Delayed(delay) => reports.push_back((now + delay, id, fate)),
            Feedback::Swapped => match reports.pop_back() {
                Some((Instant::NEVER, earlier, its_fate)) => {
                    reports.extend([(now, id, fate), (now, earlier, its_fate)]);
                }
                last => reports.extend(last.into_iter().chain([(Instant::NEVER, id, fate)])),
            },
        }
    }
}
