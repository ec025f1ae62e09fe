//! Everything that the real-time threads can say. A variant is the id; its fields are the raw
//! arguments.

use super::Level;
use crate::event::{Fault, SourceKind};
use crate::fit::NoGrid;
use std::fmt;
use vpace_uapi::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    /// On a new source or mode.
    Locked {
        source: SourceKind,
        period: Span,
    },
    Relocked {
        period: Span,
    },
    Unlocked {
        why: NoGrid,
    },
    Failed {
        source: SourceKind,
        fault: Fault,
    },
    RingFull,
}

impl Message {
    pub fn level(self) -> Level {
        match self {
            Self::RingFull => Level::Warn,
            Self::Locked { .. } => Level::Info,
            Self::Relocked { .. } | Self::Unlocked { .. } | Self::Failed { .. } => Level::Debug,
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Locked { source, period } => {
                write!(f, "grid: {:.2} Hz from source {source}", period.as_hz())
            }
            Self::Relocked { period } => write!(f, "grid regained: {:.2} Hz", period.as_hz()),
            Self::Unlocked { why } => write!(f, "grid lost: {why}"),
            Self::Failed { source, fault } => write!(f, "source {source} failed: {fault}"),
            Self::RingFull => f.write_str("the publish thread is behind, so vblanks are dropped"),
        }
    }
}
