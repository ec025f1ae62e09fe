//! The `virtual` source: a vblank at each whole multiple of the period on `CLOCK_MONOTONIC`.

use crate::event::Fault;
use crate::fit::Sample;
use nix::errno::Errno;
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use std::time::Duration;
use vpace_uapi::{Grid, Instant, Span, os::now};

#[derive(Debug)]
pub struct TimerReader {
    pub timer: TimerFd,
    grid: Grid,
    stride: u32,
}

impl TimerReader {
    pub fn open(period: Span) -> Result<Self, String> {
        let grid = Grid::new(Instant::from_ns(0), period).ok_or("use 10 to 1000 Hz")?;
        let flags = TimerFlags::TFD_CLOEXEC | TimerFlags::TFD_NONBLOCK;
        let failed = |errno: Errno| format!("cannot make a timer: {}", errno.desc());
        let timer = TimerFd::new(ClockId::CLOCK_MONOTONIC, flags).map_err(failed)?;
        let stride = 1;
        let reader = Self {
            timer,
            grid,
            stride,
        };
        reader.start_after(now()).map_err(failed)?;
        Ok(reader)
    }

    fn start_after(&self, now: Instant) -> nix::Result<()> {
        let interval = self.grid.period() * self.stride.into();
        let first = Duration::from_nanos((self.grid.at_or_before(now) + interval).as_ns());
        let ticks = Expiration::IntervalDelayed(first.into(), interval.to_duration().into());
        self.timer.set(ticks, TimerSetTimeFlags::TFD_TIMER_ABSTIME)
    }

    pub fn read(&mut self, now: Instant, stride: u32) -> Result<Option<Sample>, Fault> {
        match nix::unistd::read(&self.timer, &mut [0; 8]) {
            Err(Errno::EAGAIN) => return Ok(None),
            result => result?,
        };
        if std::mem::replace(&mut self.stride, stride) != stride {
            self.start_after(now)?;
        }
        let (at, period) = (self.grid.at_or_before(now), self.grid.period());
        Ok(Some(Sample {
            at,
            sequence: Some(at.as_ns() / period.as_ns() as u64),
            nominal: Some(period),
        }))
    }
}
