//! How the loader finds the layer's hooks.

#![allow(unsafe_code)]

use crate::device::Device;
use crate::hooks::{
    acquire, anti_lag, device, instance, physical_device, present, present_wait, reflex, submit,
    surface, swapchain,
};
use crate::loader::Negotiation;
use crate::newer;
use crate::offers;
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

/// The OpenGL shim asks this on Zink and ANGLE, so that their frames are paced once.
#[unsafe(no_mangle)]
extern "C" fn vpace_layer_has_swapchain() -> bool {
    !crate::swapchain::SWAPCHAINS.is_empty()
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
        b"vkEnumerateDeviceExtensionProperties" => physical_device::extensions: vk::PFN_vkEnumerateDeviceExtensionProperties,
        b"vkGetPhysicalDeviceFeatures2" => physical_device::features: vk::PFN_vkGetPhysicalDeviceFeatures2,
        b"vkGetPhysicalDeviceFeatures2KHR" => physical_device::features_khr: vk::PFN_vkGetPhysicalDeviceFeatures2,
        b"vkGetPhysicalDeviceSurfaceCapabilities2KHR" => physical_device::surface_capabilities: vk::PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR,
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
        b"vkCreateSwapchainKHR" => swapchain::create: vk::PFN_vkCreateSwapchainKHR,
        b"vkDestroySwapchainKHR" => swapchain::destroy: vk::PFN_vkDestroySwapchainKHR,
        b"vkAcquireNextImageKHR" => acquire::acquire: vk::PFN_vkAcquireNextImageKHR,
        b"vkAcquireNextImage2KHR" => acquire::acquire2: vk::PFN_vkAcquireNextImage2KHR,
        b"vkQueuePresentKHR" => present::present: vk::PFN_vkQueuePresentKHR,
        b"vkWaitForPresentKHR" => present_wait::wait: vk::PFN_vkWaitForPresentKHR,
        b"vkWaitForPresent2KHR" => present_wait::wait2: newer::WaitForPresent2,
        b"vkSetLatencySleepModeNV" => reflex::set_sleep_mode: vk::PFN_vkSetLatencySleepModeNV,
        b"vkLatencySleepNV" => reflex::sleep: vk::PFN_vkLatencySleepNV,
        b"vkSetLatencyMarkerNV" => reflex::set_marker: vk::PFN_vkSetLatencyMarkerNV,
        b"vkGetLatencyTimingsNV" => reflex::timings: vk::PFN_vkGetLatencyTimingsNV,
        b"vkQueueNotifyOutOfBandNV" => reflex::notify_out_of_band: vk::PFN_vkQueueNotifyOutOfBandNV,
        b"vkAntiLagUpdateAMD" => anti_lag::update: newer::AntiLagUpdate,
    })
}

/// Hooks on busy calls, which only a game with Reflex pays for.
fn reflex_hook(device: &Device, name: &CStr) -> vk::PFN_vkVoidFunction {
    let on_submissions = hooks!(name, {
        b"vkQueueSubmit" => submit::submit: vk::PFN_vkQueueSubmit,
        b"vkQueueSubmit2" => submit::submit2: vk::PFN_vkQueueSubmit2,
        b"vkQueueSubmit2KHR" => submit::submit2_khr: vk::PFN_vkQueueSubmit2,
    });
    let on_semaphores = hooks!(name, {
        b"vkDestroySemaphore" => reflex::destroy_semaphore: vk::PFN_vkDestroySemaphore,
    });
    (on_submissions.filter(|_| device.provides.contains(&offers::REFLEX)))
        .or(on_semaphores.filter(|_| device.reflex))
}

/// A hook stands in only for a function that exists below or that the layer offers, so that a game
/// can still probe for one.
#[cfg_attr(target_os = "android", unsafe(export_name = "vkGetInstanceProcAddr"))]
unsafe extern "system" fn get_instance_proc_addr(
    handle: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: Vulkan's rules make `name` a C string and `handle` null or live.
    unsafe {
        let wanted = CStr::from_ptr(name);
        global_hook(wanted).or_else(|| {
            let below = (crate::instance::find(handle)?.get_proc_addr)(handle, name);
            let hook = instance_hook(wanted).or(device_hook(wanted));
            hook.filter(|_| below.is_some() || offers::bring(offers::ALL, wanted))
                .or(below)
        })
    }
}

#[cfg_attr(target_os = "android", unsafe(export_name = "vkGetDeviceProcAddr"))]
unsafe extern "system" fn get_device_proc_addr(
    handle: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: Vulkan's rules make `name` a C string and `handle` live.
    unsafe {
        let (device, wanted) = (crate::device::find(handle)?, CStr::from_ptr(name));
        let below = (device.get_proc_addr)(handle, name);
        let hook = device_hook(wanted).or(reflex_hook(&device, wanted));
        (hook.filter(|_| below.is_some() || offers::bring(&device.provides, wanted))).or(below)
    }
}
