//! vkd3d-proton's stand-in for a present wait.
//!
//! After each present it signals a timeline semaphore with the frame's number, in a batch that does
//! nothing else. With VSync off it makes no present wait, and finishes the frame by waiting for that
//! value. A late answer there holds its game back just as well, and needs no change to what it is shown.

use super::submit;
use crate::chain::slice;
use crate::device;
use crate::loader::{NO_WAY_DOWN, dispatch_key};
use crate::offers;
use crate::swapchain::SWAPCHAINS;
use crate::timeout::Timeout;
use ash::vk::{self, Handle};
use std::sync::atomic::Ordering::Relaxed;
use vpace_shim_core::Call;
use vpace_shim_runtime::{exposed, thread_id};
use vpace_uapi::os::now;

pub unsafe extern "system" fn submit2(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo2,
    fence: vk::Fence,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, passed on.
    let submitted = || unsafe {
        let owner = device::find(queue)?;
        if let [batch] = slice(batches, count)
            && (
                batch.wait_semaphore_info_count,
                batch.command_buffer_info_count,
            ) == (0, 0)
            && let [signal] = slice(
                batch.p_signal_semaphore_infos,
                batch.signal_semaphore_info_count,
            )
        {
            learn(owner.key, signal.semaphore);
        }
        match owner.provides.contains(&offers::REFLEX) {
            true => Some(submit::submit2(queue, count, batches, fence)),
            false => {
                let submit = owner.below.submit2?;
                exposed(|| submit(queue, count, batches, fence))
            }
        }
    };
    submitted().unwrap_or(NO_WAY_DOWN)
}

/// Only the first such batch after a present, from the same thread, is that present's.
fn learn(device_key: usize, semaphore: vk::Semaphore) {
    let thread = thread_id();
    for swapchain in SWAPCHAINS.owned_by(device_key) {
        if (swapchain
            .presented_on
            .compare_exchange(thread, 0, Relaxed, Relaxed))
        .is_ok()
        {
            swapchain.frame_ends.store(semaphore.as_raw(), Relaxed);
        }
    }
}

pub unsafe extern "system" fn wait(
    device: vk::Device,
    info: *const vk::SemaphoreWaitInfo,
    timeout_ns: u64,
) -> vk::Result {
    let timeout = Timeout::new(timeout_ns, now);
    // SAFETY: the arguments are the game's own, passed on.
    let waited = || unsafe {
        let wait = device::find(device)?.below.wait_for_semaphores?;
        let result = exposed(|| wait(device, info, timeout_ns))?;
        let count = (*info).semaphore_count;
        if let (vk::Result::SUCCESS, [semaphore], &[number]) = (
            result,
            slice((*info).p_semaphores, count),
            slice((*info).p_values, count),
        ) && let Some(swapchain) = (SWAPCHAINS.owned_by(dispatch_key(device)))
            .find(|it| it.frame_ends.load(Relaxed) == semaphore.as_raw())
            // Before a resize the game's thread waits on it once, which begins no frame.
            && swapchain.frame_end_waiter.swap(thread_id(), Relaxed) == thread_id()
        {
            (swapchain.runner).before(&mut Call::present_wait(number, timeout.deadline), &());
        }
        Some(result)
    };
    waited().unwrap_or(NO_WAY_DOWN)
}
