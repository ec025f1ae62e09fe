//! Keeps the GPU's queue empty: when to start a frame so that its work gets there as the last ends.

use crate::frame::{Frame, Start};
use vpace_uapi::{Instant, Span};

/// How much work to leave queued, so that a late wake-up does not idle the GPU.
const SLACK: Span = Span::from_us(700);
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

/// A present this soon after the return of one that took `blocked` had been waiting for it. A slow CPU
/// needs longer to get there, but the GPU may come to idle for as long, so it is a small share.
fn back_to_back(blocked: Span) -> Span {
    (blocked / 32).max(Span::from_us(300))
}

impl GpuQueue {
    pub fn usual_cpu(&self) -> Span {
        self.cpu.mean
    }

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
        let had_waited = frame.offered - returned < back_to_back(returned - before.offered);
        match had_waited && frame.start.at < returned {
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

#[cfg(test)]
mod tests {
    use super::*;
    use vpace_uapi::PresentMode;

    #[test]
    fn the_wait_behind_a_blocking_present_is_not_taken_for_the_games_work() {
        for (gpu, gap) in [(5_000, 200), (19_000, 200), (35_000, 700)] {
            let (gpu, gap) = (Span::from_us(gpu), Span::from_us(gap));
            let frame = |id: u64| {
                let offered = Instant::from_ns(1_000_000_000) + (gpu + gap) * id as i64;
                let start = Start {
                    correction: Some(Span::ZERO),
                    ..Start::ungated(offered - gpu)
                };
                Frame {
                    presented: Some(offered + gpu),
                    ready: Some(offered + gpu),
                    ..Frame::new(id, start, PresentMode::Mailbox, offered)
                }
            };
            let mut queue = GpuQueue::default();
            (1..200).for_each(|id| queue.learn(&frame(id), &frame(id - 1)));
            let last = frame(200);
            let ahead = last.offered + gpu - queue.next_start([&last].into_iter(), &[]);
            assert!(ahead < Span::from_ms(1), "{ahead:?} with {gpu:?}");
        }
    }
}
