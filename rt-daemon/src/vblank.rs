//! The vblank thread: blocks on one source, and pushes each sample to the publish thread.
//!
//! After start it never allocates, locks or formats. One wake-up does one read of the tap and at
//! most one ringful of fed samples. What meets a full ring is dropped and counted. A tap that
//! fires faster than any display is closed, so that it cannot keep a real-time thread spinning.

use crate::log::{Logger, Message};
use crate::rt::{Bell, Receiver, Sender, wait_readable};
use crate::source::{Activity, Event, Fault, Order, Reading, Run, Tap};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use vpace_uapi::{Instant, Span, os::now};

pub struct VblankThread {
    pub bell: Bell,
    pub ending: Arc<AtomicBool>,
    pub orders: Receiver<Order>,
    pub fed: Receiver<(Run, Event)>,
    pub outlet: Outlet,
    pub control_bell: Bell,
}

pub struct Outlet {
    readings: Sender<Reading>,
    publish_bell: Bell,
    logger: Logger,
    has_overflowed: bool,
}

impl VblankThread {
    pub fn run(&mut self) {
        let (mut run, mut tap) = (Run::FIRST, None::<Tap>);
        let mut guard = FloodGuard::default();
        // Relaxed: the bell that follows the store orders it.
        while !self.ending.load(Relaxed) {
            let fds = [Some(self.bell.as_fd()), tap.as_ref().map(Tap::as_fd)];
            let [rung, tapped] = wait_readable(fds, None);
            let woke = now();
            if let (true, Some(open)) = (tapped, &mut tap) {
                match guard.admit(woke).and_then(|()| open.read(woke)) {
                    Ok(Some(sample)) => self.outlet.push(run, Event::Sample(sample), woke),
                    Ok(None) => {}
                    Err(fault) => {
                        tap = None;
                        self.outlet.fail(run, fault, woke);
                    }
                }
            }
            if rung {
                self.bell.clear();
                for order in self.orders.drain() {
                    (run, tap, guard) = (order.run, order.tap, FloodGuard::default());
                    self.outlet.push(run, Event::Began(order.mode), woke);
                }
                for (run, event) in self.fed.drain() {
                    self.outlet.push(run, event, woke);
                }
            }
            self.outlet.publish_bell.ring();
            if self.outlet.logger.take_unread() {
                self.control_bell.ring();
            }
        }
    }
}

impl Outlet {
    pub fn new(readings: Sender<Reading>, publish_bell: Bell, logger: Logger) -> Self {
        Self {
            readings,
            publish_bell,
            logger,
            has_overflowed: false,
        }
    }

    fn push(&mut self, run: Run, event: Event, woke: Instant) {
        if !self.readings.push(Reading { run, event, woke }) && !self.has_overflowed {
            self.has_overflowed = true;
            self.logger.log(Message::RingFull);
        }
    }

    fn fail(&mut self, run: Run, fault: Fault, woke: Instant) {
        if let Activity::Following(source) = run.activity {
            self.logger.log(Message::Failed { source, fault });
        }
        self.push(run, Event::Failed(fault), woke);
    }
}

/// Allows 2,500 wake-ups a second: a 1000 Hz panel that doubles its events stays below that.
#[derive(Default)]
struct FloodGuard {
    window_ends: Instant,
    wake_ups: u32,
}

impl FloodGuard {
    const WINDOW: Span = Span::from_ms(40);
    const MOST: u32 = 100;

    fn admit(&mut self, now: Instant) -> Result<(), Fault> {
        if now >= self.window_ends {
            (self.window_ends, self.wake_ups) = (now + Self::WINDOW, 0);
        }
        self.wake_ups += 1;
        (self.wake_ups <= Self::MOST)
            .then_some(())
            .ok_or(Fault::Flooding)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_tap_faster_than_any_display_floods() {
        let floods = |gap_ns: u64| {
            let mut guard = FloodGuard::default();
            (0..1_000).any(|n| guard.admit(Instant::from_ns(n * gap_ns)).is_err())
        };
        assert!(!floods(475_000));
        assert!(floods(100_000));
    }
}
