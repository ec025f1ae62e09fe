//! Surfaces: which window each is, and the Wayland feedback that goes with it.

#![allow(unsafe_code)]

use super::instance::{self, Instance};
use super::loader::{contain, guard};
use super::registry::Registry;
use super::wayland::{self, Presentation};
use ash::vk::{self, Handle};
use std::sync::{Arc, Mutex};
use vpace_uapi::message::WindowSystem;

pub struct Surface {
    pub system: WindowSystem,
    pub x11_id: u32,
    wayland: Option<wayland::Target>,
    /// Kept here between swapchains; the live one has it, so that they share no lock.
    idle_feedback: Mutex<Option<Presentation>>,
}

static SURFACES: Registry<Surface> = Registry::new();

impl Surface {
    fn new(system: WindowSystem, x11_id: u32, wayland: Option<wayland::Target>) -> Self {
        Self {
            system,
            x11_id,
            wayland,
            idle_feedback: Mutex::new(None),
        }
    }

    /// Surfaces of other kinds (headless, direct to a display) need no hook.
    pub fn find(instance: &Instance, handle: vk::SurfaceKHR) -> Arc<Self> {
        (SURFACES.get((instance.key, handle.as_raw())))
            .unwrap_or_else(|| Arc::new(Self::new(WindowSystem::Other, 0, None)))
    }

    pub fn lend_feedback(&self) -> Option<Presentation> {
        let idle = self.idle_feedback.lock().ok()?.take();
        idle.or_else(|| Presentation::new(self.wayland?))
    }

    pub fn return_feedback(&self, feedback: Option<Presentation>) {
        if let (Some(mut feedback), Ok(mut idle)) = (feedback, self.idle_feedback.lock()) {
            feedback.forget_frames();
            *idle = Some(feedback);
        }
    }
}

/// For surfaces that a game leaves in an instance that it destroys. It may have closed their
/// display by now, so their Wayland objects are not touched.
pub fn abandon_all(instance: &Instance) {
    SURFACES
        .remove_owned_by(instance.key)
        .for_each(std::mem::forget);
}

/// Declares the hook for one kind of surface, given how to describe it from its create info.
macro_rules! creation_hook {
    ($hook:ident, $below:ident, $info:ty, $describe:expr) => {
        pub unsafe extern "system" fn $hook(
            instance: vk::Instance,
            info: *const $info,
            allocator: *const vk::AllocationCallbacks,
            handle: *mut vk::SurfaceKHR,
        ) -> vk::Result {
            let describe: fn(&$info) -> Surface = $describe;
            // SAFETY: the arguments are the game's own, passed on.
            guard(|| unsafe {
                let owner = instance::find(instance)?;
                let result = owner.below.$below?(instance, info, allocator, handle);
                if result == vk::Result::SUCCESS {
                    SURFACES.insert((owner.key, (*handle).as_raw()), Arc::new(describe(&*info)));
                }
                Some(result)
            })
        }
    };
}

creation_hook!(
    create_android,
    create_android_surface,
    vk::AndroidSurfaceCreateInfoKHR,
    |_| { Surface::new(WindowSystem::Android, 0, None) }
);
creation_hook!(
    create_xcb,
    create_xcb_surface,
    vk::XcbSurfaceCreateInfoKHR,
    |info| { Surface::new(WindowSystem::X11, info.window, None) }
);
creation_hook!(
    create_xlib,
    create_xlib_surface,
    vk::XlibSurfaceCreateInfoKHR,
    |info| { Surface::new(WindowSystem::X11, info.window as _, None) }
);
creation_hook!(
    create_wayland,
    create_wayland_surface,
    vk::WaylandSurfaceCreateInfoKHR,
    |info| {
        // SAFETY: Vulkan's rules keep both alive for as long as the surface, which the target stays in.
        let target = unsafe { wayland::Target::new(info.display, info.surface) };
        Surface::new(WindowSystem::Wayland, 0, Some(target))
    }
);

pub unsafe extern "system" fn destroy(
    instance: vk::Instance,
    handle: vk::SurfaceKHR,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the arguments are the game's own, passed on.
    contain(|| unsafe {
        let owner = instance::find(instance)?;
        SURFACES.remove((owner.key, handle.as_raw()));
        owner.below.destroy_surface?(instance, handle, allocator);
        Some(())
    });
}
