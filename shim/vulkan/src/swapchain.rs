//! What the layer keeps for one swapchain.

use crate::commits::Commits;
use crate::device::{Device, FrameFunctions};
use crate::modes::Modes;
use crate::ready::Fences;
use crate::shown_times::Question;
use crate::sleeps::Sleeps;
use crate::timings::Timings;
use ash::vk::{self, Handle};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use vpace_shim_runtime::Runner;
use vpace_shim_runtime::registry::Registry;

/// It begins with what every frame touches, so that a frame misses few caches.
#[repr(C)]
pub struct Swapchain {
    pub below: FrameFunctions,
    /// The thread whose present is in the driver, else 0.
    pub presenting: AtomicUsize,
    /// The thread of the last present, until it has marked that frame's end.
    pub presented_on: AtomicUsize,
    pub modes: Modes,
    /// Present ids end here, since the driver does not know them.
    pub keeps_ids: bool,
    pub question: Question,
    /// The game has enabled Reflex or Anti-Lag, which need to hear of each present.
    pub low_latency: bool,
    pub runner: Runner,
    pub device: Arc<Device>,
    pub fences: Fences,
    pub commits: Commits,
    /// The semaphore on which vkd3d-proton marks them, else 0.
    pub frame_ends: AtomicU64,
    /// The last thread to wait on it.
    pub frame_end_waiter: AtomicUsize,
    pub sleeps: Sleeps,
    /// Only where Reflex is the layer's own.
    pub timings: Option<Arc<Mutex<Timings>>>,
}

pub static SWAPCHAINS: Registry<Swapchain> = Registry::new();

#[inline(always)]
pub fn find(device_key: usize, handle: vk::SwapchainKHR) -> Option<Arc<Swapchain>> {
    SWAPCHAINS.get((device_key, handle.as_raw()))
}

pub fn last_presented(device: &Device) -> Option<Arc<Swapchain>> {
    SWAPCHAINS.get((device.key, device.last_presented.load(Relaxed)))
}

impl Swapchain {
    /// Whether a call comes from a layer below, such as a frame generator, inside the game's present.
    #[inline]
    pub fn is_presenting_on(&self, thread: usize) -> bool {
        self.presenting.load(Relaxed) == thread
    }

    /// Ends every wait and all use of the device.
    pub fn close(&self) {
        self.commits.close();
        self.runner.close();
        self.sleeps.close();
        self.fences.close();
    }
}
