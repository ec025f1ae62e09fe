//! When frames were shown, where a driver has nothing better than its present wait: a thread notes
//! when each wait returns. That is a little late, and a replaced frame ends with the one that is shown.

#![allow(unsafe_code)]

use crate::device::Device;
use ash::vk;
use heapless::Deque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use vpace_shim_core::FrameId;
use vpace_shim_runtime::{FeedbackSource, Worker, lock};
use vpace_uapi::os::now;
use vpace_uapi::{Fate, Shown};

/// The longest that a hidden window can delay the swapchain's end.
const WAIT_SLICE_NS: u64 = 20_000_000;

/// Each present has its frame's number as its id.
pub struct WaitedTimes {
    shared: Arc<Shared>,
    waiter: Worker,
}

struct Shared {
    device: Arc<Device>,
    swapchain: vk::SwapchainKHR,
    frames: Mutex<Deque<(FrameId, Stage), 16>>,
    stop: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Requested,
    Sent,
    Ended(Fate),
}

impl WaitedTimes {
    pub fn new(device: Arc<Device>, swapchain: vk::SwapchainKHR) -> Option<Self> {
        let shared = Arc::new(Shared {
            device,
            swapchain,
            frames: Mutex::default(),
            stop: AtomicBool::new(false),
        });
        let (waiter, waiters) = (Worker::default(), shared.clone());
        (waiter.start("vpace-shown", move || waiters.await_frames()))
            .then_some(Self { shared, waiter })
    }
}

impl Shared {
    /// `None` while the frame is not shown.
    fn wait(&self, frame: FrameId, timeout_ns: u64) -> Option<bool> {
        // SAFETY: the swapchain is neither retired nor destroyed until this thread has been joined.
        let result = (self.device.below.wait_for_present)
            .map(|wait| unsafe { wait(self.device.handle, self.swapchain, frame, timeout_ns) });
        (result != Some(vk::Result::TIMEOUT)).then(|| result.is_some_and(|it| it.as_raw() >= 0))
    }

    fn await_frames(&self) {
        let sent = |skip| {
            (lock(&self.frames).iter().filter(|it| it.1 == Stage::Sent))
                .nth(skip)
                .map(|it| it.0)
        };
        while !self.stop.load(Relaxed) {
            let Some(frame) = sent(0) else {
                std::thread::park();
                continue;
            };
            let Some(succeeded) = self.wait(frame, WAIT_SLICE_NS) else {
                continue;
            };
            let (at, refresh, sequence) = (now(), None, None);
            let fate = match succeeded {
                false => Fate::Unknown,
                // Or this thread has woken a vblank late.
                true if sent(1).and_then(|next| self.wait(next, 0)).is_some() => Fate::Unknown,
                true => Fate::Shown(Shown {
                    at,
                    refresh,
                    sequence,
                }),
            };
            (lock(&self.frames).iter_mut().filter(|it| it.0 == frame))
                .for_each(|it| it.1 = Stage::Ended(fate));
        }
    }
}

impl FeedbackSource for WaitedTimes {
    fn request(&self, frame: FrameId) -> bool {
        !self.shared.stop.load(Relaxed)
            && lock(&self.shared.frames)
                .push_back((frame, Stage::Requested))
                .is_ok()
    }

    fn sent(&self) {
        if let Some(newest) = lock(&self.shared.frames).back_mut() {
            newest.1 = Stage::Sent;
        }
        self.waiter.unpark();
    }

    fn withdraw(&self) {
        lock(&self.shared.frames).pop_back();
    }

    fn collect(&self, fate: &mut dyn FnMut(FrameId, Fate)) {
        let mut frames = lock(&self.shared.frames);
        while let Some(&(frame, Stage::Ended(known))) = frames.front() {
            frames.pop_front();
            fate(frame, known);
        }
    }

    fn stop(&self) {
        self.shared.stop.store(true, Relaxed);
        self.waiter.join();
    }
}
