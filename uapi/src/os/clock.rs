//! `CLOCK_MONOTONIC`.

use crate::Instant;
use nix::errno::Errno;
use nix::time::{ClockId, ClockNanosleepFlags, clock_nanosleep};
use std::time::Duration;

pub fn now() -> Instant {
    // The call fails only for a clock that does not exist.
    let time = (ClockId::CLOCK_MONOTONIC.now()).map_or(Duration::ZERO, Duration::from);
    Instant::from_ns(time.as_nanos() as u64)
}

/// Sleeps to an absolute time, so that neither a signal nor a late call makes the sleep longer.
pub fn sleep_until(deadline: Instant) {
    let time = Duration::from_nanos(deadline.as_ns()).into();
    let absolute = ClockNanosleepFlags::TIMER_ABSTIME;
    while clock_nanosleep(ClockId::CLOCK_MONOTONIC, absolute, &time) == Err(Errno::EINTR) {}
}
