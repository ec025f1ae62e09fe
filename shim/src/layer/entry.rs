//! How the loader finds the layer's hooks.

#![allow(unsafe_code)]

use super::loader::{Negotiation, contain};
use super::{acquire, create_swapchain, device, instance, present, present_wait, surface};
use ash::vk;
use std::ffi::{CStr, c_char};

/// # Safety
/// `negotiation` is the loader's.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(
    negotiation: *mut Negotiation,
) -> vk::Result {
    const VERSION: u32 = 2;
    // SAFETY: the caller's promise.
    let Some(negotiation) = unsafe { negotiation.as_mut() }.filter(|it| it.version >= VERSION)
    else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    negotiation.version = VERSION;
    negotiation.get_instance_proc_addr = Some(get_instance_proc_addr);
    negotiation.get_device_proc_addr = Some(get_device_proc_addr);
    negotiation.get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}

/// Looks a name up among hooks, each of which is checked against its Vulkan type.
macro_rules! hooks {
    ($wanted:expr, { $($name:literal => $hook:path: $type:ty,)* }) => {
        match $wanted.to_bytes() {
            // SAFETY: whoever asks for a function by name casts it back to that function's type.
            $($name => Some(unsafe { std::mem::transmute::<$type, unsafe extern "system" fn()>($hook) }),)*
            _ => None,
        }
    };
}

fn global_hook(name: &CStr) -> vk::PFN_vkVoidFunction {
    hooks!(name, {
        b"vkGetInstanceProcAddr" => get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
        b"vkCreateInstance" => instance::create: vk::PFN_vkCreateInstance,
        b"vkCreateDevice" => device::create: vk::PFN_vkCreateDevice,
    })
}

fn instance_hook(name: &CStr) -> vk::PFN_vkVoidFunction {
    hooks!(name, {
        b"vkDestroyInstance" => instance::destroy: vk::PFN_vkDestroyInstance,
        b"vkCreateAndroidSurfaceKHR" => surface::create_android: vk::PFN_vkCreateAndroidSurfaceKHR,
        b"vkCreateWaylandSurfaceKHR" => surface::create_wayland: vk::PFN_vkCreateWaylandSurfaceKHR,
        b"vkCreateXcbSurfaceKHR" => surface::create_xcb: vk::PFN_vkCreateXcbSurfaceKHR,
        b"vkCreateXlibSurfaceKHR" => surface::create_xlib: vk::PFN_vkCreateXlibSurfaceKHR,
        b"vkDestroySurfaceKHR" => surface::destroy: vk::PFN_vkDestroySurfaceKHR,
    })
}

fn device_hook(name: &CStr) -> vk::PFN_vkVoidFunction {
    hooks!(name, {
        b"vkGetDeviceProcAddr" => get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
        b"vkDestroyDevice" => device::destroy: vk::PFN_vkDestroyDevice,
        b"vkCreateSwapchainKHR" => create_swapchain::create: vk::PFN_vkCreateSwapchainKHR,
        b"vkDestroySwapchainKHR" => create_swapchain::destroy: vk::PFN_vkDestroySwapchainKHR,
        b"vkAcquireNextImageKHR" => acquire::acquire: vk::PFN_vkAcquireNextImageKHR,
        b"vkAcquireNextImage2KHR" => acquire::acquire2: vk::PFN_vkAcquireNextImage2KHR,
        b"vkQueuePresentKHR" => present::present: vk::PFN_vkQueuePresentKHR,
        b"vkWaitForPresentKHR" => present_wait::wait: vk::PFN_vkWaitForPresentKHR,
        b"vkWaitForPresent2KHR" => present_wait::wait2: present_wait::WaitForPresent2,
    })
}

/// A hook stands in only for a function that exists below, so that a game can still probe for one.
#[cfg_attr(target_os = "android", unsafe(export_name = "vkGetInstanceProcAddr"))]
unsafe extern "system" fn get_instance_proc_addr(
    handle: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: Vulkan's rules make `name` a C string and `handle` null or live.
    contain(|| unsafe {
        let wanted = CStr::from_ptr(name);
        global_hook(wanted).or_else(|| {
            let below = (instance::find(handle)?.get_proc_addr)(handle, name)?;
            instance_hook(wanted)
                .or(device_hook(wanted))
                .or(Some(below))
        })
    })
}

#[cfg_attr(target_os = "android", unsafe(export_name = "vkGetDeviceProcAddr"))]
unsafe extern "system" fn get_device_proc_addr(
    handle: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: Vulkan's rules make `name` a C string and `handle` live.
    contain(|| unsafe {
        let below = (device::find(handle)?.get_proc_addr)(handle, name)?;
        device_hook(CStr::from_ptr(name)).or(Some(below))
    })
}
