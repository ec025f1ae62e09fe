//! What a call of the host API can fail with.

use std::io;
use vpace_uapi::os::Address;

/// Each error prints as one line that names the value, the cause and what is allowed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option or an argument is out of range.
    #[error("{0}")]
    Invalid(String),
    /// A fed time or period makes no sense. Building this allocates nothing.
    #[error(transparent)]
    Feed(#[from] FeedError),
    /// The source that was asked for by name cannot be opened.
    #[error("source {name} cannot be used: {cause}")]
    Source { name: String, cause: String },
    /// Real-time priority was required and is not to be had.
    #[error("{0}")]
    Realtime(String),
    #[error("a daemon is already running at {0}: join it, or use another session name")]
    AlreadyRunning(Box<Address>),
    #[error("no daemon is running at {0}")]
    NotRunning(Box<Address>),
    #[error("the daemon has stopped")]
    Stopped,
    /// The daemon is suspended, or has more to read than it can keep up with.
    #[error("the daemon does not answer")]
    Unresponsive,
    /// The daemon is of another release, and one side does not understand the other.
    #[error("{0}")]
    Protocol(String),
    #[error("cannot {action}: {cause}")]
    System { action: String, cause: io::Error },
    #[error("the daemon has no room for another client: it takes 256 connections")]
    Full,
}

/// Why a vblank or a margin was not taken. Nothing else has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FeedError {
    #[error("the daemon takes no vblanks: start it with the source host or auto")]
    OtherSource,
    #[error("invalid period of {period_ns} ns: a display's is from 950000 to 100000000 ns")]
    Period { period_ns: i64 },
    #[error("the vblank at {at_ns} ns is before the last one, at {last_ns} ns: times must rise")]
    Backwards { at_ns: u64, last_ns: u64 },
    #[error(
        "invalid vblank time {at_ns} ns at {now_ns} ns: use CLOCK_MONOTONIC, \
         from 10 s ago to 0.1 s ahead"
    )]
    Clock { at_ns: u64, now_ns: u64 },
    #[error("invalid margin of {margin_ns} ns: a margin is within 1 s of zero")]
    Margin { margin_ns: i64 },
}

impl Error {
    /// For `map_err`; `action` completes "cannot ...".
    pub(crate) fn system<E: Into<io::Error>>(action: &str) -> impl FnOnce(E) -> Self {
        move |cause| Self::System {
            action: action.into(),
            cause: cause.into(),
        }
    }

    /// What a failed send or receive says about the daemon.
    pub(crate) fn of_socket(cause: io::Error) -> Self {
        use io::ErrorKind::*;
        match cause.kind() {
            WouldBlock => Self::Unresponsive,
            UnexpectedEof | BrokenPipe | ConnectionReset | ConnectionRefused | NotConnected => {
                Self::Stopped
            }
            _ => Self::system("talk to the daemon")(cause),
        }
    }

    pub(crate) fn garbled(cause: impl std::fmt::Display) -> Self {
        Self::Protocol(format!("the daemon is too new for this program: {cause}"))
    }
}
