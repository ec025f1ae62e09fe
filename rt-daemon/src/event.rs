//! What the sources tell the publish thread, and what it makes of them.

use crate::fit::{NoGrid, Sample};
use nix::errno::Errno;
use std::fmt;
use vpace_uapi::{Instant, Span};

/// A source that can be followed, as against `auto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceKind {
    Drm,
    X11,
    /// What `x11` turns out to be on Xwayland: the frame callbacks of the game's window.
    Xwayland,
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

    /// Whether its samples come only with a game's frames.
    pub fn needs_frames(self) -> bool {
        matches!(self, Self::Feedback | Self::Xwayland)
    }

    /// Whether it reports vblanks whatever games and hosts do.
    pub fn runs_by_itself(self) -> bool {
        !self.is_fed() && !self.needs_frames()
    }
}

impl fmt::Display for SourceKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Drm => "drm",
            Self::X11 | Self::Xwayland => "x11",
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    pub period: Option<Span>,
    pub variable: bool,
    /// The game's window is an X server's, whose shown times name no rate at any display.
    pub on_x11: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Began(Option<Mode>),
    Sample(Sample),
    /// A vblank that showed a frame, and when the game had handed that frame over.
    Shown {
        sample: Sample,
        committed: Instant,
    },
    /// The source has no true times for now.
    Lost(NoGrid),
    /// The source itself says how long before each vblank a frame is due.
    Lead(Span),
    /// The reader is dead.
    Failed(Fault),
}

impl Event {
    pub fn sample(self) -> Option<Sample> {
        match self {
            Self::Sample(sample) | Self::Shown { sample, .. } => Some(sample),
            _ => None,
        }
    }
}

/// What travels from the vblank thread to the publish thread.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub run: Run,
    pub event: Event,
    /// When the vblank thread woke for it.
    pub woke: Instant,
}

/// Why a reader died.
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

/// Why there is no grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Absence {
    #[error("the daemon is paused")]
    Paused,
    #[error("the source rests while no game is attached")]
    Resting,
    #[error("no source of vblanks works")]
    NoSource,
    #[error(transparent)]
    Failed(Fault),
    #[error(transparent)]
    Unfit(NoGrid),
}

impl Absence {
    /// Whether a few samples would end it.
    pub fn is_passing(self) -> bool {
        matches!(
            self,
            Self::Resting | Self::Unfit(NoGrid::NoSamples | NoGrid::Locking)
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Health {
    pub run: Run,
    /// `None` while there is a grid.
    pub absence: Option<Absence>,
}
