//! Instances: the functions below, and the extensions that a live change of mode needs.

#![allow(unsafe_code)]

use super::loader::{Below, Extensions, contain, dispatch_key, functions, guard};
use super::registry::Registry;
use super::surface;
use crate::link::Link;
use crate::options::OPTIONS;
use ash::{ext, khr, vk};
use std::sync::Arc;

functions!(InstanceFunctions {
    destroy: vk::PFN_vkDestroyInstance = c"vkDestroyInstance",
    device_extensions: vk::PFN_vkEnumerateDeviceExtensionProperties =
        c"vkEnumerateDeviceExtensionProperties",
    create_android_surface: vk::PFN_vkCreateAndroidSurfaceKHR = c"vkCreateAndroidSurfaceKHR",
    create_wayland_surface: vk::PFN_vkCreateWaylandSurfaceKHR = c"vkCreateWaylandSurfaceKHR",
    create_xcb_surface: vk::PFN_vkCreateXcbSurfaceKHR = c"vkCreateXcbSurfaceKHR",
    create_xlib_surface: vk::PFN_vkCreateXlibSurfaceKHR = c"vkCreateXlibSurfaceKHR",
    destroy_surface: vk::PFN_vkDestroySurfaceKHR = c"vkDestroySurfaceKHR",
    surface_modes: vk::PFN_vkGetPhysicalDeviceSurfacePresentModesKHR =
        c"vkGetPhysicalDeviceSurfacePresentModesKHR",
    surface_capabilities: vk::PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR =
        c"vkGetPhysicalDeviceSurfaceCapabilitiesKHR",
    surface_capabilities2: vk::PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR =
        c"vkGetPhysicalDeviceSurfaceCapabilities2KHR",
});

functions!(GlobalFunctions {
    create: vk::PFN_vkCreateInstance = c"vkCreateInstance",
});

pub struct Instance {
    pub handle: vk::Instance,
    pub key: usize,
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub below: InstanceFunctions,
    /// What `swapchain_maintenance1` depends on is enabled, on the drivers that have it.
    pub surface_maintenance: bool,
}

static INSTANCES: Registry<Instance> = Registry::new();

/// # Safety
/// `handle` is null, or a live instance or physical device.
pub unsafe fn find(handle: impl vk::Handle + Copy) -> Option<Arc<Instance>> {
    // SAFETY: the caller's promise.
    INSTANCES.get((
        (!handle.is_null()).then(|| unsafe { dispatch_key(handle) })?,
        0,
    ))
}

pub unsafe extern "system" fn create(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    handle: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the arguments are the loader's, and `extended` points to nothing that dies before it.
    guard(|| unsafe {
        let below = Below::find(
            (*info).p_next,
            vk::StructureType::LOADER_INSTANCE_CREATE_INFO,
        )?;
        let get_proc_addr = (*below.link).get_instance_proc_addr;
        let create =
            GlobalFunctions::load(|name| get_proc_addr(vk::Instance::null(), name.as_ptr()))
                .create?;

        // A layer cannot ask which instance extensions exist; the loader hands each driver only
        // those that it has.
        let mut extensions = Extensions::new(
            (*info).pp_enabled_extension_names,
            (*info).enabled_extension_count,
        );
        let wanted = extensions.has(khr::surface::NAME) && !OPTIONS.settings.observe;
        extensions.add(khr::get_physical_device_properties2::NAME);
        extensions.add(khr::get_surface_capabilities2::NAME);
        extensions.add(ext::surface_maintenance1::NAME);
        let extended = (*info).enabled_extension_names(&extensions.0);

        let (result, surface_maintenance) = below.create(wanted, |add| {
            create(if add { &extended } else { info }, allocator, handle)
        });
        if result == vk::Result::SUCCESS {
            let instance = Instance {
                handle: *handle,
                key: dispatch_key(*handle),
                get_proc_addr,
                below: InstanceFunctions::load(|name| get_proc_addr(*handle, name.as_ptr())),
                surface_maintenance,
            };
            INSTANCES.insert((instance.key, 0), Arc::new(instance));
        }
        Some(result)
    })
}

pub unsafe extern "system" fn destroy(
    handle: vk::Instance,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the arguments are the game's own, passed on.
    contain(|| unsafe {
        let instance = INSTANCES.remove((find(handle)?.key, 0))?;
        surface::abandon_all(&instance);
        instance.below.destroy?(handle, allocator);
        // Wine and many engines end by `_exit`, which runs no exit handler.
        Link::flush();
        Some(())
    });
}
