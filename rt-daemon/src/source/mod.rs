//! Where vblanks come from.
//!
//! The scout thread does everything that may block or allocate: it finds the game's output and
//! opens a [`Tap`] on it. The vblank thread only reads that tap, or the [`Inlet`] of a source that
//! arrives on another thread.

mod choice;
mod choreographer;
mod displays;
mod drm;
mod inlet;
mod scout;
mod spec;
mod timer;
mod x11;

pub use choice::{Demand, Surface};
pub use inlet::Inlet;
pub use scout::Scout;
pub use spec::{Source, SourceError};

use crate::fit::Sample;
use nix::errno::Errno;
use std::fmt;
use std::os::fd::{AsFd, BorrowedFd};
use vpace_uapi::{Instant, Span};

/// A source that can be followed, as against `auto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceKind {
    Drm,
    X11,
    Feedback,
    Choreographer,
    Host,
    Virtual,
}

impl SourceKind {
    /// Whether its samples come only when a game or a host sends them.
    pub fn is_fed(self) -> bool {
        matches!(self, Self::Feedback | Self::Host)
    }

    /// Whether listening keeps a real display's vblank interrupt on, and its self-refresh off.
    pub fn keeps_display_awake(self) -> bool {
        matches!(self, Self::Drm | Self::X11 | Self::Choreographer)
    }
}

impl fmt::Display for SourceKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Drm => "drm",
            Self::X11 => "x11",
            Self::Feedback => "feedback",
            Self::Choreographer => "choreographer",
            Self::Host => "host",
            Self::Virtual => "virtual",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Following(SourceKind),
    Resting,
    /// No source can be opened.
    Lacking,
}

/// A stretch of one activity on one output and mode. Each has a fit of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// Goes up with each run, so that a late event of an earlier one is known as such.
    pub number: u64,
    pub activity: Activity,
}

impl Run {
    pub const FIRST: Self = Self {
        number: 0,
        activity: Activity::Resting,
    };
}

/// What the system says of the game's output, whichever source reports its vblanks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    pub period: Option<Span>,
    pub variable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Began(Option<Mode>),
    Sample(Sample),
    /// The source itself says how long before each vblank a frame is due.
    Lead(Span),
    /// The tap is dead.
    Failed(Fault),
}

/// What travels from the vblank thread to the publish thread.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub run: Run,
    pub event: Event,
    /// When the vblank thread woke for it.
    pub woke: Instant,
}

/// Why a tap died.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the output is off")]
    Off,
    #[error("the driver reports no vblanks")]
    Unsupported,
    #[error("the X server has closed the connection")]
    Closed,
    #[error("the X server has refused a request, with error {0}")]
    Refused(u8),
    #[error("its vblanks come faster than any display's, so they are made up")]
    Flooding,
    #[error("the X server's driver has no vblanks, and makes them up on a timer")]
    MadeUp,
    #[error("{}", .0.desc())]
    Os(#[from] Errno),
}

/// An open source. Reading one never blocks, locks or allocates, and dropping one only closes it.
#[derive(Debug)]
pub enum Tap {
    Drm(drm::DrmTap),
    X11(x11::X11Tap),
    Timer(timer::TimerTap),
}

impl Tap {
    /// Call it when the descriptor is readable. It asks for the next vblank too.
    pub fn read(&mut self, now: Instant) -> Result<Option<Sample>, Fault> {
        match self {
            Self::Drm(tap) => tap.read(),
            Self::X11(tap) => tap.read(),
            Self::Timer(tap) => tap.read(now),
        }
    }
}

impl AsFd for Tap {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Self::Drm(tap) => tap.as_fd(),
            Self::X11(tap) => tap.as_fd(),
            Self::Timer(tap) => tap.as_fd(),
        }
    }
}

/// What the scout tells the vblank thread.
#[derive(Debug)]
pub struct Order {
    pub run: Run,
    pub mode: Option<Mode>,
    pub tap: Option<Tap>,
}
