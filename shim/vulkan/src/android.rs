//! Android has no manifests: its loader asks a layer's library what is in it.

#![allow(unsafe_code)]

use ash::vk;
use std::ffi::{CString, c_char};
use vpace_uapi::env;

fn properties() -> vk::LayerProperties {
    let name = if cfg!(target_pointer_width = "64") {
        env::LAYER_NAME_64
    } else {
        env::LAYER_NAME_32
    };
    let layer = vk::LayerProperties::default()
        .spec_version(vk::HEADER_VERSION_COMPLETE)
        .implementation_version(1);
    (layer.layer_name(&CString::new(name).unwrap_or_default()))
        .and_then(|layer| layer.description(c"vpace frame pacing"))
        .unwrap_or(layer)
}

#[cfg_attr(
    target_os = "android",
    unsafe(export_name = "vkEnumerateInstanceLayerProperties")
)]
unsafe extern "system" fn instance_layers(
    count: *mut u32,
    layers: *mut vk::LayerProperties,
) -> vk::Result {
    // SAFETY: Vulkan's rules make `count` valid, and `layers` null or that long.
    unsafe { crate::loader::hand_out(&[properties()], &mut *count, layers) }
}

#[cfg_attr(
    target_os = "android",
    unsafe(export_name = "vkEnumerateDeviceLayerProperties")
)]
unsafe extern "system" fn device_layers(
    _: vk::PhysicalDevice,
    count: *mut u32,
    layers: *mut vk::LayerProperties,
) -> vk::Result {
    // SAFETY: the same rules hold for both calls.
    unsafe { instance_layers(count, layers) }
}

#[cfg_attr(
    target_os = "android",
    unsafe(export_name = "vkEnumerateInstanceExtensionProperties")
)]
unsafe extern "system" fn instance_extensions(
    _: *const c_char,
    count: *mut u32,
    _: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: Vulkan's rules make `count` valid.
    unsafe { count.write(0) };
    vk::Result::SUCCESS
}

#[cfg_attr(
    target_os = "android",
    unsafe(export_name = "vkEnumerateDeviceExtensionProperties")
)]
unsafe extern "system" fn device_extensions(
    _: vk::PhysicalDevice,
    layer: *const c_char,
    count: *mut u32,
    extensions: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: the same rules hold for both calls.
    unsafe { instance_extensions(layer, count, extensions) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::loader::enumerate;

    #[test]
    fn the_library_lists_one_layer_with_no_extensions() {
        let device = vk::PhysicalDevice::null();
        // SAFETY: each call gets a count and room for that many.
        unsafe {
            let layers = enumerate(|count, layers| device_layers(device, count, layers));
            assert_eq!(layers.len(), 1);
            let name = layers[0].layer_name_as_c_str().unwrap().to_str().unwrap();
            assert_eq!(name, format!("VK_LAYER_VPACE_pacing_{}", usize::BITS));
            assert_eq!(
                instance_layers(&mut 0, [].as_mut_ptr()),
                vk::Result::INCOMPLETE
            );
            let mut count = 9;
            let result =
                device_extensions(device, std::ptr::null(), &mut count, std::ptr::null_mut());
            assert_eq!((result, count), (vk::Result::SUCCESS, 0));
        }
    }
}
