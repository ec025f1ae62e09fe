//! How the loader finds the layer's hooks.

#![allow(unsafe_code)]

use crate::device::Device;
use crate::hooks::{
    acquire, anti_lag, device, frame_end, instance, physical_device, present, present_wait, reflex,
    submit, surface, surface_queries, swapchain,
};
use crate::loader::Negotiation;
use crate::newer;
use crate::offers;
use ash::vk;
use std::ffi::{CStr, c_char};
use std::mem::transmute;
use vpace_shim_runtime::{OPTIONS, shielded};
use vpace_uapi::client::Engine;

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
    // SAFETY: those are the types of the hooks of these names.
    unsafe {
        type Found = vk::PFN_vkVoidFunction;
        negotiation.get_instance_proc_addr = transmute::<
            Found,
            Option<vk::PFN_vkGetInstanceProcAddr>,
        >(global_hook(c"vkGetInstanceProcAddr"));
        negotiation.get_device_proc_addr = transmute::<Found, Option<vk::PFN_vkGetDeviceProcAddr>>(
            device_hook(c"vkGetDeviceProcAddr"),
        );
    }
    negotiation.get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}

/// The OpenGL shim asks this on Zink and ANGLE, so that their frames are paced once.
#[unsafe(no_mangle)]
extern "C" fn vpace_layer_has_swapchain() -> bool {
    !crate::swapchain::SWAPCHAINS.is_empty()
}

/// A hook as the game gets it: checked against its Vulkan type, and shielded. Each argument's name
/// also stands for its type, which is taken from that Vulkan type.
macro_rules! entry {
    ($($hook:ident)::+($($argument:ident),*): $type:ty) => {{
        const HOOK: $type = $($hook)::+;
        #[allow(non_camel_case_types)]
        fn typed<$($argument: Copy,)* R: Copy>(
            _: unsafe extern "system" fn($($argument),*) -> R,
        ) -> unsafe extern "system" fn() {
            unsafe extern "system" fn entry<$($argument: Copy,)* R: Copy>($($argument: $argument),*) -> R {
                // SAFETY: these are the hook's own types, and the arguments are the game's.
                shielded(|| unsafe {
                    let hook: unsafe extern "system" fn($($argument),*) -> R = transmute(HOOK);
                    hook($($argument),*)
                })
            }
            // SAFETY: whoever asks for a function by name casts it back to that function's type.
            unsafe { transmute(entry::<$($argument,)* R> as *const ()) }
        }
        typed(HOOK)
    }};
}

/// Looks a name up among hooks.
macro_rules! hooks {
    ($wanted:expr, { $($name:literal => $($hook:ident)::+($($argument:ident),*): $type:ty,)* }) => {
        match $wanted.to_bytes() {
            $($name => Some(entry!($($hook)::+($($argument),*): $type)),)*
            _ => None,
        }
    };
}

fn global_hook(name: &CStr) -> vk::PFN_vkVoidFunction {
    hooks!(name, {
        b"vkGetInstanceProcAddr" => get_instance_proc_addr(instance, name): vk::PFN_vkGetInstanceProcAddr,
        b"vkCreateInstance" => instance::create(info, allocator, made): vk::PFN_vkCreateInstance,
        b"vkCreateDevice" => device::create(gpu, info, allocator, made): vk::PFN_vkCreateDevice,
    })
}

fn instance_hook(name: &CStr) -> vk::PFN_vkVoidFunction {
    hooks!(name, {
        b"vkDestroyInstance" => instance::destroy(instance, allocator): vk::PFN_vkDestroyInstance,
        b"vkEnumerateDeviceExtensionProperties" => physical_device::extensions(gpu, layer, count, array): vk::PFN_vkEnumerateDeviceExtensionProperties,
        b"vkGetPhysicalDeviceFeatures2" => physical_device::features(gpu, features): vk::PFN_vkGetPhysicalDeviceFeatures2,
        b"vkGetPhysicalDeviceFeatures2KHR" => physical_device::features_khr(gpu, features): vk::PFN_vkGetPhysicalDeviceFeatures2,
        b"vkGetPhysicalDeviceSurfaceCapabilities2KHR" => surface_queries::capabilities(gpu, info, answer): vk::PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR,
        b"vkGetPhysicalDeviceSurfacePresentModesKHR" => surface_queries::modes(gpu, surface, count, array): vk::PFN_vkGetPhysicalDeviceSurfacePresentModesKHR,
        b"vkCreateAndroidSurfaceKHR" => surface::create_android(instance, info, allocator, made): vk::PFN_vkCreateAndroidSurfaceKHR,
        b"vkCreateWaylandSurfaceKHR" => surface::create_wayland(instance, info, allocator, made): vk::PFN_vkCreateWaylandSurfaceKHR,
        b"vkCreateXcbSurfaceKHR" => surface::create_xcb(instance, info, allocator, made): vk::PFN_vkCreateXcbSurfaceKHR,
        b"vkCreateXlibSurfaceKHR" => surface::create_xlib(instance, info, allocator, made): vk::PFN_vkCreateXlibSurfaceKHR,
        b"vkDestroySurfaceKHR" => surface::destroy(instance, surface, allocator): vk::PFN_vkDestroySurfaceKHR,
    })
}

