//! The vblanks of an X server that drives the display, from Present's NotifyMSC.

use super::raw::RawConnection;
use super::soft_clock::{SoftClock, TimerWatch};
use crate::event::Fault;
use crate::fit::Sample;
use vpace_uapi::{Instant, Span};

#[derive(Debug)]
pub struct X11Reader {
    pub connection: RawConnection,
    nominal: Option<Span>,
    soft_clock: SoftClock,
    timer_watch: TimerWatch,
}

impl X11Reader {
    pub fn new(connection: RawConnection, nominal: Option<Span>) -> Result<Self, Fault> {
        connection.notify_msc(0, 1)?;
        Ok(Self {
            connection,
            nominal,
            soft_clock: SoftClock::default(),
            timer_watch: TimerWatch::default(),
        })
    }

    pub fn read(&mut self, stride: u32) -> Result<Option<Sample>, Fault> {
        let Some(event) = self.connection.read(None)?.completion else {
            return Ok(None);
        };
        self.connection.notify_msc(0, stride.into())?;
        let at_us = match self.nominal {
            Some(_) if self.timer_watch.is_timer(event.ust, event.msc) => {
                return Err(Fault::MadeUp);
            }
            Some(_) => event.ust,
            None => self.soft_clock.vblank_us(event.ust, event.msc),
        };
        Ok(Some(Sample {
            at: Instant::from_ns(at_us.saturating_mul(1_000)),
            sequence: Some(event.msc),
            nominal: self.nominal,
        }))
    }
}
