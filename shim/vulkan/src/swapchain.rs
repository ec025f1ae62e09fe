//! What the layer keeps for one swapchain.

use crate::commits::Commits;
use crate::device::Device;
use crate::modes::Modes;
use crate::ready::Fences;
use crate::registry::Registry;
use ash::vk::{self, Handle};
use std::sync::Arc;
use vpace_shim_runtime::Runner;

/// It begins with what every frame touches, so that a frame misses few caches.
#[repr(C)]
pub struct Swapchain {
    pub device: Arc<Device>,
    pub modes: Modes,
    /// Present ids end here, since the driver does not know them.
    pub keeps_ids: bool,
    /// Shown times come from `VK_GOOGLE_display_timing`, so a present must number its frame.
    pub display_timing: bool,
    pub runner: Runner,
    pub fences: Fences,
    pub commits: Commits,
}

pub static SWAPCHAINS: Registry<Swapchain> = Registry::new();

pub fn find(device_key: usize, handle: vk::SwapchainKHR) -> Option<Arc<Swapchain>> {
    SWAPCHAINS.get((device_key, handle.as_raw()))
}

impl Swapchain {
    /// Ends every wait and all use of the device.
    pub fn close(&self) {
        self.commits.close();
        self.runner.close();
        self.fences.close();
    }
}
