//! The Vulkan layer. It turns a game's calls into calls of the frame loop, and carries out what
//! that orders. `hooks` has the calls; the other modules keep what they share.
//!
//! An acquire or a present allocates nothing and takes only its own swapchain's locks, never
//! across a sleep or a call down. Each hook calls down outside of all that can panic, so the game
//! gets the driver's result whatever becomes of the layer's own work.

// The crate is named after the file that Android looks for.
#![allow(non_snake_case)]

mod additions;
#[cfg(any(target_os = "android", test))]
mod android;
mod chain;
mod commits;
mod device;
mod display_timing;
mod entry;
mod hooks;
mod instance;
mod loader;
mod mask;
mod modes;
mod newer;
mod offers;
mod plan;
mod present_timing;
mod questions;
mod ready;
mod shown_times;
mod sleeps;
mod surface;
mod swapchain;
mod timeout;
mod timings;
mod waited_times;
