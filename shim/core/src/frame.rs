//! What is known of one frame.

use crate::rule::waits_for_vblank;
use vpace_uapi::census::GateKind;
use vpace_uapi::client::GatePoint;
use vpace_uapi::{Fate, FrameTimes, Instant, PresentMode, Rate, Span};

/// Counts a swapchain's presents, from 1.
pub type FrameId = u64;

/// A frame of which nothing more will be heard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finished {
    pub times: FrameTimes,
    pub cap: Option<Rate>,
    pub gate: GateKind,
    /// Where `times.started` was taken.
    pub gate_point: GatePoint,
}

/// What was known when a frame passed the gate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Start {
    pub at: Instant,
    pub point: GatePoint,
    pub due: Option<Instant>,
    /// What to add to the time from `at` to get the frame's cost: how late the gate's sleep ended,
    /// less any wait for an image. `None` if the work began at some unknown time before.
    pub correction: Option<Span>,
    pub aimed_at: Option<Instant>,
    pub cap: Option<Rate>,
    pub gate: GateKind,
    pub image: Option<u32>,
    /// When the game says that it read input, and the present id that it gave with that.
    pub input: Option<(Instant, u64)>,
}

impl Start {
    pub fn ungated(at: Instant) -> Self {
        Self {
            at,
            point: GatePoint::Acquire,
            due: None,
            correction: None,
            aimed_at: None,
            cap: None,
            gate: GateKind::Off,
            image: None,
            input: None,
        }
    }
}

/// The compositor's report on a frame, once it is found credible.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scanout {
    pub vblank: Instant,
    /// The frame before had the vblank before.
    pub follows_directly: bool,
}

/// How long a frame took, and how long it kept the busier of the CPU and the GPU.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Need {
    pub whole: Span,
    pub busier: Span,
    pub point: GatePoint,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub id: FrameId,
    pub start: Start,
    pub mode: PresentMode,
    /// When the game called its present.
    pub offered: Instant,
    /// When that went on to the driver.
    pub sent: Instant,
    /// Its present was held for the frame before it.
    pub queued: bool,
    /// When the driver's present returned.
    pub presented: Option<Instant>,
    pub ready: Option<Instant>,
    pub fate: Fate,
    pub awaits_ready: bool,
    pub awaits_fate: bool,
    pub scanout: Option<Scanout>,
}

impl Frame {
    pub fn new(id: FrameId, start: Start, mode: PresentMode, offered: Instant) -> Self {
        Self {
            id,
            start,
            mode,
            offered,
            sent: offered,
            queued: false,
            presented: None,
            ready: None,
            fate: Fate::Unknown,
            awaits_ready: false,
            awaits_fate: false,
            scanout: None,
        }
    }

    /// When the compositor could first have latched it.
    pub fn arrived(&self) -> Option<Instant> {
        Some(self.ready?.max(self.presented?))
    }

    /// From release to arrival, without the time for which the shim or FIFO held it.
    pub fn cost(&self) -> Option<Span> {
        let in_driver = self.presented? - self.sent;
        let handed_over = match waits_for_vblank(self.mode) {
            true => self.offered,
            false => self.offered + in_driver,
        };
        Some(self.ready?.max(handed_over) - self.start.at + self.start.correction?)
    }

    pub fn need(&self, before: &Self) -> Option<Need> {
        let (ready, whole, free) = (self.ready?, self.cost()?, before.ready?);
        let on_gpu = (ready - self.offered).max(Span::ZERO);
        // A game whose present waits for its GPU, and which starts from there, cannot overlap with it.
        let from_present = matches!(self.start.point, GatePoint::Present | GatePoint::Swap);
        let blocked = self.presented? > ready - on_gpu / 8 && !waits_for_vblank(self.mode);
        let busier = match from_present && blocked && self.sent < ready {
            true => whole,
            false => (whole - on_gpu).max(ready - self.offered.max(free)),
        };
        let point = self.start.point;
        Some(Need {
            whole,
            busier,
            point,
        })
    }

    /// The same, where the GPU's work cannot be timed.
    pub fn need_without_fence(mut self) -> Option<Need> {
        self.ready = Some(self.offered);
        self.need(&self)
    }

    pub fn finished(&self) -> Option<Finished> {
        let start = &self.start;
        Some(Finished {
            times: FrameTimes {
                number: self.id,
                due: start.due,
                started: start.input.map_or(start.at, |(at, _)| at),
                presented: self.presented?,
                ready: self.ready,
                fate: self.fate,
            },
            cap: start.cap,
            gate: start.gate,
            gate_point: start.point,
        })
    }
}
