//! The Vulkan layer, and the pure pacing logic inside it.

// The crate is named after the file that Android looks for.
#![allow(non_snake_case)]

mod layer;
mod link;
mod options;
#[doc(hidden)]
pub use vpace_shim_core as pacing;
mod platform;
#[doc(hidden)]
pub mod sleeper;
