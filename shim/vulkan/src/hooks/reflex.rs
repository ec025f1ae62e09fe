//! `VK_NV_low_latency2`. Where the driver has it, each call also goes down, and the layer adds only
//! the wait that its cap needs.

use crate::chain::slice_mut;
use crate::device::{self, Device};
use crate::loader::NO_WAY_DOWN;
use crate::sleeps::Sleep;
use crate::swapchain::{self, SWAPCHAINS, Swapchain};
use ash::vk::{self, LatencyMarkerNV as Marker};
use std::sync::Arc;
use vpace_shim_core::Call;
use vpace_shim_runtime::{contain, exposed, lock};
use vpace_uapi::Span;
use vpace_uapi::os::now;

/// The lowest cap that vpace holds.
const LONGEST_INTERVAL: Span = Span::from_secs(1);

/// # Safety
/// `device` is live.
unsafe fn find(
    device: vk::Device,
    handle: vk::SwapchainKHR,
) -> Option<(Arc<Device>, Option<Arc<Swapchain>>)> {
    // SAFETY: the caller's promise.
    let owner = unsafe { device::find(device) }?;
    let swapchain = swapchain::find(owner.key, handle);
    Some((owner, swapchain))
}

pub unsafe extern "system" fn set_sleep_mode(
    device: vk::Device,
    handle: vk::SwapchainKHR,
    info: *const vk::LatencySleepModeInfoNV,
) -> vk::Result {
    // SAFETY: the arguments are the game's own. No info turns the mode off.
    let set = || unsafe {
        let (owner, swapchain) = find(device, handle)?;
        let mode = info.as_ref().copied().unwrap_or_default();
        let interval = Span::from_us(mode.minimum_interval_us.into()).min(LONGEST_INTERVAL);
        let (on, cap) = (
            mode.low_latency_mode != vk::FALSE,
            (interval > Span::ZERO).then_some(interval),
        );
        let below = owner.below.set_sleep_mode;
        swapchain.inspect(|it| it.runner.set_latency_mode(on, cap, below.is_some()));
        Some(below.map_or(vk::Result::SUCCESS, |below| below(device, handle, info)))
    };
    set().unwrap_or(NO_WAY_DOWN)
}

pub unsafe extern "system" fn sleep(
    device: vk::Device,
    handle: vk::SwapchainKHR,
    info: *const vk::LatencySleepInfoNV,
) -> vk::Result {
    // SAFETY: the arguments are the game's own.
    let (Some((owner, swapchain)), info) = (unsafe { (find(device, handle), *info) }) else {
        return NO_WAY_DOWN;
    };
    let mut sleep = Sleep {
        call: Call::latency_sleep(),
        semaphore: info.signal_semaphore,
        value: info.value,
    };
    let result = swapchain.and_then(|it| {
        // A sleep with nothing to wait for needs no other thread.
        let ended = it.sleeps.if_idle(|| {
            let over = it.runner.without_waiting(&mut sleep.call, &()).is_ready();
            over.then(|| wake(&owner, handle, sleep))
        });
        ended.or_else(|| it.sleeps.push(sleep).then_some(vk::Result::SUCCESS))
    });
    result.unwrap_or_else(|| wake(&owner, handle, sleep))
}

/// Starts the thread that takes a swapchain's sleeps. Without it, each ends at once.
pub fn serve_sleeps(swapchain: &Arc<Swapchain>, handle: vk::SwapchainKHR) {
    let this = swapchain.clone();
    swapchain.sleeps.thread.start("vpace-sleep", move || {
        this.sleeps.serve(|mut sleep| {
            this.runner.before(&mut sleep.call, &());
            // The game has been told that all is well, so it will wait whatever the driver says.
            if wake(&this.device, handle, sleep) != vk::Result::SUCCESS {
                signal(&this.device, sleep);
            }
        });
    });
}

