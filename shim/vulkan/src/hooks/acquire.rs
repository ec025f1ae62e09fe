//! The acquire, through either entry point.

use crate::device::{self, FrameFunctions};
use crate::loader::{NO_WAY_DOWN, dispatch_key};
use crate::swapchain;
use crate::timeout::Timeout;
use ash::vk;
use vpace_shim_core::{Call, Outcome};
use vpace_shim_runtime::{exposed, thread_id};
use vpace_uapi::os::now;

pub unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout_ns: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    image: *mut u32,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, passed on with no more than its timeout.
    unsafe {
        paced(device, swapchain, timeout_ns, image, |below, ns| {
            let acquire = below.acquire?;
            exposed(|| acquire(device, swapchain, ns, semaphore, fence, image))
        })
    }
}

pub unsafe extern "system" fn acquire2(
    device: vk::Device,
    info: *const vk::AcquireNextImageInfoKHR,
    image: *mut u32,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, passed on with no more than its timeout.
    unsafe {
        let info = *info;
        paced(device, info.swapchain, info.timeout, image, |below, ns| {
            let (acquire, info) = (below.acquire2?, info.timeout(ns));
            exposed(|| acquire(device, &info, image))
        })
    }
}

/// # Safety
/// `device` is live, and `image` is readable once `call_down` has succeeded.
#[inline(always)]
unsafe fn paced(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout_ns: u64,
    image: *mut u32,
    call_down: impl Fn(&FrameFunctions, u64) -> Option<vk::Result>,
) -> vk::Result {
    // SAFETY: the caller's promise.
    unsafe {
        let thread = thread_id();
        // A frame generator's extra image belongs to a frame that has had its slot.
        let known = swapchain::find(dispatch_key(device), swapchain)
            .filter(|it| !it.is_presenting_on(thread));
        let Some(swapchain) = known else {
            let result = device::find(device)
                .and_then(|owner| call_down(&owner.below.of_frames(), timeout_ns));
            return result.unwrap_or(NO_WAY_DOWN);
        };
        let timeout = Timeout::new(timeout_ns, now);
        let mut call = Call::acquire(thread, timeout.deadline);
        swapchain.runner.before(&mut call, &swapchain.fences);
        let result = call_down(&swapchain.below, timeout.left_ns(now)).unwrap_or(NO_WAY_DOWN);
        let outcome = match result {
            vk::Result::SUCCESS | vk::Result::SUBOPTIMAL_KHR => Outcome::Image(*image),
            _ => Outcome::Failed,
        };
        (swapchain.runner).after(&mut call, outcome, &swapchain.fences);
        result
    }
}
