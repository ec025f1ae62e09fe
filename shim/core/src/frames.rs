//! The frames between their present and the last word about them.

use super::aim::Sighting;
use super::rule::waits_for_vblank;
use heapless::Deque;
use vpace_uapi::census::GateKind;
use vpace_uapi::{Fate, FrameTimes, Instant, PresentMode, Rate, Span};

const CAPACITY: usize = 64;
/// Feedback is read on the game's thread, so it can take a few frames, however slow they are.
const PATIENCE: Span = Span::from_ms(500);
const PATIENCE_FRAMES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finished {
    pub times: FrameTimes,
    pub cap: Option<Rate>,
    pub gate: GateKind,
}

/// What was known when the game got its image.
#[derive(Clone, Copy, Debug)]
pub(super) struct Start {
    pub at: Instant,
    pub due: Option<Instant>,
    /// How long after `due` the gate's sleep ended.
    pub overslept: Span,
    pub aimed_at: Option<Instant>,
    pub cap: Option<Rate>,
    pub gate: GateKind,
}

impl Start {
    pub fn ungated(at: Instant) -> Self {
        Self {
            at,
            due: None,
            overslept: Span::ZERO,
            aimed_at: None,
            cap: None,
            gate: GateKind::Off,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub number: u64,
    pub start: Start,
    pub mode: PresentMode,
    /// When the game called its present.
    pub offered: Instant,
    /// When that went on to the driver.
    pub sent: Instant,
    /// It was held for the frame before it.
    pub queued: bool,
    /// When the driver's present returned.
    pub presented: Option<Instant>,
    pub ready: Option<Instant>,
    pub fate: Fate,
    pub awaits_ready: bool,
    pub awaits_fate: bool,
    pub sighting: Option<Sighting>,
}

impl Frame {
    /// When the compositor could first have latched it.
    pub fn arrived(&self) -> Option<Instant> {
        Some(self.ready?.max(self.presented?))
    }

    /// From release to arrival, without the time for which the layer or FIFO held it.
    pub fn cost(&self) -> Option<Span> {
        let in_driver = self.presented? - self.sent;
        let handed_over = match waits_for_vblank(self.mode) {
            true => self.offered,
            false => self.offered + in_driver,
        };
        Some(self.ready?.max(handed_over) - self.start.at + self.start.overslept)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Frames {
    waiting: Deque<Frame, CAPACITY>,
    last_taken: Option<Frame>,
}

impl Frames {
    /// Forgets the oldest frame if nobody has taken it in time.
    pub fn push(&mut self, frame: Frame) {
        if let Err(frame) = self.waiting.push_back(frame) {
            self.waiting.pop_front();
            self.push(frame);
        }
    }

    pub fn get(&mut self, number: u64) -> Option<&mut Frame> {
        self.waiting
            .iter_mut()
            .rev()
            .find(|frame| frame.number == number)
    }

    /// A frame, and the one presented before it.
    pub fn with_previous(&self, number: u64) -> Option<(&Frame, Option<&Frame>)> {
        let mut frames = (self.waiting.iter().rev().chain(&self.last_taken))
            .skip_while(|frame| frame.number != number);
        Some((frames.next()?, frames.next()))
    }

    /// The frame whose present has begun and not returned.
    pub fn presenting(&mut self) -> Option<&mut Frame> {
        self.waiting
            .back_mut()
            .filter(|frame| frame.presented.is_none())
    }

    pub fn drop_presenting(&mut self) {
        if self.presenting().is_some() {
            self.waiting.pop_back();
        }
    }

    pub fn take_finished(&mut self, now: Instant) -> Option<Finished> {
        let frame = *self.waiting.front()?;
        let presented = frame.presented?;
        let given_up = now == Instant::NEVER
            || self.waiting.is_full()
            || (now - presented > PATIENCE && self.waiting.len() > PATIENCE_FRAMES);
        if (frame.awaits_ready || frame.awaits_fate) && !given_up {
            return None;
        }
        self.last_taken = self.waiting.pop_front();
        Some(Finished {
            times: FrameTimes {
                number: frame.number,
                due: frame.start.due,
                started: frame.start.at,
                presented,
                ready: frame.ready,
                fate: frame.fate,
            },
            cap: frame.start.cap,
            gate: frame.start.gate,
        })
    }
}
