//! The frames between their present and the last word about them.

use heapless::Deque;
use vpace_uapi::census::GateKind;
use vpace_uapi::{Fate, FrameTimes, Instant, Rate, Span};

const CAPACITY: usize = 64;
/// Feedback is read on the game's thread, so it can take a few frames, however slow they are.
const PATIENCE: Span = Span::from_ms(500);
const PATIENCE_FRAMES: usize = 4;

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
    pub cap: Option<Rate>,
    pub gate: GateKind,
}

impl Start {
    pub fn ungated(at: Instant) -> Self {
        Self {
            at,
            due: None,
            cap: None,
            gate: GateKind::Off,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub number: u64,
    pub start: Start,
    /// When the driver's present returned.
    pub presented: Option<Instant>,
    pub ready: Option<Instant>,
    pub fate: Fate,
    pub awaits_ready: bool,
    pub awaits_fate: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Frames(Deque<Frame, CAPACITY>);

impl Frames {
    /// Forgets the oldest frame if nobody has taken it in time.
    pub fn push(&mut self, frame: Frame) {
        if let Err(frame) = self.0.push_back(frame) {
            self.0.pop_front();
            self.push(frame);
        }
    }

    pub fn get(&mut self, number: u64) -> Option<&mut Frame> {
        self.0.iter_mut().rev().find(|frame| frame.number == number)
    }

    /// The frame whose present has begun and not returned.
    pub fn presenting(&mut self) -> Option<&mut Frame> {
        self.0.back_mut().filter(|frame| frame.presented.is_none())
    }

    pub fn drop_presenting(&mut self) {
        if self.presenting().is_some() {
            self.0.pop_back();
        }
    }

    pub fn take_finished(&mut self, now: Instant) -> Option<Finished> {
        let frame = *self.0.front()?;
        let presented = frame.presented?;
        let given_up = now == Instant::NEVER
            || self.0.is_full()
            || (now - presented > PATIENCE && self.0.len() > PATIENCE_FRAMES);
        if (frame.awaits_ready || frame.awaits_fate) && !given_up {
            return None;
        }
        self.0.pop_front();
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
