//! What is known of each frame, from its start until the last report on it.

use crate::costs::Cost;
use heapless::Deque;
use vpace_uapi::census::{GateKind, Pacing};
use vpace_uapi::client::GatePoint;
use vpace_uapi::{Fate, FrameTimes, Instant, Rate, Span};

/// Feedback is read on the game's thread, so it can take this long, and that many frames.
const PATIENCE: (Span, usize) = (Span::from_ms(500), 6);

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

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Frame {
    pub id: FrameId,
    pub started: Instant,
    /// `None` if it passed no gate, and so books its slot in its present.
    pub point: Option<GatePoint>,
    pub pacing: Option<Pacing>,
    /// It slept at the gate.
    pub gated: bool,
    pub due: Option<Instant>,
    pub aimed_at: Option<Instant>,
    /// What to add to the time from its start to get its cost: how late the gate's sleep ended, less
    /// any wait for an image. `None` if its times say nothing of its work.
    pub correction: Option<Span>,
    pub image: Option<u32>,
    /// When the game says that it read input, and the present id that it gave with that.
    pub input: Option<(Instant, u64)>,
    /// When the game asked for its image, and how long after the present before.
    pub asked: (Instant, Span),
    /// When the game called its present, when that went on to the driver, and when it returned.
    pub offered: Instant,
    pub sent: Instant,
    pub presented: Option<Instant>,
    /// It is early, and was offered as soon as a held present had returned.
    pub stood_behind: bool,
    pub waits_for_vblank: bool,
    /// Its present was held for the frame before it.
    pub queued: bool,
    pub ready: Option<Instant>,
    pub fate: Fate,
    pub awaits_ready: bool,
    pub awaits_fate: bool,
    /// Where it is credibly said to have been shown, and whether the frame before had the vblank before.
    pub vblank: Option<Instant>,
    pub follows_directly: bool,
}

impl Frame {
    /// When the compositor could first have latched it.
    pub fn arrived(&self) -> Option<Instant> {
        Some(self.ready?.max(self.presented?))
    }

    /// The GPU had finished the frame before by `free`, and this one by `ready`.
    pub fn cost(&self, free: Instant, ready: Instant) -> Option<Cost> {
        let (began, presented) = (self.started - self.correction?, self.presented?);
        // FIFO's present waits for the display. Any other's time in the driver is work.
        let handed_over = self.offered + (presented - self.sent) * (!self.waits_for_vblank).into();
        let on_gpu = (ready - self.offered).max(Span::ZERO);
        let whole = (ready.max(handed_over) - began).max(on_gpu);
        Some(Cost {
            at: self.asked.0,
            pause: self.asked.1,
            gated: self.gated,
            whole,
            cpu: whole - on_gpu,
            gpu: on_gpu.min(ready - free),
        })
    }
}

/// The last that was taken, and all that the game has offered since, oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Frames {
    pub list: Deque<Frame, 64>,
    pub newest: FrameId,
    taken: FrameId,
}

impl Frames {
    /// The oldest is forgotten if nobody has taken it in time.
    pub fn push(&mut self, mut frame: Frame) -> FrameId {
        (self.newest, frame.id) = (self.newest + 1, self.newest + 1);
        self.list.pop_back_if(|it| it.presented.is_none());
        if self.list.is_full() {
            self.list.pop_front();
        }
        self.list.extend([frame]);
        frame.id
    }

    pub fn get(&self, id: FrameId) -> Option<&Frame> {
        self.list.iter().rfind(|frame| frame.id == id)
    }

    pub fn get_mut(&mut self, id: FrameId) -> Option<&mut Frame> {
        self.list.iter_mut().rfind(|frame| frame.id == id)
    }

    /// Whether more frames await their fences than any GPU is ever behind by.
    pub fn are_unfenced(&self) -> bool {
        self.list.iter().filter(|it| it.awaits_ready).count() > PATIENCE.1
    }

    pub fn take_finished(&mut self, now: Instant) -> Option<Finished> {
        let frame = *self.list.iter().find(|it| it.id > self.taken)?;
        let presented = frame.presented?;
        let is_stale = now - presented > PATIENCE.0 && self.list.len() > PATIENCE.1;
        let given_up = is_stale || now == Instant::NEVER || self.list.is_full();
        if (frame.awaits_ready || frame.awaits_fate) && !given_up {
            return None;
        }
        self.taken = frame.id;
        self.list.pop_front_if(|it| it.id < frame.id);
        Some(Finished {
            times: FrameTimes {
                number: frame.id,
                due: frame.due.map(|due| due.min(frame.sent)),
                started: frame.input.map_or(frame.started, |(at, _)| at),
                presented,
                ready: frame.ready,
                fate: frame.fate,
            },
            cap: frame.pacing.and_then(|it| it.cap),
            gate: frame.pacing.map_or(GateKind::Off, |it| it.gate),
            gate_point: frame.point.unwrap_or(GatePoint::Acquire),
        })
    }
}
