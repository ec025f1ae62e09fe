//! The compositor and its panel, around the shipping latch.

use super::setup::{Screen, Setup, stall};
use super::trace::FrameIndex;
use crate::latch_point::LatchPoint;
use rand::{Rng, rngs::SmallRng};
use std::collections::VecDeque;
use vpace_rt_daemon::fit::Sample;
use vpace_shim_core::FrameId;
use vpace_uapi::latch::Latch;
use vpace_uapi::{Grid, Instant, PresentMode, Shown, Span};

/// How far a vblank's timestamp can be off.
const STAMP_NOISE_NS: i64 = 30_000;
/// How often a variable-refresh panel looks for a frame.
const VARIABLE_STEP: Span = Span::from_us(250);

/// What is committed.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub frame: FrameIndex,
    /// In its swapchain.
    pub index: u32,
    /// A generator below the shim made it from that frame.
    pub generated: bool,
    /// Set if the shim asked for its fate.
    pub feedback_id: Option<FrameId>,
}

pub enum Event {
    /// The image of the frame that was latched before is free again.
    Latched(Image),
    Discarded(Image),
    Vblank(Sample, Option<(Image, Shown)>),
}

pub struct Display {
    pub period: Span,
    pub screen: Screen,
    pub latch: Latch<Image>,
    points: LatchPoint,
    stalls: f64,
    random: SmallRng,
    /// Commits, each with the time by which it and all before it are ready.
    incoming: VecDeque<(Instant, Image, PresentMode)>,
    /// `None` once it has passed.
    next_paint: Option<Instant>,
    painted: Option<Image>,
    next_vblank: Instant,
    sequence: u64,
    last_sample: Instant,
}

impl Display {
    /// It has been running for a second when the game starts.
    pub fn new(setup: &Setup) -> Self {
        let mut random = setup.random(0);
        let next_vblank = Setup::instant(-1.0) + setup.period().scaled(random.random());
        Self {
            period: setup.period(),
            screen: Screen::Lit,
            latch: Latch::new(setup.compositor.hold),
            points: LatchPoint::new(setup.compositor.latch, setup.seed),
            stalls: setup.stalls,
            random,
            incoming: VecDeque::new(),
            next_paint: None,
            painted: None,
            next_vblank,
            sequence: 0,
            last_sample: next_vblank,
        }
    }

    pub fn commit(&mut self, ready: Instant, frame: Image, mode: PresentMode) {
        let after = self.incoming.back().map_or(ready, |&(at, ..)| at);
        self.incoming.push_back((ready.max(after), frame, mode));
    }

    pub fn grid(&self) -> Grid {
        Grid::new(self.next_vblank, self.period).expect("a set-up's rate is one that a display has")
    }

    /// When [`Self::step`] has something to do.
    pub fn next_step(&self) -> Instant {
        let own = self.next_paint.unwrap_or(self.next_vblank);
        self.incoming.front().map_or(own, |&(at, ..)| at.min(own))
    }

    pub fn step(&mut self) -> Option<Event> {
        let now = self.next_step();
        if self.incoming.front().is_some_and(|&(at, ..)| at == now) {
            let (_, frame, mode) = self.incoming.pop_front()?;
            if self.screen == Screen::Blank {
                return Some(Event::Discarded(frame));
            }
            let replaced = self.latch.commit(frame, mode);
            return (replaced.unwrap_or_else(|full| Some(full.0))).map(Event::Discarded);
        }
        match self.next_paint.take() {
            Some(_) => self.paint(now),
            None => self.vblank(now),
        }
    }

    fn paint(&mut self, now: Instant) -> Option<Event> {
        match self.screen {
            Screen::Blank => return self.latch.withdraw().map(Event::Discarded),
            Screen::Hidden => return None,
            Screen::Variable if self.latch.waiting() == 0 => {
                self.next_paint = Some(now + VARIABLE_STEP);
                self.next_vblank += VARIABLE_STEP;
                return None;
            }
            _ if now + stall(self.stalls, &mut self.random) > self.next_vblank => return None,
            _ => {}
        }
        (self.latch).set_display(self.period, self.screen == Screen::Variable);
        self.painted = self.latch.paint();
        self.painted.map(Event::Latched)
    }

    fn vblank(&mut self, now: Instant) -> Option<Event> {
        self.next_vblank = now + self.period;
        self.next_paint = Some(self.next_vblank - self.points.next_lead(self.period));
        let frame = self.painted.take();
        let resting = now - self.last_sample < Span::from_secs(1);
        if self.screen == Screen::Blank && resting && frame.is_none() {
            return None;
        }
        self.last_sample = now;
        self.sequence += 1;
        let noise = self.random.random_range(-STAMP_NOISE_NS..=STAMP_NOISE_NS);
        let sample = Sample {
            at: now + Span::from_ns(noise),
            sequence: Some(self.sequence),
            nominal: (self.screen != Screen::Variable).then_some(self.period),
        };
        let shown = Shown {
            at: now,
            refresh: sample.nominal,
            sequence: sample.sequence,
        };
        Some(Event::Vblank(sample, frame.map(|frame| (frame, shown))))
    }
}
