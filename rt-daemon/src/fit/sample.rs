//! What a fit is made from.

use vpace_uapi::{Instant, Span};

/// One vblank, as a source saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub at: Instant,
    /// The display's vblank counter. One that stands still counts as none.
    pub sequence: Option<u64>,
    /// The period that the mode claims.
    pub nominal: Option<Span>,
}