/// Ends the layer's part of a sleep.
fn wake(device: &Device, swapchain: vk::SwapchainKHR, sleep: Sleep) -> vk::Result {
    let Some(below) = device.below.latency_sleep else {
        signal(device, sleep);
        return vk::Result::SUCCESS;
    };
    let info =
        (vk::LatencySleepInfoNV::default().signal_semaphore(sleep.semaphore)).value(sleep.value);
    // SAFETY: the swapchain and the semaphore are destroyed only once their sleeps have ended.
    exposed(|| unsafe { below(device.handle, swapchain, &info) }).unwrap_or(NO_WAY_DOWN)
}

/// A timeline may only rise, and a game may name a value that it has named before.
fn signal(device: &Device, sleep: Sleep) -> Option<()> {
    let (mut reached, semaphore) = (0, sleep.semaphore);
    let info = (vk::SemaphoreSignalInfo::default().semaphore(semaphore)).value(sleep.value);
    // SAFETY: the semaphore is destroyed only once its sleeps have ended.
    unsafe {
        let _ = device.below.semaphore_value?(device.handle, semaphore, &mut reached);
        if reached < sleep.value {
            let _ = device.below.signal_semaphore?(device.handle, &info);
        }
    }
    Some(())
}

pub unsafe extern "system" fn destroy_semaphore(
    device: vk::Device,
    semaphore: vk::Semaphore,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the arguments are the game's own, passed on.
    contain(|| unsafe {
        let owner = device::find(device)?;
        (SWAPCHAINS.owned_by(owner.key)).for_each(|it| it.sleeps.wait_until_unused(semaphore));
        owner.below.destroy_semaphore?(device, semaphore, allocator);
        Some(())
    });
}

pub unsafe extern "system" fn set_marker(
    device: vk::Device,
    handle: vk::SwapchainKHR,
    info: *const vk::SetLatencyMarkerInfoNV,
) {
    // SAFETY: the arguments are the game's own, passed on.
    contain(|| unsafe {
        let (owner, swapchain) = find(device, handle)?;
        (owner.below.set_marker).inspect(|below| below(device, handle, info));
        let (swapchain, time, id, marker) = (swapchain?, now(), (*info).present_id, (*info).marker);
        if [Marker::INPUT_SAMPLE, Marker::SIMULATION_START].contains(&marker) {
            swapchain
                .runner
                .tell(|frames| frames.input_marker(time, id));
        }
        if marker == Marker::OUT_OF_BAND_PRESENT_START {
            swapchain.runner.tell(|frames| frames.present_marker(id));
        }
        lock(swapchain.timings.as_ref()?).mark(time, id, marker);
        Some(())
    });
}

pub unsafe extern "system" fn timings(
    device: vk::Device,
    handle: vk::SwapchainKHR,
    info: *mut vk::GetLatencyMarkerInfoNV,
) {
    // SAFETY: the arguments are the game's own, and an array has room for its count.
    contain(|| unsafe {
        let (owner, swapchain) = find(device, handle)?;
        if let Some(below) = owner.below.latency_timings {
            below(device, handle, info);
            return None;
        }
        let info = &mut *info;
        let room = std::mem::take(&mut info.timing_count);
        let timings = lock(swapchain.as_ref()?.timings.as_ref()?);
        info.timing_count = match info.p_timings.is_null() {
            true => timings.count(),
            false => timings.write(slice_mut(info.p_timings, room)),
        } as u32;
        Some(())
    });
}

pub unsafe extern "system" fn notify_out_of_band(
    queue: vk::Queue,
    info: *const vk::OutOfBandQueueTypeInfoNV,
) {
    // SAFETY: the arguments are the game's own, passed on.
    contain(|| unsafe {
        let owner = device::find(queue)?;
        (owner.below.notify_out_of_band).inspect(|below| below(queue, info));
        let mut queues = lock(&owner.out_of_band_queues);
        (!queues.contains(&queue)).then(|| queues.push(queue))
    });
}
