//! What the layer keeps for a surface, and what the driver says of one.

#![allow(unsafe_code)]

use crate::instance::Gpu;
use crate::loader::enumerate;
use crate::mask::{Conduct, Mask, View};
use crate::newer::TimingCapabilities;
use ash::vk::{self, Handle};
use std::sync::{Arc, Mutex};
use vpace_shim_core::ImageCounts;
use vpace_shim_runtime::registry::Registry;
use vpace_shim_runtime::{OPTIONS, WaylandSurface, Window, lock};
use vpace_uapi::message::WindowSystem;

/// Surfaces of other kinds (headless, direct to a display) have none.
pub struct Surface {
    pub window: Window,
    pub wayland: Option<Arc<WaylandSurface>>,
    pub conduct: Mutex<Conduct>,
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

    /// The view of an instance that is not simply shown the real modes, and the surface's record.
    fn masked(&self) -> Option<(View, Arc<Surface>)> {
        let view = Some(self.gpu.instance.view).filter(|&it| it != View::Real)?;
        let surface = SURFACES.get((self.gpu.instance.key, self.surface.as_raw()))?;
        // gamescope's layer makes a Wayland surface of the game's window.
        let below_gamescope = OPTIONS.settings.under_gamescope
            && surface.window.system == WindowSystem::Wayland
            && !self.gpu.has_gamescope_below();
        let view = match below_gamescope {
            _ if lock(&surface.conduct).unmasked => View::Real,
            true => view.below_gamescope(),
            false => view,
        };
        Some((view, surface))
    }

    pub fn view(&self) -> View {
        self.masked().map_or(View::Real, |(view, _)| view)
    }

    /// `None` leaves the answer to the driver.
    pub fn modes_to_show(&self) -> Option<Vec<vk::PresentModeKHR>> {
        let view = Some(self.view()).filter(|&it| it != View::Real)?;
        let offered = Some(self.modes()).filter(|it| !it.is_empty())?;
        Some(view.shown(view.mask(&offered), &offered))
    }

    /// For a new swapchain, to which the game has given this list of modes.
    pub fn next_mask(&self, listed: &[vk::PresentModeKHR]) -> Mask {
        const FIFO: vk::PresentModeKHR = vk::PresentModeKHR::FIFO;
        const RELAXED: vk::PresentModeKHR = vk::PresentModeKHR::FIFO_RELAXED;
        let Some((view, surface)) = self.masked() else {
            return Mask::NONE;
        };
        let offered = self.modes();
        let mask = view.mask(&offered);
        let ignored_relaxed = listed == [FIFO]
            && (self.compatible_with(mask.meant(FIFO)))
                .is_some_and(|(modes, _)| modes.contains(&mask.meant(RELAXED)));
        lock(&surface.conduct).creates(view, &offered, ignored_relaxed)
    }

    pub fn image_counts(&self, requested: u32) -> Option<ImageCounts> {
        let query = self.gpu.instance.below.surface_capabilities?;
        let mut limits = vk::SurfaceCapabilitiesKHR::default();
        // SAFETY: the handles are live.
        let result = unsafe { query(self.gpu.handle, self.surface, &mut limits) };
        (result == vk::Result::SUCCESS).then_some(ImageCounts {
            requested,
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
