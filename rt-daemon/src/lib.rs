//! The daemon that follows the display, and the API through which a host embeds it.

#[doc(hidden)]
pub mod fit;
#[doc(hidden)]
pub mod lead;
