//! When frames were shown, from `VK_EXT_present_timing`, in a game that does not use it itself.
//!
//! A present fails if the driver's queue of results is full, so no more are asked for than it holds.
//! Results come in the order of their presents, and so need no ids.

#![allow(unsafe_code)]

use crate::device::Device;
use crate::newer::{
    self, CalibratedTimestampInfo, PastTiming, PastTimingInfo, PastTimings, StageTime,
};
use ash::vk;
use heapless::Deque;
use std::sync::{Arc, Mutex};
use vpace_shim_core::FrameId;
use vpace_shim_runtime::{FeedbackSource, lock};
use vpace_uapi::{Fate, Instant, Shown, Span};

/// The driver's is twice as long, since a present that fails may still take a place.
const QUEUE: usize = 16;
const MONOTONIC: vk::TimeDomainKHR = vk::TimeDomainKHR::CLOCK_MONOTONIC;
/// The first pixel's going out, its being seen, and the present's leaving the queue, best first.
const STAGES: [u32; 3] = [4, 8, 2];

/// The stage to ask about, among those that a surface can report.
pub fn best_stage(offered: u32) -> Option<u32> {
    STAGES.into_iter().find(|stage| offered & stage != 0)
}

pub struct PresentTiming {
    device: Arc<Device>,
    swapchain: vk::SwapchainKHR,
    /// What a present chains to ask for its time.
    pub stage: u32,
    pub domain_id: u64,
    pending: Mutex<Deque<FrameId, QUEUE>>,
}

impl PresentTiming {
    /// For a new swapchain with the timing flag. It must no longer be collected from once that is
    /// destroyed.
    pub fn new(device: Arc<Device>, swapchain: vk::SwapchainKHR, stage: u32) -> Option<Self> {
        let (mut domains, mut ids) = ([MONOTONIC; 8], [0; 8]);
        let mut offered = newer::TimeDomains {
            count: domains.len() as u32,
            p_domains: domains.as_mut_ptr(),
            p_ids: ids.as_mut_ptr(),
            ..Default::default()
        };
        let (handle, below) = (device.handle, &device.below);
        // SAFETY: nobody else has the swapchain yet, and both arrays have room for the count.
        let results = unsafe {
            [
                below.set_timing_queue_size?(handle, swapchain, 2 * QUEUE as u32),
                below.time_domains?(handle, swapchain, &mut offered, std::ptr::null_mut()),
            ]
        };
        let usable = results[0] == vk::Result::SUCCESS && results[1].as_raw() >= 0;
        let offered = domains.iter().zip(ids).take(offered.count as usize);
        let (_, domain_id) = offered
            .min_by_key(|it| *it.0 != MONOTONIC)
            .filter(|_| usable)?;
        Some(Self {
            device,
            swapchain,
            stage,
            domain_id,
            pending: Mutex::default(),
        })
    }

    /// A time in the domain of `result`, on our own clock.
    fn monotonic(&self, result: &PastTiming, time: u64) -> Option<Instant> {
        if result.time_domain == MONOTONIC {
            return Some(Instant::from_ns(time));
        }
        let of_swapchain = CalibratedTimestampInfo {
            swapchain: self.swapchain,
            stage: self.stage,
            time_domain_id: result.time_domain_id,
            ..Default::default()
        };
        let mut clocks = [MONOTONIC, result.time_domain]
            .map(|it| vk::CalibratedTimestampInfoKHR::default().time_domain(it));
        clocks[1].p_next = (&raw const of_swapchain).cast();
        let (mut now, mut deviation) = ([0; 2], 0);
        let calibrate = self.device.below.calibrated_timestamps?;
        // SAFETY: the swapchain is live, and there is room for both times.
        let outcome = unsafe {
            calibrate(
                self.device.handle,
                2,
                clocks.as_ptr(),
                now.as_mut_ptr(),
                &mut deviation,
            )
        };
        (outcome == vk::Result::SUCCESS)
            .then(|| Instant::from_ns(now[0].wrapping_add(time.wrapping_sub(now[1]))))
    }

    /// `None` where it varies or is unknown.
    fn refresh(&self) -> Option<Span> {
        let (query, mut cycle) = (
            self.device.below.timing_properties?,
            newer::TimingProperties::default(),
        );
        // SAFETY: this runs inside the game's own call on the swapchain.
        let result = unsafe {
            query(
                self.device.handle,
                self.swapchain,
                &mut cycle,
                std::ptr::null_mut(),
            )
        };
        let fixed = cycle.refresh_duration != 0 && cycle.refresh_interval == cycle.refresh_duration;
        (result == vk::Result::SUCCESS && fixed)
            .then(|| Span::from_ns(cycle.refresh_duration as i64))
    }
}

impl FeedbackSource for PresentTiming {
    fn request(&self, frame: FrameId) -> bool {
        lock(&self.pending).push_back(frame).is_ok()
    }

    fn withdraw(&self) {
        lock(&self.pending).pop_back();
    }

    fn collect(&self, fate: &mut dyn FnMut(FrameId, Fate)) {
        let count = lock(&self.pending).len();
        let Some(query) = self.device.below.past_present_timing.filter(|_| count > 0) else {
            return;
        };
        let mut times = [StageTime::default(); QUEUE];
        let mut results = times.each_mut().map(|time| PastTiming {
            stage_count: 1,
            p_stages: time,
            ..Default::default()
        });
        let info = PastTimingInfo {
            swapchain: self.swapchain,
            ..Default::default()
        };
        let mut read = PastTimings {
            count: count as u32,
            p_timings: results.as_mut_ptr(),
            ..Default::default()
        };
        // SAFETY: this runs inside the game's own call on the swapchain, and each array has room
        // for its count.
        if unsafe { query(self.device.handle, &info, &mut read) }.as_raw() < 0 || read.count == 0 {
            return;
        }
        let refresh = self.refresh();
        for (result, stage) in results.iter().zip(times).take(read.count as usize) {
            let shown = |at| {
                Fate::Shown(Shown {
                    at,
                    refresh,
                    sequence: None,
                })
            };
            let known = match stage.time {
                // It never reached that stage.
                0 => Fate::Discarded,
                time => self.monotonic(result, time).map_or(Fate::Unknown, shown),
            };
            let frame = lock(&self.pending).pop_front();
            frame.inspect(|&frame| fate(frame, known));
        }
    }
}
