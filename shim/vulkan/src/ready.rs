//! When the GPU finished each frame.
//!
//! Inside the present, one empty batch waits on the game's semaphores, signals them again for the
//! present, and signals a fence. A call that has to sleep anyway waits on that first, and notes the
//! time. Otherwise a thread is woken to do so, which never touches a queue. When all fences are in
//! flight, a frame goes untimed.

#![allow(unsafe_code)]

use crate::device::Device;
use crate::timings::Timings;
use ash::vk;
use std::ptr::null;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use vpace_shim_core::FrameId;
use vpace_shim_runtime::{Link, Notice, ReadyFences, Worker, carries_on, exposed, lock};
use vpace_uapi::os::now;
use vpace_uapi::{Instant, Span};

static NO_FENCES: Notice =
    Notice::new("cannot time the GPU's work, so frames are aimed by their presents");

const FENCES: usize = 8;
const STAGES: [vk::PipelineStageFlags; 32] = [vk::PipelineStageFlags::ALL_COMMANDS; 32];
/// The longest that a hung GPU can delay a swapchain's destruction.
const WAIT_SLICE_NS: u64 = 50_000_000;
/// A driver's timeout is less exact than the sleep that follows it.
const WAIT_MARGIN: Span = Span::from_ms(2);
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
    /// The thread has done with a batch, or has ended.
    progress: (Mutex<()>, Condvar),
}

/// Submitting and collecting happen inside the game's calls on the swapchain, so never at once.
pub struct Fences {
    shared: Arc<Shared>,
    waiter: Worker,
    frames: [AtomicU64; FENCES],
    collected: AtomicUsize,
    timings: Option<Arc<Mutex<Timings>>>,
}

/// The fences, in a present that can time its frame.
pub struct InPresent<'a> {
    fences: &'a Fences,
    queue: vk::Queue,
    semaphores: &'a [vk::Semaphore],
}

impl Fences {
    pub fn new(device: &Arc<Device>, timings: Option<Arc<Mutex<Timings>>>) -> Self {
        let create = |_| {
            let mut fence = vk::Fence::null();
            // SAFETY: the device is live while a swapchain is being made on it.
            let result = unsafe {
                device.below.create_fence?(device.handle, &Default::default(), null(), &mut fence)
            };
            result.result_with_success(fence).ok()
        };
        let shared = Arc::new(Shared {
            device: device.clone(),
            fences: std::array::from_fn(create).map(Option::unwrap_or_default),
            ready_ns: [const { AtomicU64::new(UNTIMED) }; FENCES],
            submitted: AtomicUsize::new(0),
            awaited: AtomicUsize::new(0),
            stop: AtomicBool::new(false),
            progress: Default::default(),
        });
        let (waiter, waiters) = (Worker::default(), shared.clone());
        if shared.fences.contains(&vk::Fence::null())
            || !waiter.start("vpace-ready", move || {
                waiters.await_fences();
                waiters.announce();
            })
        {
            shared.stop.store(true, Relaxed);
            Link::get().say(&NO_FENCES);
        }
        Self {
            shared,
            waiter,
            frames: Default::default(),
            collected: AtomicUsize::new(0),
            timings,
        }
    }

    pub fn is_timing(&self, frame: FrameId) -> bool {
        self.frames.iter().any(|it| it.load(Relaxed) == frame)
    }

    /// Waits, on any thread, until the GPU has finished all timed frames up to this one. False if
    /// `until` comes first.
    pub fn await_frame(&self, frame: FrameId, until: Instant) -> bool {
        let shared = &*self.shared;
        let is_pending = |batch: usize| {
            self.frames[batch % FENCES].load(Relaxed) <= frame
                && shared.ready_ns[batch % FENCES].load(Relaxed) == UNTIMED
        };
        let busy = |_: &mut ()| {
            let mut batches = shared.awaited.load(Acquire)..shared.submitted.load(Acquire);
            batches.any(is_pending) && !shared.stop.load(Relaxed)
        };
        if !busy(&mut ()) {
            return true;
        }
        // Only the thread may wait on a fence while a present can reset it.
        self.waiter.unpark();
        let (mutex, progress) = &shared.progress;
        loop {
            let slice = (until - now()).min(Span::from_ns(WAIT_SLICE_NS as i64));
            let waited = progress.wait_timeout_while(lock(mutex), slice.to_duration(), busy);
            let done = !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out();
            if done || now() >= until || !carries_on() {
                return done;
            }
        }
    }

    /// # Safety
    /// For `'a`, `queue` is the caller's to use, and a present could wait on `semaphores`.
    #[inline]
    pub unsafe fn in_present<'a>(
        &'a self,
        queue: vk::Queue,
        semaphores: &'a [vk::Semaphore],
    ) -> InPresent<'a> {
        InPresent {
            fences: self,
            queue,
            semaphores,
        }
    }

    /// Once, before the device is destroyed.
    pub fn close(&self) {
        let (shared, device) = (&*self.shared, &self.shared.device);
        shared.stop.store(true, Release);
        if !self.waiter.join() {
            return;
        }
        let idle = shared.awaited.load(Relaxed) == shared.submitted.load(Relaxed);
        let Some(destroy) = device.below.destroy_fence.filter(|_| idle) else {
            return lock(&device.orphaned_fences).extend(shared.fences);
        };
        for fence in shared.fences {
            // SAFETY: the fence is null or idle.
            unsafe { destroy(device.handle, fence, null()) };
        }
    }
}

