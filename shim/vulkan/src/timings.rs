//! The reports of `vkGetLatencyTimingsNV`: the game's markers, and what the layer saw of each frame.

use ash::vk::{self, LatencyMarkerNV as Marker};
use heapless::Deque;
use vpace_shim_core::FrameId;
use vpace_uapi::Instant;

/// Direct3D's clients want 64 whole reports or none, and some frames are always under way.
const REPORTS: usize = 80;

#[derive(Clone, Copy, Default)]
struct Report {
    id: u64,
    /// By the markers' numbers, up to `INPUT_SAMPLE`. A repeated marker keeps its first time.
    markers: [Option<Instant>; 7],
    first_submitted: Option<Instant>,
    /// Its present has begun, perhaps under another id.
    presenting: bool,
    presented: Option<Instant>,
    /// A fence is timing it, as this frame.
    awaits: Option<FrameId>,
    /// When the GPU finished the frame before it, and this one.
    gpu_free: Option<Instant>,
    ready: Option<Instant>,
}

#[derive(Default)]
pub struct Timings {
    reports: Deque<Report, REPORTS>,
    last_ready: Option<Instant>,
}

impl Timings {
    fn report(&mut self, id: u64) -> Option<&mut Report> {
        if !self.reports.iter().rev().any(|it| it.id == id) {
            if self.reports.is_full() {
                self.reports.pop_front();
            }
            let _ = self.reports.push_back(Report {
                id,
                ..Report::default()
            });
        }
        self.reports.iter_mut().rev().find(|it| it.id == id)
    }

    pub fn mark(&mut self, now: Instant, id: u64, marker: Marker) {
        let Some(report) = self.report(id) else {
            return;
        };
        report.presenting |=
            [Marker::PRESENT_START, Marker::OUT_OF_BAND_PRESENT_START].contains(&marker);
        if let Some(time) = report.markers.get_mut(marker.as_raw() as usize) {
            time.get_or_insert(now);
        }
    }

    pub fn submitted(&mut self, now: Instant, id: u64) {
        self.report(id)
            .map(|it| it.first_submitted.get_or_insert(now));
    }

    /// vkd3d-proton's presents have no id, or not that of their markers.
    pub fn presented(
        &mut self,
        called: Instant,
        now: Instant,
        id: Option<u64>,
        timed_as: Option<FrameId>,
    ) {
        let open = self.reports.iter_mut().filter(|it| it.presented.is_none());
        let candidates = open.filter(|it| Some(it.id) == id || it.presenting);
        if let Some(report) = candidates.max_by_key(|it| Some(it.id) == id) {
            report.first_submitted.get_or_insert(called);
            (report.presented, report.awaits) = (Some(now), timed_as);
        }
    }

    pub fn ready(&mut self, frame: FrameId, at: Instant) {
        let gpu_free = self.last_ready.replace(at);
        if let Some(report) = self.reports.iter_mut().find(|it| it.awaits == Some(frame)) {
            (report.awaits, report.gpu_free, report.ready) = (None, gpu_free, Some(at));
        }
    }

    fn whole(&self) -> impl DoubleEndedIterator<Item = &Report> {
        (self.reports.iter()).filter(|it| it.presented.is_some() && it.awaits.is_none())
    }

    pub fn count(&self) -> usize {
        self.whole().count()
    }

    /// Writes the newest reports, oldest first, and says how many. An unknown time is 0.
    pub fn write(&self, array: &mut [vk::LatencyTimingsFrameReportNV]) -> usize {
        let count = self.count().min(array.len());
        for (out, report) in array[..count].iter_mut().rev().zip(self.whole().rev()) {
            let us = |time: Option<Instant>| time.map_or(0, |it| it.as_ns() / 1000);
            let marked = |marker: Marker| us(report.markers[marker.as_raw() as usize]);
            // The GPU can begin once it has the frame's first work and is done with the last frame's.
            let gpu_start = report
                .first_submitted
                .max(report.gpu_free)
                .min(report.ready);
            *out = vk::LatencyTimingsFrameReportNV {
                present_id: report.id,
                input_sample_time_us: marked(Marker::INPUT_SAMPLE),
                sim_start_time_us: marked(Marker::SIMULATION_START),
                sim_end_time_us: marked(Marker::SIMULATION_END),
                render_submit_start_time_us: marked(Marker::RENDERSUBMIT_START),
                render_submit_end_time_us: marked(Marker::RENDERSUBMIT_END),
                present_start_time_us: marked(Marker::PRESENT_START),
                present_end_time_us: marked(Marker::PRESENT_END),
                driver_start_time_us: us(report.first_submitted),
                driver_end_time_us: us(report.presented),
                os_render_queue_start_time_us: us(report.first_submitted.min(gpu_start)),
                os_render_queue_end_time_us: us(report.ready),
                gpu_render_start_time_us: us(gpu_start),
                gpu_render_end_time_us: us(report.ready),
                ..*out
            };
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn us(us: u64) -> Instant {
        Instant::from_ns(us * 1000)
    }

    #[test]
    fn a_report_comes_once_its_frame_is_ready_and_starts_the_gpu_after_the_last() {
        let mut timings = Timings::default();
        for (id, start) in [(7, 100), (8, 110)] {
            timings.mark(us(start), id, Marker::INPUT_SAMPLE);
            timings.mark(us(start + 1), id, Marker::INPUT_SAMPLE);
            timings.mark(us(start + 1), id, Marker::from_raw(-5));
            timings.submitted(us(start + 2), id);
            timings.mark(us(start + 3), id, Marker::OUT_OF_BAND_PRESENT_START);
            timings.presented(us(start + 4), us(start + 5), None, Some(id - 6));
        }
        timings.ready(1, us(120));
        assert_eq!(timings.count(), 1);
        timings.ready(2, us(140));
        let mut array = [vk::LatencyTimingsFrameReportNV::default(); 3];
        assert_eq!(timings.write(&mut array), 2);
        let seen = array.map(|it| {
            [
                it.present_id,
                it.input_sample_time_us,
                it.driver_start_time_us,
                it.driver_end_time_us,
                it.gpu_render_start_time_us,
                it.gpu_render_end_time_us,
            ]
        });
        assert_eq!(
            seen,
            [
                [7, 100, 102, 105, 102, 120],
                [8, 110, 112, 115, 120, 140],
                [0; 6]
            ]
        );
    }

    #[test]
    fn a_short_array_gets_the_newest_and_there_are_always_64() {
        let mut timings = Timings::default();
        for id in 1..=200 {
            timings.mark(us(id), id + 3, Marker::SIMULATION_START);
            timings.presented(us(id), us(id), Some(id), None);
        }
        assert!(timings.count() >= 64);
        let mut array = [vk::LatencyTimingsFrameReportNV::default(); 2];
        timings.write(&mut array);
        assert_eq!(array.map(|it| it.present_id), [199, 200]);
    }
}
