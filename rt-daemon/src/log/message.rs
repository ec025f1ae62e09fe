//! Everything that the real-time threads can say. A variant is the id; its fields are the raw
//! arguments.

use super::Level;
use crate::event::{Fault, SourceKind};
use crate::fit::NoGrid;
use vpace_uapi::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Message {
    /// On a new source or mode.
    #[error("grid: {:.2} Hz from source {kind}", .period.as_hz())]
    Locked { kind: SourceKind, period: Span },
    #[error("grid regained: {:.2} Hz", .period.as_hz())]
    Relocked { period: Span },
    #[error("grid lost: {why}")]
    Unlocked { why: NoGrid },
    #[error("source {kind} failed: {fault}")]
    Failed { kind: SourceKind, fault: Fault },
    #[error("the publish thread is behind, so vblanks are dropped")]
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
