//! The played driver: what it offers.

mod frames;
mod gpu;
mod low_latency;
mod present_timing;
mod state;

use crate::chain::Chain;
use crate::extensions::{
    ANTI_LAG, ANTI_LAG_FEATURES_TYPE, ID_2_FEATURES_TYPE, PRESENT_ID_2, PRESENT_WAIT_2,
    WAIT_2_FEATURES_TYPE,
};
use crate::link::{Layer, Negotiation, NextDevice, NextInstance, Table, hand_out};
use crate::settings::{Driver, Event};
use ash::{google, khr, nv, vk};
use state::{DEVICES, INSTANCES, SETTINGS, record, state};
use std::ffi::{CStr, c_char};

const FEATURES: [vk::StructureType; 6] = [
    vk::StructureType::from_raw(1_000_208_000),
    ANTI_LAG_FEATURES_TYPE,
    vk::StructureType::PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR,
    vk::StructureType::PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR,
    ID_2_FEATURES_TYPE,
    WAIT_2_FEATURES_TYPE,
];

#[unsafe(no_mangle)]
extern "system" fn vpace_test_driver(negotiation: &mut Negotiation) -> vk::Result {
    Driver::negotiate(negotiation)
}

impl Layer for Driver {
    fn instances() -> &'static Table<NextInstance> {
        &INSTANCES
    }

    fn devices() -> &'static Table<NextDevice> {
        &DEVICES
    }

    fn hook(name: &[u8]) -> Option<*const ()> {
        let (waits, times) = (SETTINGS.present_wait.is_some(), SETTINGS.display_timing);
        let (sleeps, stages) = (SETTINGS.low_latency, SETTINGS.present_timing.is_some());
        if let Some(hook) = SETTINGS.gpu_ms.and_then(|_| gpu::hook(name)) {
            return Some(hook);
        }
        Some(match name {
            b"vkEnumerateDeviceExtensionProperties" => extensions as _,
            b"vkGetPhysicalDeviceFeatures2" | b"vkGetPhysicalDeviceFeatures2KHR"
                if waits || sleeps || stages =>
            {
                features as _
            }
            b"vkGetPhysicalDeviceSurfacePresentModesKHR" if SETTINGS.no_mailbox => {
                modes_but_mailbox as _
            }
            b"vkCreateSwapchainKHR" => frames::create_swapchain as _,
            b"vkAcquireNextImageKHR" => frames::acquire as _,
            b"vkAcquireNextImage2KHR" => frames::acquire2 as _,
            b"vkQueuePresentKHR" => frames::present as _,
            b"vkQueueSubmit" => submit as _,
            b"vkWaitForFences" => wait_for_fences as _,
            b"vkWaitForPresentKHR" if waits => frames::wait as _,
            b"vkWaitForPresent2KHR" if waits => frames::wait2 as _,
            b"vkGetPastPresentationTimingGOOGLE" if times => frames::timings as _,
            b"vkGetRefreshCycleDurationGOOGLE" if times => frames::refresh_cycle as _,
            b"vkSetLatencySleepModeNV" if sleeps => low_latency::set_mode as _,
            b"vkLatencySleepNV" if sleeps => low_latency::sleep as _,
            b"vkSetLatencyMarkerNV" if sleeps => low_latency::mark as _,
            b"vkGetLatencyTimingsNV" if sleeps => low_latency::timings as _,
            b"vkAntiLagUpdateAMD" if sleeps => low_latency::anti_lag as _,
            b"vkGetPhysicalDeviceSurfaceCapabilities2KHR" if stages || sleeps => {
                surface_capabilities as _
            }
            b"vkSetSwapchainPresentTimingQueueSizeEXT" if stages => {
                present_timing::set_queue_size as _
            }
            b"vkGetSwapchainTimingPropertiesEXT" if stages => present_timing::properties as _,
            b"vkGetSwapchainTimeDomainPropertiesEXT" if stages => present_timing::domains as _,
            b"vkGetPastPresentationTimingEXT" if stages => present_timing::past as _,
            b"vkGetCalibratedTimestampsKHR" if stages => present_timing::calibrate as _,
            _ => return None,
        })
    }

    /// The loader itself drops the extensions that the real driver lacks.
    fn creating_device(
        info: &vk::DeviceCreateInfo,
        create: impl FnOnce() -> vk::Result,
    ) -> vk::Result {
        // SAFETY: the names and the chain are as `info` says.
        let (extensions, chain) = unsafe {
            let name = |at| CStr::from_ptr(*info.pp_enabled_extension_names.add(at));
            let names = (0..info.enabled_extension_count as usize).map(name);
            (
                names.map(|name| name.to_string_lossy().into()).collect(),
                Chain::new(info.p_next),
            )
        };
        record(Event::Device {
            extensions,
            unknown_node: chain.has_unknown_node(),
        });
        state().device_lost = false;
        // Like Mesa, it refuses a feature that it lacks.
        if chain.nodes::<()>(&FEATURES).next().is_some()
            && SETTINGS.present_wait.or(SETTINGS.present_timing).is_none()
            && !SETTINGS.low_latency
        {
            return vk::Result::ERROR_FEATURE_NOT_PRESENT;
        }
        chain.hiding(&FEATURES, create)
    }
}

