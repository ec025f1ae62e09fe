//! The time from the vblank thread having a sample to the page holding its grid.

use anyhow::{Result, ensure};
use std::time::Duration;
use vpace_rt_daemon::{Notes, Source};
use vpace_rt_tests::jitter::ProbedDaemon;
use vpace_uapi::Span;

/// A daemon that follows a virtual display.
pub fn daemon(hz: u32) -> Result<ProbedDaemon> {
    let source: Source = format!("virtual:{hz}").parse()?;
    ProbedDaemon::start(ProbedDaemon::options(source)?)
}

/// The latencies of the next `count` samples.
pub fn latencies(daemon: &ProbedDaemon, count: usize) -> Result<Vec<Span>> {
    let mut latencies = Vec::new();
    daemon.timings();
    let mut silent_polls = 0;
    while latencies.len() < count {
        std::thread::sleep(Duration::from_millis(20));
        let timings = daemon.timings();
        silent_polls = if timings.is_empty() {
            silent_polls + 1
        } else {
            0
        };
        ensure!(silent_polls < 100, "the daemon has stopped publishing");
        latencies.extend(timings.iter().map(|timing| timing.published - timing.woke));
    }
    latencies.truncate(count);
    Ok(latencies)
}

/// Reads all that has come, and says how many notes that was.
pub fn drain(notes: &Notes) -> Result<usize> {
    let mut count = 0;
    while notes.next(Duration::ZERO)?.is_some() {
        count += 1;
    }
    Ok(count)
}
