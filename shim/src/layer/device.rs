//! Devices: the functions below, and the extensions that the layer turns on for itself.

#![allow(unsafe_code)]

use super::instance::{self, Instance};
use super::loader::{Below, Extensions, contain, dispatch_key, enumerate, functions, guard};
use super::registry::Registry;
use super::{chain, present_wait, swapchain};
use ash::{ext, google, khr, vk};
use std::ffi::CStr;
use std::sync::{Arc, Mutex};

functions!(DeviceFunctions {
    destroy: vk::PFN_vkDestroyDevice = c"vkDestroyDevice",
    create_swapchain: vk::PFN_vkCreateSwapchainKHR = c"vkCreateSwapchainKHR",
    destroy_swapchain: vk::PFN_vkDestroySwapchainKHR = c"vkDestroySwapchainKHR",
    acquire: vk::PFN_vkAcquireNextImageKHR = c"vkAcquireNextImageKHR",
    acquire2: vk::PFN_vkAcquireNextImage2KHR = c"vkAcquireNextImage2KHR",
    present: vk::PFN_vkQueuePresentKHR = c"vkQueuePresentKHR",
    wait_for_present: vk::PFN_vkWaitForPresentKHR = c"vkWaitForPresentKHR",
    wait_for_present2: present_wait::WaitForPresent2 = c"vkWaitForPresent2KHR",
    submit: vk::PFN_vkQueueSubmit = c"vkQueueSubmit",
    create_fence: vk::PFN_vkCreateFence = c"vkCreateFence",
    destroy_fence: vk::PFN_vkDestroyFence = c"vkDestroyFence",
    reset_fences: vk::PFN_vkResetFences = c"vkResetFences",
    fence_status: vk::PFN_vkGetFenceStatus = c"vkGetFenceStatus",
    wait_for_fences: vk::PFN_vkWaitForFences = c"vkWaitForFences",
    past_timing: vk::PFN_vkGetPastPresentationTimingGOOGLE = c"vkGetPastPresentationTimingGOOGLE",
    refresh_cycle: vk::PFN_vkGetRefreshCycleDurationGOOGLE = c"vkGetRefreshCycleDurationGOOGLE",
});

functions!(CreationFunctions {
    create: vk::PFN_vkCreateDevice = c"vkCreateDevice",
});

pub struct Device {
    pub handle: vk::Device,
    pub key: usize,
    pub physical: vk::PhysicalDevice,
    pub instance: Arc<Instance>,
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    pub below: DeviceFunctions,
    /// `swapchain_maintenance1` is on, so a swapchain can list modes to switch among.
    pub switches_modes: bool,
    /// `VK_GOOGLE_display_timing` is on, and is ours: reading a time takes it from anyone else.
    pub display_timing: bool,
    /// Fences that were still in flight when their swapchain went.
    pub orphaned_fences: Mutex<Vec<vk::Fence>>,
}

static DEVICES: Registry<Device> = Registry::new();

/// # Safety
/// `handle` is null, or a live device or queue.
pub unsafe fn find(handle: impl vk::Handle + Copy) -> Option<Arc<Device>> {
    // SAFETY: the caller's promise.
    DEVICES.get((
        (!handle.is_null()).then(|| unsafe { dispatch_key(handle) })?,
        0,
    ))
}

type MaintenanceFeature<'a> = vk::PhysicalDeviceSwapchainMaintenance1FeaturesEXT<'a>;

pub unsafe extern "system" fn create(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    handle: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the arguments are the loader's, and `extended` points to nothing that dies before it.
    guard(|| unsafe {
        let instance = instance::find(physical)?;
        let below = Below::find((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO)?;
        let find_function =
            |name: &CStr| ((*below.link).get_instance_proc_addr)(instance.handle, name.as_ptr());
        let create = CreationFunctions::load(find_function).create?;
        let get_proc_addr = (*below.link).get_device_proc_addr;

        let list = instance.below.device_extensions?;
        let offered = enumerate(|count, items| list(physical, std::ptr::null(), count, items));
        let mut extensions = Extensions::new(
            (*info).pp_enabled_extension_names,
            (*info).enabled_extension_count,
        );
        let usable = |name: &CStr| {
            extensions.has(khr::swapchain::NAME)
                && offered
                    .iter()
                    .any(|it| it.extension_name_as_c_str() == Ok(name))
        };
        // A game that names the feature has made its own choice, in a node that is not ours to change.
        let games_feature = chain::find::<MaintenanceFeature>((*info).p_next);
        let game_switches = games_feature.is_some_and(|it| it.swapchain_maintenance1 != vk::FALSE)
            && (extensions.has(ext::swapchain_maintenance1::NAME)
                || extensions.has(c"VK_KHR_swapchain_maintenance1"));
        let add_maintenance = instance.surface_maintenance
            && games_feature.is_none()
            && usable(ext::swapchain_maintenance1::NAME);
        let add_timing =
            usable(google::display_timing::NAME) && !extensions.has(google::display_timing::NAME);

        let mut extended = *info;
        let mut feature = MaintenanceFeature::default().swapchain_maintenance1(true);
        if add_maintenance {
            extensions.add(ext::swapchain_maintenance1::NAME);
            extended = extended.push_next(&mut feature);
        }
        if add_timing {
            extensions.add(google::display_timing::NAME);
        }
        let extended = extended.enabled_extension_names(&extensions.0);

        let (result, added) = below.create(add_maintenance || add_timing, |add| {
            create(
                physical,
                if add { &extended } else { info },
                allocator,
                handle,
            )
        });
        if result == vk::Result::SUCCESS {
            let device = Device {
                handle: *handle,
                key: dispatch_key(*handle),
                physical,
                instance,
                get_proc_addr,
                below: DeviceFunctions::load(|name| get_proc_addr(*handle, name.as_ptr())),
                switches_modes: game_switches || (added && add_maintenance),
                display_timing: added && add_timing,
                orphaned_fences: Mutex::default(),
            };
            DEVICES.insert((device.key, 0), Arc::new(device));
        }
        Some(result)
    })
}

pub unsafe extern "system" fn destroy(
    handle: vk::Device,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the arguments are the game's own, passed on. A game destroys a device only when all
    // work on it is done, so the fences are no longer in flight.
    contain(|| unsafe {
        let device = DEVICES.remove((find(handle)?.key, 0))?;
        swapchain::abandon_all(&device);
        if let (Ok(fences), Some(destroy)) =
            (device.orphaned_fences.lock(), device.below.destroy_fence)
        {
            fences
                .iter()
                .for_each(|&fence| destroy(handle, fence, std::ptr::null()));
        }
        device.below.destroy?(handle, allocator);
        Some(())
    });
}
