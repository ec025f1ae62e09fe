//! What a shim and the frame loop say to each other.

use crate::decision::WaitRule;
use crate::frame::FrameId;
use vpace_uapi::{Instant, PresentMode};

/// What the shim does next, with no lock held. Then it asks again, until [`Step::Return`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Hand over the ready times and fates that have come. Only in acquires and presents.
    Collect,
    /// Submit the batch that times this frame's GPU work.
    AskForFence(FrameId),
    /// Sleep to exactly this time. It is never far off, so that a new cap soon ends a long wait.
    WaitUntil(Instant),
    /// Call down, then tell [`Call::returned`].
    Acquire,
    /// The same, in the mode that is ordered.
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
}

/// The arguments of a present, or of OpenGL's swap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Present {
    pub thread: usize,
    pub image: u32,
    /// The game's own id for it.
    pub id: Option<u64>,
    /// The mode that the game names for it.
    pub requested: Option<PresentMode>,
    /// The mode that something below the shim forces for now.
    pub pinned: Option<PresentMode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Image(u32),
    Presented,
    Failed,
}

/// One call of the game's, in progress. It lives on the caller's stack, so several threads can each
/// be in one.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub(crate) stage: Stage,
    pub(crate) present: Present,
    /// When the game's timeout ends. No wait of the gate's goes past it.
    pub(crate) deadline: Instant,
    pub(crate) wait: Wait,
    pub(crate) outcome: Outcome,
}

/// Where a call has got to. Each kind of call goes through its stages in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Acquire(Acquiring),
    Present(Presenting),
    PresentWait { id: u64 },
    LatencySleep,
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Acquiring {
    Entered,
    AtGate,
    /// `books`: the frame starts with this image.
    InDriver {
        books: bool,
    },
    /// The same, while there is nothing to do to frames.
    InDriverUnpaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presenting {
    Entered,
    Collected,
    /// Only a frame that has passed no gate waits here.
    AtBackstop(Order),
    Held(Order),
    InDriver,
    /// As `InDriver`, for a frame that there is nothing to do to.
    InDriverUnpaced,
    /// The same, for an image that a generator above has added.
    InDriverExtra,
    Returned,
    Reported,
    /// The next frame's.
    AtGate,
    /// The GPU may have finished the last frame meanwhile, which says what the next will cost.
    Woken,
}

/// One call's time at the gate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wait {
    /// To when it last meant to sleep.
    pub until: Option<Instant>,
    pub ended: Instant,
}

impl Wait {
    pub fn slept(&self) -> bool {
        self.until.is_some()
    }
}

impl Call {
    fn new(stage: Stage, present: Present, deadline: Instant) -> Self {
        Self {
            stage,
            present,
            deadline,
            wait: Wait::default(),
            outcome: Outcome::Failed,
        }
    }

    #[inline]
    pub fn acquire(thread: usize, deadline: Instant) -> Self {
        let present = Present {
            thread,
            ..Present::default()
        };
        Self::new(Stage::Acquire(Acquiring::Entered), present, deadline)
    }

    #[inline]
    pub fn present(present: Present) -> Self {
        Self::new(Stage::Present(Presenting::Entered), present, Instant::NEVER)
    }

    /// For a present wait that is about to succeed: it only delays the answer.
    pub fn present_wait(id: u64, deadline: Instant) -> Self {
        Self::new(Stage::PresentWait { id }, Present::default(), deadline)
    }

    /// The game's own request to sleep before it reads input.
    pub fn latency_sleep() -> Self {
        Self::new(Stage::LatencySleep, Present::default(), Instant::NEVER)
    }

    /// What the driver answered to [`Step::Acquire`] or [`Step::Present`].
    #[inline]
    pub fn returned(&mut self, outcome: Outcome) {
        self.outcome = outcome;
    }
}
