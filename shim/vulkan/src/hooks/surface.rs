//! Notes which window each surface is.

use crate::instance;
use crate::loader::NO_WAY_DOWN;
use crate::surface::{SURFACES, Surface};
use ash::vk::{self, Handle};
use std::sync::Arc;
use vpace_shim_runtime::{WaylandSurface, Window, contain};
use vpace_uapi::message::WindowSystem;

/// Declares the hook for each kind of surface, given what its create info says of it.
macro_rules! creation_hooks {
    ($($hook:ident: $below:ident($type:ty), |$info:pat_param| $system:ident($id:expr, $wayland:expr);)*) => {$(
        pub unsafe extern "system" fn $hook(
            instance: vk::Instance,
            info: *const $type,
            allocator: *const vk::AllocationCallbacks,
            handle: *mut vk::SurfaceKHR,
        ) -> vk::Result {
            // SAFETY: the arguments are the game's own, passed on. Vulkan's rules keep a Wayland
            // display and surface alive until this surface and its swapchains are destroyed.
            let created = || unsafe {
                let owner = instance::find(instance)?;
                let result = owner.below.$below?(instance, info, allocator, handle);
                if result == vk::Result::SUCCESS {
                    let $info = &*info;
                    let surface = Surface {
                        window: Window { system: WindowSystem::$system, x11_id: $id },
                        wayland: contain(|| $wayland).flatten(),
                        conduct: Default::default(),
                    };
                    SURFACES.insert((owner.key, (*handle).as_raw()), Arc::new(surface));
                }
                Some(result)
            };
            created().unwrap_or(NO_WAY_DOWN)
        }
    )*};
}

creation_hooks! {
    create_android: create_android_surface(vk::AndroidSurfaceCreateInfoKHR), |_| Android(0, None);
    create_xcb: create_xcb_surface(vk::XcbSurfaceCreateInfoKHR), |info| X11(info.window, None);
    create_xlib: create_xlib_surface(vk::XlibSurfaceCreateInfoKHR), |info| X11(info.window as _, None);
    create_wayland: create_wayland_surface(vk::WaylandSurfaceCreateInfoKHR),
        |info| Wayland(0, WaylandSurface::new(info.display, info.surface));
}

pub unsafe extern "system" fn destroy(
    instance: vk::Instance,
    handle: vk::SurfaceKHR,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the arguments are the game's own, passed on.
    contain(|| unsafe {
        let owner = instance::find(instance)?;
        contain(|| drop(SURFACES.remove((owner.key, handle.as_raw()))));
        owner.below.destroy_surface?(instance, handle, allocator);
        Some(())
    });
}
