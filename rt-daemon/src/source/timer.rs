//! The `virtual` source: a vblank at each whole multiple of the period on `CLOCK_MONOTONIC`.

use super::Fault;
use crate::fit::Sample;
use nix::errno::Errno;
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;
use vpace_uapi::{Grid, Instant, Span, os::now};

#[derive(Debug)]
pub struct TimerTap {
    timer: TimerFd,
    grid: Grid,
}

impl TimerTap {
    pub fn open(period: Span) -> Result<Self, String> {
        let grid = Grid::new(Instant::from_ns(0), period).ok_or("use 10 to 1000 Hz")?;
        let first = Duration::from_nanos(grid.at_or_after(now()).as_ns());
        let ticks = Expiration::IntervalDelayed(first.into(), period.to_duration().into());
        let flags = TimerFlags::TFD_CLOEXEC | TimerFlags::TFD_NONBLOCK;
        let failed = |errno: Errno| format!("cannot make a timer: {}", errno.desc());
        let timer = TimerFd::new(ClockId::CLOCK_MONOTONIC, flags).map_err(failed)?;
        (timer.set(ticks, TimerSetTimeFlags::TFD_TIMER_ABSTIME)).map_err(failed)?;
        Ok(Self { timer, grid })
    }

    pub fn read(&self, now: Instant) -> Result<Option<Sample>, Fault> {
        match nix::unistd::read(&self.timer, &mut [0; 8]) {
            Err(Errno::EAGAIN) => return Ok(None),
            result => result?,
        };
        let (at, period) = (self.grid.at_or_before(now), self.grid.period());
        Ok(Some(Sample {
            at,
            sequence: Some(at.as_ns() / period.as_ns() as u64),
            nominal: Some(period),
        }))
    }
}

impl AsFd for TimerTap {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.timer.as_fd()
    }
}
