//! What a shim and the frame loop say to each other.

use crate::frame::FrameId;
use vpace_uapi::{Instant, PresentMode, Span};

/// What the shim does next, with no lock held. Then it asks again, until [`Step::Return`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Hand over the ready times and fates that have come.
    Collect,
    /// Submit the batch that times this frame's GPU work.
    AskForFence(FrameId),
    /// Sleep to exactly this time. It is never far off, so that a new cap soon ends a long wait.
    WaitUntil(Instant),
    /// Call down, then set [`Call::outcome`].
    Acquire,
    Present(Order),
    /// Pass on the finished frames, and the census if it is due.
    Report,
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub frame: FrameId,
    pub mode: PresentMode,
    pub wait: WaitRule,
    /// Ask the compositor for this frame's fate.
    pub feedback: bool,
    pub aimed: bool,
}

/// Who answers a wait for a present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitRule {
    PassThrough,
    AtCommit,
    /// The driver, unless it takes longer than this.
    Backstop(Span),
}

/// The arguments of a present, or of OpenGL's swap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Present {
    pub thread: usize,
    pub image: u32,
    /// The game's own id for it, and the mode that it names.
    pub id: Option<u64>,
    pub requested: Option<PresentMode>,
    /// The mode that something below the shim forces for now.
    pub pinned: Option<PresentMode>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    Image(u32),
    Presented,
    #[default]
    Failed,
}

/// One call of the game's. It lives on the caller's stack, so several threads can each be in one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Call {
    pub(crate) stage: Stage,
    pub(crate) present: Present,
    /// When the game's timeout ends. No wait of the gate's goes past it.
    pub(crate) deadline: Instant,
    /// To when it last meant to sleep at the gate, and when it left.
    pub(crate) slept_until: Option<Instant>,
    pub(crate) left_gate: Instant,
    pub outcome: Outcome,
}

/// Where a call has got to. Each kind of call goes through its stages in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Stage {
    Acquire,
    AcquireAtGate,
    /// Whether the frame starts with this image.
    Acquiring(bool),
    Present,
    Collected,
    Held(Order),
    Presenting,
    Presented,
    Reported,
    Woken,
    Returning,
    PresentWait(u64),
    LatencySleep,
    #[default]
    Done,
}

impl Call {
    fn new(stage: Stage, deadline: Instant) -> Self {
        Self {
            stage,
            deadline,
            ..Self::default()
        }
    }

    pub fn acquire(thread: usize, deadline: Instant) -> Self {
        let mut call = Self::new(Stage::Acquire, deadline);
        call.present.thread = thread;
        call
    }

    pub fn present(present: Present) -> Self {
        let call = Self::new(Stage::Present, Instant::NEVER);
        Self { present, ..call }
    }

    /// For a present wait that is about to succeed: it only delays the answer.
    pub fn present_wait(id: u64, deadline: Instant) -> Self {
        Self::new(Stage::PresentWait(id), deadline)
    }

    /// The game's own request to sleep before it reads input.
    pub fn latency_sleep() -> Self {
        Self::new(Stage::LatencySleep, Instant::NEVER)
    }
}