impl ReadyFences for Fences {
    /// Only a present has a queue.
    fn submit(&self, _: FrameId) {}

    fn watch(&self, idle_until: Instant) {
        let shared = &*self.shared;
        let submitted = shared.submitted.load(Relaxed);
        let left_ns = || (idle_until - WAIT_MARGIN - now()).as_ns().max(0) as u64;
        let all_timed = (self.collected.load(Relaxed)..submitted)
            .all(|batch| shared.note_if_ready(batch, left_ns()));
        // Only the thread frees a fence, so it is woken now and then in any case.
        if !all_timed || submitted - shared.awaited.load(Relaxed) >= FENCES / 2 {
            self.waiter.unpark();
        }
    }

    fn collect(&self, ready: &mut dyn FnMut(FrameId, Instant)) {
        let shared = &*self.shared;
        for batch in self.collected.load(Relaxed)..shared.submitted.load(Relaxed) {
            if !shared.note_if_ready(batch, 0) {
                return;
            }
            let frame = self.frames[batch % FENCES].load(Relaxed);
            let at = Instant::from_ns(shared.ready_ns[batch % FENCES].load(Relaxed));
            ready(frame, at);
            self.timings
                .as_ref()
                .inspect(|it| lock(it).ready(frame, at));
            self.collected.store(batch + 1, Relaxed);
        }
    }
}

impl ReadyFences for InPresent<'_> {
    /// A frame that goes untimed leaves the semaphores as they were.
    fn submit(&self, frame: FrameId) {
        let (this, shared) = (self.fences, &*self.fences.shared);
        let number = shared.submitted.load(Relaxed);
        // Acquire: pairs with the thread's store, after which it no longer uses that fence.
        let done = (shared.awaited.load(Acquire)).min(this.collected.load(Relaxed));
        if number - done >= FENCES || shared.stop.load(Relaxed) {
            return;
        }
        let slot = number % FENCES;
        let (device, fence) = (&shared.device, shared.fences[slot]);
        // SAFETY: the queue is ours and the fence is idle. A batch's waits come before its
        // signals, so each semaphore is unsignalled when it is signalled again.
        let submit = || unsafe {
            let batch = vk::SubmitInfo::default()
                .wait_semaphores(self.semaphores)
                .wait_dst_stage_mask(STAGES.get(..self.semaphores.len())?)
                .signal_semaphores(self.semaphores);
            let (reset, submit) = (device.below.reset_fences?, device.below.submit?);
            let done = exposed(|| match reset(device.handle, 1, &fence) {
                vk::Result::SUCCESS => submit(self.queue, 1, &batch, fence),
                failure => failure,
            });
            done?.result().ok()
        };
        if submit().is_some() {
            this.frames[slot].store(frame, Relaxed);
            shared.ready_ns[slot].store(UNTIMED, Relaxed);
            // Release: pairs with the thread's load, so that its time is not overwritten by the above.
            shared.submitted.store(number + 1, Release);
        }
    }

    fn collect(&self, ready: &mut dyn FnMut(FrameId, Instant)) {
        self.fences.collect(ready);
    }

    fn watch(&self, idle_until: Instant) {
        self.fences.watch(idle_until);
    }
}

impl Shared {
    /// For the game's calls. True if the batch has its time.
    fn note_if_ready(&self, batch: usize, timeout_ns: u64) -> bool {
        let (time, fence) = (&self.ready_ns[batch % FENCES], &self.fences[batch % FENCES]);
        let device = self.device.handle;
        if time.load(Relaxed) == UNTIMED
            && let Some(wait) = self.device.below.wait_for_fences
            // SAFETY: the fence is live, and is reset only in the game's calls.
            && exposed(|| unsafe { wait(device, 1, fence, vk::TRUE, timeout_ns) }) == Some(vk::Result::SUCCESS)
        {
            time.fetch_min(now().as_ns(), Relaxed);
        }
        time.load(Relaxed) != UNTIMED
    }

    fn announce(&self) {
        drop(lock(&self.progress.0));
        self.progress.1.notify_all();
    }

    fn await_fences(&self) {
        let Some(wait) = self.device.below.wait_for_fences else {
            return self.stop.store(true, Relaxed);
        };
        loop {
            let next = self.awaited.load(Relaxed);
            // Acquire: pairs with the store in `close`, so that no batch before it is missed.
            let stopping = self.stop.load(Acquire);
            if next == self.submitted.load(Acquire) {
                if stopping {
                    return;
                }
                std::thread::park();
                continue;
            }
            let (slot, device) = (next % FENCES, self.device.handle);
            // SAFETY: the fence and its device stay until this thread has been joined.
            match unsafe { wait(device, 1, &self.fences[slot], vk::TRUE, WAIT_SLICE_NS) } {
                vk::Result::SUCCESS => {
                    self.ready_ns[slot].fetch_min(now().as_ns(), Relaxed);
                    self.awaited.store(next + 1, Release);
                    self.announce();
                }
                vk::Result::TIMEOUT if !self.stop.load(Relaxed) => {}
                // A lost device, or a GPU that is still busy at the end.
                _ => return self.stop.store(true, Relaxed),
            }
        }
    }
}