unsafe extern "system" fn extensions(
    physical: vk::PhysicalDevice,
    layer: *const c_char,
    count: &mut u32,
    array: *mut vk::ExtensionProperties,
) -> vk::Result {
    let next = &INSTANCES.get(physical).raw;
    let mut added = Vec::new();
    if SETTINGS.present_wait.is_some() {
        added.extend([
            khr::present_id::NAME,
            khr::present_wait::NAME,
            PRESENT_ID_2,
            PRESENT_WAIT_2,
        ]);
    }
    if SETTINGS.present_timing.is_some() {
        added.extend([
            c"VK_EXT_present_timing",
            PRESENT_ID_2,
            khr::calibrated_timestamps::NAME,
        ]);
    }
    if SETTINGS.low_latency {
        added.extend([nv::low_latency2::NAME, ANTI_LAG, khr::present_id::NAME]);
    }
    if SETTINGS.display_timing {
        added.push(google::display_timing::NAME);
    }
    let properties = |name| {
        vk::ExtensionProperties::default()
            .spec_version(1)
            .extension_name(name)
    };
    // SAFETY: the arguments are the caller's.
    unsafe {
        if !layer.is_null() {
            return (next.fp_v1_0().enumerate_device_extension_properties)(
                physical, layer, count, array,
            );
        }
        let mut all = next
            .enumerate_device_extension_properties(physical)
            .unwrap_or_default();
        all.extend(added.into_iter().flat_map(properties));
        hand_out(&all, count, array)
    }
}

unsafe extern "system" fn modes_but_mailbox(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    count: &mut u32,
    array: *mut vk::PresentModeKHR,
) -> vk::Result {
    use vk::PresentModeKHR as Mode;
    // SAFETY: the arguments are the caller's.
    unsafe {
        hand_out(
            &[Mode::FIFO, Mode::FIFO_RELAXED, Mode::IMMEDIATE],
            count,
            array,
        )
    }
}

unsafe extern "system" fn features(
    physical: vk::PhysicalDevice,
    features: &mut vk::PhysicalDeviceFeatures2,
) {
    // SAFETY: the arguments are the caller's, and those structures have one layout.
    unsafe {
        (INSTANCES.get(physical).raw).get_physical_device_features2(physical, features);
        for node in
            Chain::new(features.p_next).nodes::<vk::PhysicalDevicePresentIdFeaturesKHR>(&FEATURES)
        {
            (*node).present_id = vk::TRUE;
        }
    }
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    if state().device_lost {
        return vk::Result::ERROR_DEVICE_LOST;
    }
    // SAFETY: the arguments are the caller's.
    unsafe { (DEVICES.get(queue).raw.fp_v1_0().queue_submit)(queue, count, batches, fence) }
}

unsafe extern "system" fn wait_for_fences(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> vk::Result {
    if state().device_lost {
        return vk::Result::ERROR_DEVICE_LOST;
    }
    // SAFETY: the arguments are the caller's.
    unsafe {
        (DEVICES.get(device).raw.fp_v1_0().wait_for_fences)(device, count, fences, all, timeout)
    }
}

unsafe extern "system" fn surface_capabilities(
    physical: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR,
    capabilities: &mut vk::SurfaceCapabilities2KHR,
) -> vk::Result {
    let query = INSTANCES
        .get(physical)
        .surfaces
        .get_physical_device_surface_capabilities2_khr;
    let ours = [vk::StructureType::from_raw(1_000_208_008)];
    // SAFETY: the arguments are the caller's, and the tag says what a node is.
    unsafe {
        for node in Chain::new(capabilities.p_next).nodes::<present_timing::Tagged<[u32; 4]>>(&ours)
        {
            (*node).fields = [
                vk::TRUE,
                vk::FALSE,
                vk::FALSE,
                1 | present_timing::FIRST_PIXEL_OUT,
            ];
        }
        let reflex = [vk::StructureType::LATENCY_SURFACE_CAPABILITIES_NV];
        for node in
            Chain::new(capabilities.p_next).nodes::<vk::LatencySurfaceCapabilitiesNV>(&reflex)
        {
            let modes = [vk::PresentModeKHR::FIFO, vk::PresentModeKHR::MAILBOX];
            let _ = hand_out(
                &modes,
                &mut (*node).present_mode_count,
                (*node).p_present_modes,
            );
        }
        query(physical, info, capabilities)
    }
}
