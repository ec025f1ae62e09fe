//! The present wait, through either entry point.

use crate::device::{self, Device};
use crate::loader::{NO_WAY_DOWN, dispatch_key};
use crate::newer::PresentWait2Info;
use crate::swapchain;
use crate::timeout::Timeout;
use ash::vk;
use vpace_shim_core::{Call, FrameId};
use vpace_shim_runtime::{carries_on, contain, exposed};
use vpace_uapi::os::now;

pub unsafe extern "system" fn wait(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    id: u64,
    timeout_ns: u64,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, passed on with no more than its timeout.
    unsafe {
        answer(device, swapchain, id, timeout_ns, |owner, timeout_ns| {
            let wait = owner.below.wait_for_present?;
            exposed(|| wait(device, swapchain, id, timeout_ns))
        })
    }
}

pub unsafe extern "system" fn wait2(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    info: *const PresentWait2Info,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, passed on with no more than its timeout.
    unsafe {
        let info = *info;
        let below = |owner: &Device, timeout_ns| {
            let info = PresentWait2Info { timeout_ns, ..info };
            let wait = owner.below.wait_for_present2?;
            exposed(|| wait(device, swapchain, &info))
        };
        answer(device, swapchain, info.present_id, info.timeout_ns, below)
    }
}

/// `driver` makes the wait below with a given timeout, or gives `None` where it has no such call.
///
/// # Safety
/// `device` is live.
unsafe fn answer(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    id: u64,
    timeout_ns: u64,
    driver: impl Fn(&Device, u64) -> Option<vk::Result>,
) -> vk::Result {
    // SAFETY: the caller's promise.
    let (known, owner) = unsafe {
        (
            swapchain::find(dispatch_key(device), swapchain),
            device::find(device),
        )
    };
    let Some(owner) = owner else {
        return NO_WAY_DOWN;
    };
    let timeout = Timeout::new(timeout_ns, now);
    let answered = known.and_then(|known| {
        let runner = &known.runner;
        let shown = |frame: Option<FrameId>, ns| {
            driver(&owner, ns).unwrap_or_else(|| {
                if !carries_on() {
                    return NO_WAY_DOWN;
                }
                match frame.is_some_and(|it| runner.await_fate(it, Timeout::new(ns, now).deadline))
                {
                    true => vk::Result::SUCCESS,
                    false => vk::Result::TIMEOUT,
                }
            })
        };
        let backstop = || runner.tell(|frames| frames.backstop_fired(1));
        let result = contain(|| known.commits.wait(id, timeout, shown, backstop))?;
        if result.as_raw() < 0 || result == vk::Result::TIMEOUT {
            return Some(result);
        }
        // A driver's answer implies that the frame is drawn, and a game may rely on that alone.
        let drawn = || {
            Some(
                known
                    .fences
                    .await_frame(known.commits.frame(id)?, timeout.deadline),
            )
        };
        if contain(drawn) == Some(Some(false)) {
            return Some(vk::Result::TIMEOUT);
        }
        runner.before(&mut Call::present_wait(id, timeout.deadline), &());
        Some(result)
    });
    (answered.or_else(|| driver(&owner, timeout.left_ns(now)))).unwrap_or(vk::Result::SUCCESS)
}
