//! What the layer keeps for an instance.

#![allow(unsafe_code)]

use crate::loader::{dispatch_key, enumerate, functions};
use crate::mask::View;
use crate::offers::Extensions;
use ash::vk;
use std::ffi::CStr;
use std::sync::Arc;
use vpace_shim_runtime::registry::Registry;
use vpace_uapi::client::Engine;

functions!(InstanceFunctions {
    destroy: vk::PFN_vkDestroyInstance = c"vkDestroyInstance",
    device_extensions: vk::PFN_vkEnumerateDeviceExtensionProperties =
        c"vkEnumerateDeviceExtensionProperties",
    properties: vk::PFN_vkGetPhysicalDeviceProperties = c"vkGetPhysicalDeviceProperties",
    features2: vk::PFN_vkGetPhysicalDeviceFeatures2 = c"vkGetPhysicalDeviceFeatures2",
    features2_khr: vk::PFN_vkGetPhysicalDeviceFeatures2 = c"vkGetPhysicalDeviceFeatures2KHR",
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

pub const AMD: u32 = 0x1002;
pub const NVIDIA: u32 = 0x10de;

pub struct Instance {
    pub handle: vk::Instance,
    pub key: usize,
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub below: InstanceFunctions,
    pub engine: Engine,
    pub view: View,
    /// What the layer's additions to a device depend on is enabled, on the drivers that have it.
    pub extended: bool,
}

pub static INSTANCES: Registry<Instance> = Registry::new();

/// # Safety
/// `handle` is null, or a live instance or physical device.
pub unsafe fn find(handle: impl vk::Handle + Copy) -> Option<Arc<Instance>> {
    // SAFETY: the caller's promise.
    let key = (!handle.is_null()).then(|| unsafe { dispatch_key(handle) })?;
    INSTANCES.get((key, 0))
}

/// By `VkApplicationInfo::pEngineName`.
pub fn engine_named(name: Option<&CStr>) -> Engine {
    match name.map(CStr::to_bytes) {
        Some(b"DXVK") => Engine::Dxvk,
        Some(b"vkd3d") => Engine::Vkd3d,
        _ => Engine::Native,
    }
}

/// One of an instance's physical devices, during a call that the game makes on it.
#[derive(Clone)]
pub struct Gpu {
    pub instance: Arc<Instance>,
    pub handle: vk::PhysicalDevice,
}

impl Gpu {
    /// # Safety
    /// `handle` is live for as long as the result is used.
    pub unsafe fn find(handle: vk::PhysicalDevice) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { find(handle) }.map(|instance| Self { instance, handle })
    }

    pub fn extensions(&self) -> Extensions {
        let vendor = self.properties().vendor_id;
        Extensions::new(self.extensions_below(None), self.instance.engine, vendor)
    }

    /// Software drivers copy their frames to an X server, and NVIDIA's has a way of its own.
    pub fn uses_x11_present(&self) -> bool {
        let properties = self.properties();
        properties.device_type != vk::PhysicalDeviceType::CPU && properties.vendor_id != NVIDIA
    }

    fn properties(&self) -> vk::PhysicalDeviceProperties {
        let mut properties = vk::PhysicalDeviceProperties::default();
        // SAFETY: the handle is live.
        (self.instance.below.properties)
            .inspect(|query| unsafe { query(self.handle, &mut properties) });
        properties
    }

    /// Only that layer itself answers to this name, which its manifests do not use.
    pub fn has_gamescope_below(&self) -> bool {
        !(self.extensions_below(Some(c"VK_LAYER_FROG_gamescope_wsi"))).is_empty()
    }

    fn extensions_below(&self, layer: Option<&CStr>) -> Vec<vk::ExtensionProperties> {
        let layer = layer.map_or(std::ptr::null(), CStr::as_ptr);
        // SAFETY: the handle is live, and `enumerate` gives room for the count.
        (self.instance.below.device_extensions).map_or(Vec::new(), |list| unsafe {
            enumerate(|count, items| list(self.handle, layer, count, items))
        })
    }
}
