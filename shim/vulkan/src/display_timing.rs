//! When frames were shown, from `VK_GOOGLE_display_timing`: Android, and games under gamescope.

#![allow(unsafe_code)]

use crate::device::Device;
use ash::vk;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use vpace_shim_core::FrameId;
use vpace_shim_runtime::{FeedbackSource, lock};
use vpace_uapi::{Fate, Instant, Shown, Span};

/// Drivers keep about ten records. A longer run of missing frames may have been shown and forgotten.
const LONGEST_DISCARDED_RUN: u64 = 8;

pub struct DisplayTiming {
    device: Arc<Device>,
    swapchain: vk::SwapchainKHR,
    ids: Mutex<Ids>,
    /// The newest frame that has an id has not been heard of.
    due: AtomicBool,
}

/// The id to chain to a frame's present. It counts from 1, since some drivers take 0 for "no id".
pub fn id_of(frame: FrameId) -> u32 {
    (frame as u32).wrapping_add(1)
}

impl DisplayTiming {
    /// Must no longer be collected from once the swapchain is destroyed.
    pub fn new(device: Arc<Device>, swapchain: vk::SwapchainKHR) -> Self {
        Self {
            device,
            swapchain,
            ids: Mutex::default(),
            due: AtomicBool::new(false),
        }
    }
}

impl FeedbackSource for DisplayTiming {
    fn request(&self, frame: FrameId) -> bool {
        self.due.store(true, Relaxed);
        lock(&self.ids).id_for(frame);
        true
    }

    fn collect(&self, fate: &mut dyn FnMut(FrameId, Fate)) {
        let below = &self.device.below;
        let (true, Some(past_timing), Some(refresh_cycle)) = (
            self.due.load(Relaxed),
            below.past_timing,
            below.refresh_cycle,
        ) else {
            return;
        };
        let mut records = [vk::PastPresentationTimingGOOGLE::default(); 16];
        let (mut count, mut cycle) = (0, vk::RefreshCycleDurationGOOGLE::default());
        // SAFETY: this runs inside the game's own call on the swapchain, which makes it ours to
        // use, and `records` has room for `count`.
        unsafe {
            let query = |count: &mut u32, records| {
                past_timing(self.device.handle, self.swapchain, count, records).as_raw() >= 0
            };
            // gamescope's layer erases as many records as `count` says on the way in, in both
            // calls, whether it has them or not. Android fetches new ones only in the first.
            if !query(&mut count, std::ptr::null_mut()) || count == 0 {
                return;
            }
            count = count.min(records.len() as u32);
            if !query(&mut count, records.as_mut_ptr()) {
                return;
            }
            let _ = refresh_cycle(self.device.handle, self.swapchain, &mut cycle);
        }
        let refresh =
            (cycle.refresh_duration != 0).then(|| Span::from_ns(cycle.refresh_duration as i64));
        let mut ids = lock(&self.ids);
        for record in records.iter().take(count as usize) {
            let at = Instant::from_ns(record.actual_present_time);
            let sequence = None;
            ids.shown(
                record.present_id,
                Shown {
                    at,
                    refresh,
                    sequence,
                },
                fate,
            );
        }
        self.due.store(ids.last_shown != Some(ids.newest), Relaxed);
    }
}

/// Maps the extension's 32-bit ids back to frames.
#[derive(Default)]
struct Ids {
    newest: u64,
    /// The frame before this one had no id, so its absence from the records means nothing.
    unbroken_from: u64,
    last_shown: Option<u64>,
}

impl Ids {
    fn id_for(&mut self, frame: u64) -> u32 {
        if frame != self.newest + 1 {
            self.unbroken_from = frame;
        }
        self.newest = frame;
        id_of(frame)
    }

    /// The extension has no word for a discarded frame: it is one that a later frame overtakes.
    fn shown(&mut self, id: u32, shown: Shown, fate: &mut dyn FnMut(u64, Fate)) {
        let age = id_of(self.newest).wrapping_sub(id);
        let Some(frame) = self.newest.checked_sub(age.into()) else {
            return;
        };
        let next = self.last_shown.map_or(frame, |last| last + 1);
        // Frames from before a gap are settled too, or they would hold this one's report up.
        let unbroken_from = self.unbroken_from.min(frame);
        (next..unbroken_from)
            .rev()
            .take(64)
            .for_each(|frame| fate(frame, Fate::Unknown));
        let overtaken = next.max(unbroken_from)..frame;
        if frame.saturating_sub(overtaken.start) <= LONGEST_DISCARDED_RUN {
            overtaken.for_each(|frame| fate(frame, Fate::Discarded));
        }
        self.last_shown = self.last_shown.max(Some(frame));
        // Android says 0 where it has lost the time.
        let timed = shown.at != Instant::default();
        fate(
            frame,
            if timed {
                Fate::Shown(shown)
            } else {
                Fate::Unknown
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_map_back_across_their_wrap_and_overtaken_frames_are_discarded() {
        let shown = Shown {
            at: Instant::from_ns(1),
            refresh: None,
            sequence: None,
        };
        let first = u64::from(u32::MAX) - 2;
        let mut ids = Ids::default();
        let sent: Vec<u32> = (first..first + 20).map(|frame| ids.id_for(frame)).collect();
        let mut fates = Vec::new();
        for at in [0, 3, 19] {
            ids.shown(sent[at], shown, &mut |frame, fate| {
                fates.push((frame - first, fate))
            });
        }
        let (shown, discarded) = (Fate::Shown(shown), Fate::Discarded);
        assert_eq!(
            fates,
            [
                (0, shown),
                (1, discarded),
                (2, discarded),
                (3, shown),
                (19, shown)
            ]
        );
        let untimed = Shown {
            at: Instant::default(),
            refresh: None,
            sequence: None,
        };
        let (id, mut last) = (ids.id_for(first + 20), None);
        ids.shown(id, untimed, &mut |_, fate| last = Some(fate));
        assert_eq!(last, Some(Fate::Unknown));
        let after_a_gap = ids.id_for(first + 23);
        ids.shown(after_a_gap, untimed, &mut |_, fate| {
            assert_eq!(fate, Fate::Unknown, "a frame with no id was judged")
        });
    }
}
