//! What the layer keeps for a device.

#![allow(unsafe_code)]

use crate::additions::ShownTimes;
use crate::instance::Gpu;
use crate::loader::{dispatch_key, functions};
use crate::newer;
use crate::offers::Offer;
use ash::vk;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use vpace_shim_runtime::registry::Registry;

// A function of one of the layer's own offers is `None`.
functions!(DeviceFunctions {
    acquire: vk::PFN_vkAcquireNextImageKHR = c"vkAcquireNextImageKHR",
    acquire2: vk::PFN_vkAcquireNextImage2KHR = c"vkAcquireNextImage2KHR",
    present: vk::PFN_vkQueuePresentKHR = c"vkQueuePresentKHR",
    destroy: vk::PFN_vkDestroyDevice = c"vkDestroyDevice",
    create_swapchain: vk::PFN_vkCreateSwapchainKHR = c"vkCreateSwapchainKHR",
    destroy_swapchain: vk::PFN_vkDestroySwapchainKHR = c"vkDestroySwapchainKHR",
    wait_for_present: vk::PFN_vkWaitForPresentKHR = c"vkWaitForPresentKHR",
    wait_for_present2: newer::WaitForPresent2 = c"vkWaitForPresent2KHR",
    submit: vk::PFN_vkQueueSubmit = c"vkQueueSubmit",
    submit2: vk::PFN_vkQueueSubmit2 = c"vkQueueSubmit2",
    submit2_khr: vk::PFN_vkQueueSubmit2 = c"vkQueueSubmit2KHR",
    semaphore_value: vk::PFN_vkGetSemaphoreCounterValue = c"vkGetSemaphoreCounterValue",
    wait_for_semaphores: vk::PFN_vkWaitSemaphores = c"vkWaitSemaphores",
    signal_semaphore: vk::PFN_vkSignalSemaphore = c"vkSignalSemaphore",
    destroy_semaphore: vk::PFN_vkDestroySemaphore = c"vkDestroySemaphore",
    set_sleep_mode: vk::PFN_vkSetLatencySleepModeNV = c"vkSetLatencySleepModeNV",
    latency_sleep: vk::PFN_vkLatencySleepNV = c"vkLatencySleepNV",
    set_marker: vk::PFN_vkSetLatencyMarkerNV = c"vkSetLatencyMarkerNV",
    latency_timings: vk::PFN_vkGetLatencyTimingsNV = c"vkGetLatencyTimingsNV",
    notify_out_of_band: vk::PFN_vkQueueNotifyOutOfBandNV = c"vkQueueNotifyOutOfBandNV",
    anti_lag_update: newer::AntiLagUpdate = c"vkAntiLagUpdateAMD",
    create_fence: vk::PFN_vkCreateFence = c"vkCreateFence",
    destroy_fence: vk::PFN_vkDestroyFence = c"vkDestroyFence",
    reset_fences: vk::PFN_vkResetFences = c"vkResetFences",
    wait_for_fences: vk::PFN_vkWaitForFences = c"vkWaitForFences",
    set_timing_queue_size: newer::SetTimingQueueSize = c"vkSetSwapchainPresentTimingQueueSizeEXT",
    timing_properties: newer::SwapchainQuery<newer::TimingProperties> = c"vkGetSwapchainTimingPropertiesEXT",
    time_domains: newer::SwapchainQuery<newer::TimeDomains> = c"vkGetSwapchainTimeDomainPropertiesEXT",
    past_present_timing: newer::GetPastTimings = c"vkGetPastPresentationTimingEXT",
    calibrated_timestamps: vk::PFN_vkGetCalibratedTimestampsKHR = c"vkGetCalibratedTimestampsKHR",
    past_timing: vk::PFN_vkGetPastPresentationTimingGOOGLE = c"vkGetPastPresentationTimingGOOGLE",
    refresh_cycle: vk::PFN_vkGetRefreshCycleDurationGOOGLE = c"vkGetRefreshCycleDurationGOOGLE",
});

/// The few that every frame calls, which a swapchain keeps beside its own state.
pub struct FrameFunctions {
    pub acquire: Option<vk::PFN_vkAcquireNextImageKHR>,
    pub acquire2: Option<vk::PFN_vkAcquireNextImage2KHR>,
    pub present: Option<vk::PFN_vkQueuePresentKHR>,
}

impl DeviceFunctions {
    pub fn of_frames(&self) -> FrameFunctions {
        FrameFunctions {
            acquire: self.acquire,
            acquire2: self.acquire2,
            present: self.present,
        }
    }
}

pub struct Device {
    pub below: DeviceFunctions,
    pub handle: vk::Device,
    pub key: usize,
    pub gpu: Gpu,
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    /// The layer's offers that the game has enabled, and of which the driver knows nothing.
    pub provides: Vec<Offer>,
    /// `swapchain_maintenance1` is on, so a swapchain can list modes to switch among.
    pub switches_modes: bool,
    /// What the layer has enabled for itself.
    pub shown_times: Option<ShownTimes>,
    /// The game has enabled Reflex, or Anti-Lag, be it the layer's or the driver's.
    pub reflex: bool,
    pub anti_lag: bool,
    /// A swapchain's handle, for their calls that name none.
    pub last_presented: AtomicU64,
    pub out_of_band_queues: Mutex<Vec<vk::Queue>>,
    /// Fences that were still in flight when their swapchain went.
    pub orphaned_fences: Mutex<Vec<vk::Fence>>,
}

impl Device {
    /// One of which the layer has changed nothing.
    pub fn new(
        handle: vk::Device,
        key: usize,
        gpu: Gpu,
        get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
        below: DeviceFunctions,
    ) -> Self {
        Self {
            below,
            handle,
            key,
            gpu,
            get_proc_addr,
            provides: Vec::new(),
            switches_modes: false,
            shown_times: None,
            reflex: false,
            anti_lag: false,
            last_presented: AtomicU64::new(0),
            out_of_band_queues: Mutex::default(),
            orphaned_fences: Mutex::default(),
        }
    }
}

pub static DEVICES: Registry<Device> = Registry::new();

/// # Safety
/// `handle` is null, or a live device or queue.
pub unsafe fn find(handle: impl vk::Handle + Copy) -> Option<Arc<Device>> {
    // SAFETY: the caller's promise.
    let key = (!handle.is_null()).then(|| unsafe { dispatch_key(handle) })?;
    DEVICES.get((key, 0))
}
