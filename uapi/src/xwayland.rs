//! Xwayland answers NotifyMSC at a window's next frame callback, and if none is on its way, from a timer.

use crate::Span;
use core::ops::Range;

/// When the timer answers. It is set to 17 ms, and counts whole ones.
pub const TIMER: Range<Span> = Span::from_us(15_500)..Span::from_us(18_500);
/// It takes longer than this for a window that the compositor has hidden.
pub const HIDDEN_TIMER: Span = Span::from_ms(500);
