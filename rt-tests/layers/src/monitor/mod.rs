//! A played display, for a GPU that has none: any driver gets a headless surface and a swapchain.
//!
//! The images, the queue and the fences are the driver's. What becomes of each frame is told through
//! `VK_GOOGLE_display_timing`, and written to a file.

mod scanout;
mod swapchain;

use crate::link::{Layer, Negotiation, NextDevice, NextInstance, Table, hand_out};
use crate::settings::Monitor;
use ash::vk::{self, Handle};
use std::ffi::c_char;
use std::sync::LazyLock;

static INSTANCES: Table<NextInstance> = Table::new();
static DEVICES: Table<NextDevice> = Table::new();
static SETTINGS: LazyLock<Monitor> = LazyLock::new(|| {
    let text = std::env::var(Monitor::VARIABLE).expect("the display's settings are given");
    serde_json::from_str(&text).expect("the display's settings are whole")
});

/// The driver's extensions of these kinds would be given a swapchain that it never made.
const HIDDEN: [&str; 5] = ["present", "swapchain_", "latency", "anti_lag", "display"];

#[unsafe(no_mangle)]
extern "system" fn vpace_test_monitor(negotiation: &mut Negotiation) -> vk::Result {
    Monitor::negotiate(negotiation)
}

impl Layer for Monitor {
    fn instances() -> &'static Table<NextInstance> {
        &INSTANCES
    }

    fn devices() -> &'static Table<NextDevice> {
        &DEVICES
    }

    fn hook(name: &[u8]) -> Option<*const ()> {
        Some(match name {
            b"vkEnumerateDeviceExtensionProperties" => extensions as _,
            b"vkCreateHeadlessSurfaceEXT" => create_surface as _,
            b"vkDestroySurfaceKHR" => destroy_surface as _,
            b"vkGetPhysicalDeviceSurfaceSupportKHR" => support as _,
            b"vkGetPhysicalDeviceSurfaceCapabilitiesKHR" => capabilities as _,
            b"vkGetPhysicalDeviceSurfaceCapabilities2KHR" => capabilities2 as _,
            b"vkGetPhysicalDeviceSurfaceFormatsKHR" => formats as _,
            b"vkGetPhysicalDeviceSurfacePresentModesKHR" => modes as _,
            name => return swapchain::hook(name),
        })
    }
}

unsafe extern "system" fn extensions(
    physical: vk::PhysicalDevice,
    layer: *const c_char,
    count: &mut u32,
    array: *mut vk::ExtensionProperties,
) -> vk::Result {
    let next = &INSTANCES.get(physical).raw;
    // SAFETY: the arguments are the caller's.
    unsafe {
        if !layer.is_null() {
            let enumerate = next.fp_v1_0().enumerate_device_extension_properties;
            return enumerate(physical, layer, count, array);
        }
        let mut all = (next.enumerate_device_extension_properties(physical)).unwrap_or_default();
        all.retain(|it| {
            let name = it.extension_name_as_c_str().unwrap_or_default();
            !(HIDDEN.iter()).any(|part| name.to_string_lossy().contains(part))
        });
        let timing = vk::ExtensionProperties::default().spec_version(1);
        all.extend(timing.extension_name(ash::google::display_timing::NAME));
        hand_out(&all, count, array)
    }
}

extern "system" fn create_surface(
    _: vk::Instance,
    _: &vk::HeadlessSurfaceCreateInfoEXT,
    _: *const vk::AllocationCallbacks,
    surface: &mut vk::SurfaceKHR,
) -> vk::Result {
    *surface = vk::SurfaceKHR::from_raw(1);
    vk::Result::SUCCESS
}

extern "system" fn destroy_surface(_: vk::Instance, _: vk::SurfaceKHR, _: *const ()) {}

extern "system" fn support(
    _: vk::PhysicalDevice,
    _family: u32,
    _: vk::SurfaceKHR,
    supported: &mut vk::Bool32,
) -> vk::Result {
    *supported = vk::TRUE;
    vk::Result::SUCCESS
}

extern "system" fn capabilities(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    capabilities: &mut vk::SurfaceCapabilitiesKHR,
) -> vk::Result {
    use vk::ImageUsageFlags as Usage;
    let square = |side| vk::Extent2D::default().width(side).height(side);
    *capabilities = vk::SurfaceCapabilitiesKHR::default()
        .min_image_count(3)
        .max_image_count(8)
        .current_extent(square(u32::MAX))
        .min_image_extent(square(1))
        .max_image_extent(square(4096))
        .max_image_array_layers(1)
        .supported_transforms(vk::SurfaceTransformFlagsKHR::IDENTITY)
        .current_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
        .supported_composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
        .supported_usage_flags(Usage::COLOR_ATTACHMENT | Usage::TRANSFER_DST);
    vk::Result::SUCCESS
}

extern "system" fn capabilities2(
    physical: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR,
    answer: &mut vk::SurfaceCapabilities2KHR,
) -> vk::Result {
    capabilities(physical, info.surface, &mut answer.surface_capabilities)
}

unsafe extern "system" fn formats(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    count: &mut u32,
    array: *mut vk::SurfaceFormatKHR,
) -> vk::Result {
    let only = vk::SurfaceFormatKHR::default().format(vk::Format::B8G8R8A8_UNORM);
    // SAFETY: the arguments are the caller's.
    unsafe { hand_out(&[only], count, array) }
}

unsafe extern "system" fn modes(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    count: &mut u32,
    array: *mut vk::PresentModeKHR,
) -> vk::Result {
    let modes = [vk::PresentModeKHR::FIFO, vk::PresentModeKHR::MAILBOX];
    // SAFETY: the arguments are the caller's.
    unsafe { hand_out(&modes, count, array) }
}
