//! Adds the layer's offers to what a physical device says of itself.

use crate::chain;
use crate::instance::{Gpu, InstanceFunctions};
use crate::loader::{NO_WAY_DOWN, hand_out};
use ash::vk;
use std::ffi::c_char;
use vpace_shim_runtime::contain;

pub unsafe extern "system" fn extensions(
    physical: vk::PhysicalDevice,
    layer: *const c_char,
    count: *mut u32,
    array: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: the arguments are the game's own.
    let listed = || unsafe {
        let gpu = Gpu::find(physical)?;
        let of_the_device = layer.as_ref().is_none_or(|&first| first == 0);
        Some(
            match of_the_device
                .then(|| contain(|| gpu.extensions()))
                .flatten()
            {
                Some(known) if !known.offers.is_empty() => {
                    hand_out(&known.all(), &mut *count, array)
                }
                _ => gpu.instance.below.device_extensions?(physical, layer, count, array),
            },
        )
    };
    listed().unwrap_or(NO_WAY_DOWN)
}

pub unsafe extern "system" fn features(
    physical: vk::PhysicalDevice,
    features: *mut vk::PhysicalDeviceFeatures2,
) {
    // SAFETY: the arguments are the game's own.
    unsafe { query_features(physical, features, |below| below.features2) };
}

pub unsafe extern "system" fn features_khr(
    physical: vk::PhysicalDevice,
    features: *mut vk::PhysicalDeviceFeatures2,
) {
    // SAFETY: the arguments are the game's own.
    unsafe { query_features(physical, features, |below| below.features2_khr) };
}

unsafe fn query_features(
    physical: vk::PhysicalDevice,
    features: *mut vk::PhysicalDeviceFeatures2,
    function: fn(&InstanceFunctions) -> Option<vk::PFN_vkGetPhysicalDeviceFeatures2>,
) -> Option<()> {
    // SAFETY: the arguments are the game's own, and every offered feature has this layout.
    unsafe {
        let gpu = Gpu::find(physical)?;
        let query = function(&gpu.instance.below)?;
        let offered = contain(|| gpu.extensions().offered_features()).unwrap_or_default();
        for node in chain::hiding(features.cast(), &offered, || query(physical, features)).1 {
            (*node.cast::<vk::PhysicalDevicePresentIdFeaturesKHR>()).present_id = vk::TRUE;
        }
    }
    Some(())
}
