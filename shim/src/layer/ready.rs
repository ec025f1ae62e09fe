//! When the GPU finished each frame.
//!
//! Inside the present, one empty batch waits on the game's semaphores, signals them again for the
//! present, and signals a fence. A thread waits on the fences and notes the time; it never touches
//! a queue. When all fences are in flight, a frame goes untimed.

#![allow(unsafe_code)]

use super::device::Device;
use crate::platform;
use ash::vk;
use std::ptr::null;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::thread::{self, JoinHandle};
use vpace_uapi::Instant;
use vpace_uapi::os::now;

const FENCES: usize = 8;
const STAGES: [vk::PipelineStageFlags; 32] = [vk::PipelineStageFlags::ALL_COMMANDS; 32];
/// The longest that a hung GPU can delay a swapchain's destruction.
const WAIT_SLICE_NS: u64 = 50_000_000;
const UNTIMED: u64 = u64::MAX;

/// Batch `n` uses the fence and the time at `n % FENCES`.
struct Shared {
    device: Arc<Device>,
    fences: [vk::Fence; FENCES],
    ready_ns: [AtomicU64; FENCES],
    submitted: AtomicUsize,
    /// Batches whose fence the thread is done with.
    awaited: AtomicUsize,
    stop: AtomicBool,
}

pub struct ReadyFences {
    shared: Arc<Shared>,
    waiter: Option<JoinHandle<()>>,
    frames: [u64; FENCES],
    collected: usize,
    /// A forked child has this value but not its thread.
    pid: u32,
}

impl ReadyFences {
    pub fn new(device: &Arc<Device>) -> Option<Self> {
        let create = device.below.create_fence?;
        let fences = std::array::from_fn(|_| {
            let mut fence = vk::Fence::null();
            // SAFETY: the device is live while a swapchain is being made on it.
            let result = unsafe { create(device.handle, &Default::default(), null(), &mut fence) };
            result.result_with_success(fence).unwrap_or_default()
        });
        let shared = Arc::new(Shared {
            device: device.clone(),
            fences,
            ready_ns: [const { AtomicU64::new(UNTIMED) }; FENCES],
            submitted: AtomicUsize::new(0),
            awaited: AtomicUsize::new(0),
            stop: AtomicBool::new(false),
        });
        let waiters = shared.clone();
        let this = Self {
            shared,
            waiter: platform::spawn("vpace-ready", move || waiters.await_fences()).ok(),
            frames: [0; FENCES],
            collected: 0,
            pid: std::process::id(),
        };
        (this.waiter.is_some() && !fences.contains(&vk::Fence::null())).then_some(this)
    }

    /// `None` if the frame goes untimed, which leaves the semaphores as they were.
    ///
    /// # Safety
    /// `queue` is the caller's to use, and a present could wait on `semaphores` now.
    pub unsafe fn submit(
        &mut self,
        queue: vk::Queue,
        semaphores: &[vk::Semaphore],
        frame: u64,
    ) -> Option<()> {
        let shared = &*self.shared;
        let batch_number = shared.submitted.load(Relaxed);
        // Acquire: pairs with the thread's store, after which it no longer uses that fence.
        let busy = |done: usize| batch_number.wrapping_sub(done) >= FENCES;
        if busy(shared.awaited.load(Acquire)) || busy(self.collected) || shared.stop.load(Relaxed) {
            return None;
        }
        let slot = batch_number % FENCES;
        let batch = vk::SubmitInfo::default()
            .wait_semaphores(semaphores)
            .wait_dst_stage_mask(STAGES.get(..semaphores.len())?)
            .signal_semaphores(semaphores);
        let (device, fence) = (&shared.device, shared.fences[slot]);
        // SAFETY: the fence is idle. A batch's waits come before its signals, so each semaphore
        // is unsignalled when it is signalled again.
        unsafe {
            device.below.reset_fences?(device.handle, 1, &fence)
                .result()
                .ok()?;
            device.below.submit?(queue, 1, &batch, fence)
                .result()
                .ok()?;
        }
        self.frames[slot] = frame;
        shared.ready_ns[slot].store(UNTIMED, Relaxed);
        // Release: pairs with the thread's load, so that its time is not overwritten by the above.
        shared
            .submitted
            .store(batch_number.wrapping_add(1), Release);
        self.waiter.as_ref()?.thread().unpark();
        Some(())
    }

    /// Notes the time now if the newest frame is done. On a busy machine the thread may wake
    /// milliseconds late, and that would count as the frame's cost.
    pub fn look_at_newest(&mut self) {
        let shared = &*self.shared;
        let submitted = shared.submitted.load(Relaxed);
        let slot = submitted.wrapping_sub(1) % FENCES;
        if submitted != self.collected
            && shared.ready_ns[slot].load(Relaxed) == UNTIMED
            && let Some(status) = shared.device.below.fence_status
            // SAFETY: the fence is live, and only this thread resets it.
            && unsafe { status(shared.device.handle, shared.fences[slot]) } == vk::Result::SUCCESS
        {
            shared.ready_ns[slot].fetch_min(now().as_ns(), Relaxed);
        }
    }

    /// Gives each newly timed frame, in order.
    pub fn collect(&mut self, mut ready: impl FnMut(u64, Instant)) {
        while self.collected != self.shared.submitted.load(Relaxed) {
            let slot = self.collected % FENCES;
            match self.shared.ready_ns[slot].load(Relaxed) {
                UNTIMED => return,
                ns => ready(self.frames[slot], Instant::from_ns(ns)),
            }
            self.collected = self.collected.wrapping_add(1);
        }
    }
}

impl Shared {
    fn await_fences(&self) {
        let Some(wait) = self.device.below.wait_for_fences else {
            return self.stop.store(true, Relaxed);
        };
        loop {
            let next = self.awaited.load(Relaxed);
            // Acquire: pairs with the store in `drop`, so that no batch before it is missed.
            let stopping = self.stop.load(Acquire);
            if next == self.submitted.load(Acquire) {
                if stopping {
                    return;
                }
                thread::park();
                continue;
            }
            let slot = next % FENCES;
            // SAFETY: the fence and its device stay until this thread has been joined.
            match unsafe {
                wait(
                    self.device.handle,
                    1,
                    &self.fences[slot],
                    vk::TRUE,
                    WAIT_SLICE_NS,
                )
            } {
                vk::Result::SUCCESS => {
                    self.ready_ns[slot].fetch_min(now().as_ns(), Relaxed);
                    self.awaited.store(next.wrapping_add(1), Release);
                }
                vk::Result::TIMEOUT if !self.stop.load(Relaxed) => {}
                // A lost device, or a GPU that is still busy at the end.
                _ => return self.stop.store(true, Relaxed),
            }
        }
    }
}

impl Drop for ReadyFences {
    fn drop(&mut self) {
        let waiter = self.waiter.take();
        if self.pid != std::process::id() {
            return std::mem::forget(waiter);
        }
        let shared = &*self.shared;
        shared.stop.store(true, Release);
        if let Some(waiter) = waiter {
            waiter.thread().unpark();
            let _ = waiter.join();
        }
        let device = &shared.device;
        let idle = shared.awaited.load(Relaxed) == shared.submitted.load(Relaxed);
        if let Some(destroy) = device.below.destroy_fence.filter(|_| idle) {
            for fence in shared.fences {
                // SAFETY: the fence is null or idle, and this runs before the device is destroyed.
                unsafe { destroy(device.handle, fence, null()) };
            }
        } else if let Ok(mut orphans) = device.orphaned_fences.lock() {
            orphans.extend(shared.fences);
        }
    }
}
