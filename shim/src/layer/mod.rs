//! The Vulkan layer: a thin shell that acts on what [`crate::pacing`] decides.
//!
//! An acquire or a present allocates nothing and takes only its own swapchain's locks, never
//! while it sleeps or while the driver acquires or presents. A panic inside the pacing logic
//! turns pacing off for that swapchain, and the call goes through to the driver.

mod acquire;
#[cfg(any(target_os = "android", test))]
mod android;
mod chain;
mod coast;
mod commits;
mod create_swapchain;
mod device;
mod display_timing;
mod entry;
mod instance;
mod loader;
mod modes;
mod present;
mod present_wait;
mod ready;
mod registry;
mod surface;
mod swapchain;
mod wayland;
