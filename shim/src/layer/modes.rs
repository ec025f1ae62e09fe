//! Present modes as Vulkan spells them, and what a surface says of them.

#![allow(unsafe_code)]

use super::device::Device;
use super::loader::enumerate;
use crate::link::Notice;
use crate::pacing::{ImageCounts, ModeSet};
use ash::vk;
use vpace_uapi::PresentMode;

pub static UNKNOWN_MODE: Notice = Notice::new(
    "the game uses a present mode that vpace does not know; it stays, and is paced like mailbox",
);
pub static UNKNOWN_NODE: Notice = Notice::new(
    "the game chains a structure that vpace cannot copy, so its present mode stays as it asks",
);
pub static TIMED_PRESENTS: Notice =
    Notice::new("the game times its own presents, so its present mode stays as it asks");

/// What an unknown mode counts as: one that cannot be trusted to hold a cap.
pub const STAND_IN: PresentMode = PresentMode::Mailbox;

pub fn to_vulkan(mode: PresentMode) -> vk::PresentModeKHR {
    match mode {
        PresentMode::Fifo => vk::PresentModeKHR::FIFO,
        PresentMode::Relaxed => vk::PresentModeKHR::FIFO_RELAXED,
        PresentMode::Mailbox => vk::PresentModeKHR::MAILBOX,
        PresentMode::Immediate => vk::PresentModeKHR::IMMEDIATE,
    }
}

pub fn from_vulkan(mode: vk::PresentModeKHR) -> Option<PresentMode> {
    PresentMode::ALL
        .iter()
        .copied()
        .find(|&known| to_vulkan(known) == mode)
}

pub fn known(modes: &[vk::PresentModeKHR]) -> ModeSet {
    modes.iter().copied().filter_map(from_vulkan).collect()
}

/// Asks the driver about one surface. A failed query gives `None`.
pub struct SurfaceQueries<'a> {
    device: &'a Device,
    surface: vk::SurfaceKHR,
}

impl<'a> SurfaceQueries<'a> {
    /// # Safety
    /// `surface` is live for `'a`, and `device` can present to it.
    pub unsafe fn new(device: &'a Device, surface: vk::SurfaceKHR) -> Self {
        Self { device, surface }
    }

    pub fn modes(&self) -> Option<ModeSet> {
        let query = self.device.instance.below.surface_modes?;
        // SAFETY: the handles are live, and `enumerate` gives room for the count.
        let modes = enumerate(|count, modes| unsafe {
            query(self.device.physical, self.surface, count, modes)
        });
        (!modes.is_empty()).then(|| known(&modes))
    }

    pub fn image_counts(&self, requested: u32) -> Option<ImageCounts> {
        let query = self.device.instance.below.surface_capabilities?;
        let mut limits = vk::SurfaceCapabilitiesKHR::default();
        // SAFETY: the handles are live.
        unsafe { query(self.device.physical, self.surface, &mut limits) }
            .result()
            .ok()?;
        Some(ImageCounts {
            requested,
            min: limits.min_image_count,
            max: (limits.max_image_count != 0).then_some(limits.max_image_count),
        })
    }

    /// The modes that a swapchain made in `mode` can switch among, `mode` included, and the fewest
    /// images that `mode` works with.
    pub fn compatible_with(
        &self,
        mode: vk::PresentModeKHR,
    ) -> Option<(Vec<vk::PresentModeKHR>, u32)> {
        let query = (self.device.instance.below.surface_capabilities2)
            .filter(|_| self.device.switches_modes)?;
        let mut asked = vk::SurfacePresentModeEXT::default().present_mode(mode);
        let info = vk::PhysicalDeviceSurfaceInfo2KHR::default()
            .surface(self.surface)
            .push_next(&mut asked);
        let mut fewest_images = 0;
        let modes = enumerate(|count, modes| {
            let mut compatible = vk::SurfacePresentModeCompatibilityEXT {
                present_mode_count: *count,
                p_present_modes: modes,
                ..Default::default()
            };
            let mut capabilities =
                vk::SurfaceCapabilities2KHR::default().push_next(&mut compatible);
            // SAFETY: the handles are live, the extensions are on, and `modes` has room for the count.
            let result = unsafe { query(self.device.physical, &info, &mut capabilities) };
            fewest_images = capabilities.surface_capabilities.min_image_count;
            *count = compatible.present_mode_count;
            result
        });
        modes.contains(&mode).then_some((modes, fewest_images))
    }
}
