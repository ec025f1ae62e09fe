//! A driver's own Reflex and Anti-Lag, which note their calls and never sleep.

use super::state::{DEVICES, record};
use crate::extensions::AntiLagData;
use crate::settings::Event;
use ash::vk;

fn note(call: &str) {
    record(Event::LowLatency { call: call.into() });
}

pub extern "system" fn set_mode(
    _: vk::Device,
    _: vk::SwapchainKHR,
    _: &vk::LatencySleepModeInfoNV,
) -> vk::Result {
    note("mode");
    vk::Result::SUCCESS
}

pub extern "system" fn sleep(
    device: vk::Device,
    _: vk::SwapchainKHR,
    info: &vk::LatencySleepInfoNV,
) -> vk::Result {
    note("sleep");
    let signal =
        (vk::SemaphoreSignalInfo::default().semaphore(info.signal_semaphore)).value(info.value);
    // SAFETY: the semaphore is the caller's.
    unsafe { (DEVICES.get(device).timelines.signal_semaphore_khr)(device, &signal) }
}

pub extern "system" fn mark(_: vk::Device, _: vk::SwapchainKHR, _: &vk::SetLatencyMarkerInfoNV) {
    note("marker");
}

pub extern "system" fn timings(
    _: vk::Device,
    _: vk::SwapchainKHR,
    info: &mut vk::GetLatencyMarkerInfoNV,
) {
    note("timings");
    info.timing_count = 0;
}

pub extern "system" fn anti_lag(_: vk::Device, _: &AntiLagData) {
    note("anti-lag");
}
