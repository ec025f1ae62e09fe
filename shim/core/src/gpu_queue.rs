//! Keeps the GPU's queue empty: when to start a frame so that its work gets there as the last ends.

use crate::frame::{Frame, Start};
use vpace_uapi::{Instant, Span};

/// How much work to leave queued, so that a late wake-up does not idle the GPU.
const SLACK: Span = Span::from_us(700);
/// A present this soon after the return of the one before had been waiting for it.
const BACK_TO_BACK: Span = Span::from_us(300);
/// Anything slower is a hitch.
const LONGEST: Span = Span::from_ms(100);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GpuQueue {
    /// From a frame's start to its present.
    cpu: Average,
    /// From when the GPU could take a frame until it has finished it.
    gpu: Average,
}

#[derive(Clone, Copy, Debug, Default)]
struct Average {
    mean: Span,
    deviation: Span,
}

impl Average {
    fn add(&mut self, sample: Span) {
        // One hitch must not keep the frames after it waiting.
        let error = (sample.min(LONGEST) - self.mean).min(self.mean / 2 + SLACK);
        self.mean += error / 8;
        self.deviation += (error.abs() - self.deviation) / 8;
    }
}

impl GpuQueue {
    pub fn learn(&mut self, frame: &Frame, before: &Frame) {
        let (Some(ready), Some(free), Some(returned), Some(correction)) = (
            frame.ready,
            before.ready,
            before.presented,
            frame.start.correction,
        ) else {
            return;
        };
        self.gpu
            .add((ready - free.max(frame.offered)).max(Span::ZERO));
        let cpu = frame.offered - frame.start.at + correction;
        match frame.offered - returned < BACK_TO_BACK && frame.start.at < returned {
            // The game had finished it at some earlier time.
            true => self.cpu.mean = self.cpu.mean.min(cpu) - self.cpu.mean.min(SLACK) / 2,
            false => self.cpu.add(cpu),
        }
    }

    /// `presented` are the latest frames and `started` those after them, both oldest first.
    pub fn next_start<'a>(
        &self,
        presented: impl Iterator<Item = &'a Frame>,
        started: &[Start],
    ) -> Instant {
        let after = |free: Instant, submitted: Instant| free.max(submitted) + self.gpu.mean;
        let free = presented.fold(Instant::default(), |free, frame| match frame.awaits_ready {
            true => after(free, frame.offered),
            false => frame.ready.unwrap_or(free),
        });
        let free = (started.iter()).fold(free, |free, start| after(free, start.at + self.cpu.mean));
        free - self.cpu.mean - SLACK - (self.cpu.deviation + self.gpu.deviation) / 2
    }
}
