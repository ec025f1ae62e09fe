//! What vpace's daemon and its Vulkan layer share: time, the grid, the page and the messages.
//!
//! `docs/reference/protocol.md` gives the byte layouts. Everything outside [`os`] and `dxvk` is `no_std`, reads no
//! clock and allocates nothing.

#![cfg_attr(not(any(feature = "os", test)), no_std)]

#[doc(hidden)]
pub mod cadence;
mod cap;
mod cap_setting;
pub mod census;
pub mod client;
pub mod control;
#[doc(hidden)]
pub mod controls;
#[cfg(feature = "os")]
#[doc(hidden)]
pub mod dxvk;
pub mod env;
mod frame;
mod grid;
pub mod latch;
pub mod message;
mod mode;
mod note;
#[cfg(feature = "os")]
pub mod os;
pub mod page;
mod record;
mod time;
pub mod wire;
#[doc(hidden)]
pub mod xwayland;

pub use cap::{Cap, CapError, Rate, even_divisor, limiter_divisor};
pub use cap_setting::{CapSetting, CapSettingError};
pub use frame::{Fate, FrameTimes, Shown};
pub use grid::Grid;
pub use mode::{Generation, GenerationError, PresentMode, PresentModeError};
pub use note::VsyncNote;
pub use record::{Limiter, Record};
pub use time::{Instant, Span};
