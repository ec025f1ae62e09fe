//! Waiting on a virtual machine, whose host can take its processors away for minutes on end.

use std::time::{Duration, Instant};

/// Above this share of stolen time, frames are late whatever the limiter does.
pub const SPOILT_STEAL_PERCENT: f64 = 2.0;
const CALM_PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_PATIENCE: Duration = Duration::from_secs(300);
const WINDOW: Duration = Duration::from_secs(1);
pub(super) const POLL: Duration = Duration::from_millis(10);

/// The whole machine's time since boot, in the kernel's ticks.
#[derive(Clone, Copy)]
pub struct Ticks {
    all: u64,
    stolen: u64,
}

impl Ticks {
    pub fn read() -> Self {
        let stat = std::fs::read_to_string("/proc/stat").unwrap();
        // Stolen time is the eighth figure; those after it are counted twice.
        let figures = stat.split_whitespace().skip(1).take(8);
        let ticks = Vec::from_iter(figures.map(|figure| figure.parse::<u64>().unwrap()));
        Self {
            all: ticks.iter().sum(),
            stolen: ticks[7],
        }
    }

    pub fn steal_percent_since(self, earlier: Self) -> f64 {
        100.0 * (self.stolen - earlier.stolen) as f64 / (self.all - earlier.all).max(1) as f64
    }
}

/// Polls until `check` gives something, for 30 s in which the machine was its own, and for 5 minutes
/// in all.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    let (mut window, mut calm) = ((began, Ticks::read()), Duration::ZERO);
    loop {
        if let Some(found) = check() {
            return found;
        }
        if window.0.elapsed() >= WINDOW {
            let (since, ticks) = std::mem::replace(&mut window, (Instant::now(), Ticks::read()));
            if window.1.steal_percent_since(ticks) < SPOILT_STEAL_PERCENT / 2.0 {
                calm += since.elapsed();
            }
        }
        let patient = calm < CALM_PATIENCE && began.elapsed() < LONGEST_PATIENCE;
        assert!(patient, "gave up waiting for {what}");
        // Ever more slowly, so that a long wait does not disturb what it waits for.
        std::thread::sleep((began.elapsed() / 20).clamp(POLL, WINDOW));
    }
}
