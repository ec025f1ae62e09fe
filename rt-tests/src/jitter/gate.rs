//! The gate's sleep, taking turns with a plain `clock_nanosleep` on an ordinary thread.

use super::Distribution;
use anyhow::Result;
use nix::time::ClockId;
use std::time::Duration;
use vpace_shim_runtime::sleeper::Sleeper;
use vpace_uapi::Span;
use vpace_uapi::os::{now, sleep_until};

/// Each kind of sleep comes once in this long, as under a cap of 60.
pub const INTERVAL: Span = Span::from_hz(60.0);

#[derive(Default)]
pub struct GateTrial {
    sleeper: Sleeper,
    pub gate: Distribution,
    pub plain: Distribution,
    cpu_time: Duration,
    waits: i64,
}

impl GateTrial {
    pub fn run(&mut self, length: Span) -> Result<()> {
        let cpu_time = || ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from);
        for _ in 0..length.ratio(INTERVAL).ceil() as u64 {
            // From now, so that one stall counts once.
            let deadline = now() + INTERVAL / 2;
            let before = cpu_time()?;
            self.sleeper.wait_until(deadline);
            let error = now() - deadline;
            self.cpu_time += cpu_time()? - before;
            self.waits += 1;
            self.gate.add(error);

            let deadline = now() + INTERVAL / 2;
            sleep_until(deadline);
            self.plain.add(now() - deadline);
        }
        Ok(())
    }

    /// The share of one core that the gate's sleeps and spins take.
    pub fn cpu_percent(&self) -> f64 {
        100.0 * self.cpu_time.as_nanos() as f64 / (INTERVAL * self.waits).as_ns() as f64
    }
}
