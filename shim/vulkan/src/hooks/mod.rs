//! The Vulkan calls that the layer stands in for. Their arguments are the game's own, valid by
//! Vulkan's rules, which is what each of their `unsafe` blocks relies on first.

#![allow(unsafe_code)]

pub mod acquire;
pub mod anti_lag;
pub mod device;
pub mod frame_end;
pub mod instance;
pub mod physical_device;
pub mod present;
pub mod present_wait;
pub mod reflex;
pub mod submit;
pub mod surface;
pub mod surface_queries;
pub mod swapchain;
#[cfg(test)]
mod tests;