fn device_hook(name: &CStr) -> vk::PFN_vkVoidFunction {
    hooks!(name, {
        b"vkGetDeviceProcAddr" => get_device_proc_addr(device, name): vk::PFN_vkGetDeviceProcAddr,
        b"vkDestroyDevice" => device::destroy(device, allocator): vk::PFN_vkDestroyDevice,
        b"vkCreateSwapchainKHR" => swapchain::create(device, info, allocator, made): vk::PFN_vkCreateSwapchainKHR,
        b"vkDestroySwapchainKHR" => swapchain::destroy(device, swapchain, allocator): vk::PFN_vkDestroySwapchainKHR,
        b"vkAcquireNextImageKHR" => acquire::acquire(device, swapchain, timeout, semaphore, fence, image): vk::PFN_vkAcquireNextImageKHR,
        b"vkAcquireNextImage2KHR" => acquire::acquire2(device, info, image): vk::PFN_vkAcquireNextImage2KHR,
        b"vkQueuePresentKHR" => present::present(queue, info): vk::PFN_vkQueuePresentKHR,
        b"vkWaitForPresentKHR" => present_wait::wait(device, swapchain, id, timeout): vk::PFN_vkWaitForPresentKHR,
        b"vkWaitForPresent2KHR" => present_wait::wait2(device, swapchain, info): newer::WaitForPresent2,
        b"vkSetLatencySleepModeNV" => reflex::set_sleep_mode(device, swapchain, info): vk::PFN_vkSetLatencySleepModeNV,
        b"vkLatencySleepNV" => reflex::sleep(device, swapchain, info): vk::PFN_vkLatencySleepNV,
        b"vkSetLatencyMarkerNV" => reflex::set_marker(device, swapchain, info): vk::PFN_vkSetLatencyMarkerNV,
        b"vkGetLatencyTimingsNV" => reflex::timings(device, swapchain, info): vk::PFN_vkGetLatencyTimingsNV,
        b"vkQueueNotifyOutOfBandNV" => reflex::notify_out_of_band(queue, info): vk::PFN_vkQueueNotifyOutOfBandNV,
        b"vkAntiLagUpdateAMD" => anti_lag::update(device, data): newer::AntiLagUpdate,
    })
}

/// Hooks on busy calls, which only a game with Reflex pays for.
fn reflex_hook(device: &Device, name: &CStr) -> vk::PFN_vkVoidFunction {
    let on_submissions = hooks!(name, {
        b"vkQueueSubmit" => submit::submit(queue, count, batches, fence): vk::PFN_vkQueueSubmit,
        b"vkQueueSubmit2" => submit::submit2(queue, count, batches, fence): vk::PFN_vkQueueSubmit2,
        b"vkQueueSubmit2KHR" => submit::submit2_khr(queue, count, batches, fence): vk::PFN_vkQueueSubmit2,
    });
    let on_semaphores = hooks!(name, {
        b"vkDestroySemaphore" => reflex::destroy_semaphore(device, semaphore, allocator): vk::PFN_vkDestroySemaphore,
    });
    (on_submissions.filter(|_| device.provides.contains(&offers::REFLEX)))
        .or(on_semaphores.filter(|_| device.reflex))
}

/// As busy, and only of use under vkd3d-proton.
fn frame_end_hook(device: &Device, name: &CStr) -> vk::PFN_vkVoidFunction {
    let hook = hooks!(name, {
        b"vkQueueSubmit2" => frame_end::submit2(queue, count, batches, fence): vk::PFN_vkQueueSubmit2,
        b"vkWaitSemaphores" => frame_end::wait(device, info, timeout): vk::PFN_vkWaitSemaphores,
    });
    let wanted = OPTIONS.holds_vkd3d && !OPTIONS.settings.observe;
    hook.filter(|_| wanted && device.gpu.instance.engine == Engine::Vkd3d)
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
        let hook = (device_hook(wanted).or(frame_end_hook(&device, wanted)))
            .or(reflex_hook(&device, wanted));
        (hook.filter(|_| below.is_some() || offers::bring(&device.provides, wanted))).or(below)
    }
}
