//! `CLOCK_MONOTONIC`.

use crate::Instant;
use nix::errno::Errno;
use nix::libc;
use nix::time::{ClockId, ClockNanosleepFlags, clock_nanosleep};
use std::time::Duration;

/// Inlined, and straight on the C library: in a game, each page of code is cold at every frame.
#[inline]
#[allow(unsafe_code)]
pub fn now() -> Instant {
    let mut time = std::mem::MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the call writes one `timespec`, of which zeroes are a valid one too.
    let time = unsafe {
        libc::clock_gettime(libc::CLOCK_MONOTONIC, time.as_mut_ptr());
        time.assume_init()
    };
    Instant::from_ns(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

/// Sleeps to an absolute time, so that neither a signal nor a late call makes the sleep longer.
pub fn sleep_until(deadline: Instant) {
    let time = Duration::from_nanos(deadline.as_ns()).into();
    let absolute = ClockNanosleepFlags::TIMER_ABSTIME;
    while clock_nanosleep(ClockId::CLOCK_MONOTONIC, absolute, &time) == Err(Errno::EINTR) {}
}
