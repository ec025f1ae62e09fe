//! What the layer keeps for a surface, and what the driver says of one.

#![allow(unsafe_code)]

use crate::instance::Gpu;
use crate::loader::enumerate;
use crate::newer::TimingCapabilities;
use ash::vk;
use std::sync::Arc;
use vpace_shim_core::ImageCounts;
use vpace_shim_runtime::registry::Registry;
use vpace_shim_runtime::{WaylandSurface, Window};

/// Surfaces of other kinds (headless, direct to a display) have none.
pub struct Surface {
    pub window: Window,
    pub wayland: Option<Arc<WaylandSurface>>,
}

pub static SURFACES: Registry<Surface> = Registry::new();

/// A failed query gives nothing.
pub struct SurfaceQueries<'a> {
    gpu: &'a Gpu,
    surface: vk::SurfaceKHR,
}

impl<'a> SurfaceQueries<'a> {
    /// # Safety
    /// `surface` is live for `'a`, and `gpu` can present to it.
    pub unsafe fn new(gpu: &'a Gpu, surface: vk::SurfaceKHR) -> Self {
        Self { gpu, surface }
    }

    pub fn modes(&self) -> Vec<vk::PresentModeKHR> {
        // SAFETY: the handles are live, and `enumerate` gives room for the count.
        (self.gpu.instance.below.surface_modes).map_or(Vec::new(), |query| unsafe {
            enumerate(|count, modes| query(self.gpu.handle, self.surface, count, modes))
        })
    }

    pub fn image_counts(&self, requested: u32) -> Option<ImageCounts> {
        let query = self.gpu.instance.below.surface_capabilities?;
        let mut limits = vk::SurfaceCapabilitiesKHR::default();
        // SAFETY: the handles are live.
        let result = unsafe { query(self.gpu.handle, self.surface, &mut limits) };
        (result == vk::Result::SUCCESS).then_some(ImageCounts {
            requested,
            min: limits.min_image_count,
            max: (limits.max_image_count != 0).then_some(limits.max_image_count),
        })
    }

    /// The stages of a present that can be timed. Only for a device with present timing.
    pub fn timed_stages(&self) -> Option<u32> {
        let query = self.gpu.instance.below.surface_capabilities2?;
        let info = vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(self.surface);
        let mut timing = TimingCapabilities::default();
        let mut capabilities = vk::SurfaceCapabilities2KHR {
            p_next: (&raw mut timing).cast(),
            ..Default::default()
        };
        // SAFETY: the handles are live.
        let result = unsafe { query(self.gpu.handle, &info, &mut capabilities) };
        (result == vk::Result::SUCCESS && timing.supported != vk::FALSE).then_some(timing.stages)
    }

    /// The modes that a swapchain made in `mode` can switch among, `mode` included, and the fewest
    /// images that `mode` works with. Only for a device that switches modes.
    pub fn compatible_with(
        &self,
        mode: vk::PresentModeKHR,
    ) -> Option<(Vec<vk::PresentModeKHR>, u32)> {
        let query = self.gpu.instance.below.surface_capabilities2?;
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
            // SAFETY: the handles are live, and `modes` has room for the count.
            let result = unsafe { query(self.gpu.handle, &info, &mut capabilities) };
            fewest_images = capabilities.surface_capabilities.min_image_count;
            *count = compatible.present_mode_count;
            result
        });
        modes.contains(&mode).then_some((modes, fewest_images))
    }
}
