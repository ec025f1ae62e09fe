//! The two present-wait entry points.

#![allow(unsafe_code)]

use super::device::{self, Device};
use super::loader::{dispatch_key, guard};
use super::swapchain;
use ash::vk;

/// `VkPresentWait2InfoKHR`, which is newer than `ash`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PresentWait2Info {
    s_type: vk::StructureType,
    p_next: *const std::ffi::c_void,
    present_id: u64,
    timeout_ns: u64,
}

pub type WaitForPresent2 =
    unsafe extern "system" fn(vk::Device, vk::SwapchainKHR, *const PresentWait2Info) -> vk::Result;

pub unsafe extern "system" fn wait(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    id: u64,
    timeout_ns: u64,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, passed on with no more than its timeout.
    guard(|| unsafe {
        answer(device, swapchain, id, timeout_ns, |owner| {
            let below = owner.below.wait_for_present?;
            Some(move |timeout_ns| below(device, swapchain, id, timeout_ns))
        })
    })
}

pub unsafe extern "system" fn wait2(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    info: *const PresentWait2Info,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, passed on with no more than its timeout.
    guard(|| unsafe {
        let info = *info;
        answer(
            device,
            swapchain,
            info.present_id,
            info.timeout_ns,
            |owner| {
                let below = owner.below.wait_for_present2?;
                Some(move |timeout_ns| {
                    below(device, swapchain, &PresentWait2Info { timeout_ns, ..info })
                })
            },
        )
    })
}

/// # Safety
/// `device` is live.
unsafe fn answer<Wait: Fn(u64) -> vk::Result>(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    id: u64,
    timeout_ns: u64,
    drivers_wait: impl FnOnce(&Device) -> Option<Wait>,
) -> Option<vk::Result> {
    // SAFETY: the caller's promise.
    unsafe {
        Some(match swapchain::find(dispatch_key(device), swapchain) {
            Some(known) => known
                .commits
                .wait(id, timeout_ns, drivers_wait(&known.device)?),
            None => drivers_wait(&*device::find(device)?)?(timeout_ns),
        })
    }
}
