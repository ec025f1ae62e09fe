//! The vblank thread: blocks on one source, and pushes each sample to the publish thread.
//!
//! After start it never allocates, locks or formats. One wake-up does one read of the reader and at
//! most one ringful of fed samples. What meets a full ring is dropped and counted. A reader that
//! fires faster than any display is closed, so that it cannot keep a real-time thread spinning.

use crate::event::{Activity, Event, Fault, Reading, Run};
use crate::log::{Logger, Message};
use crate::rt::{Receiver, Sender, Wakeup, wait_readable};
use crate::source::{Reader, Switch};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use vpace_uapi::{Instant, Span, os::now};

pub struct VblankThread {
    pub wakeup: Wakeup,
    pub switches: Receiver<Switch<Reader>>,
    pub fed: Receiver<(Run, Event)>,
    /// From the publish thread: how many vblanks apart the samples may be.
    pub stride: Arc<AtomicU32>,
    pub readings: Sender<Reading>,
    pub publish_wakeup: Wakeup,
    pub control_wakeup: Wakeup,
    pub logger: Logger,
}

impl VblankThread {
    pub fn run(&mut self) {
        let (mut run, mut reader) = (Run::FIRST, None::<Reader>);
        let mut guard = FloodGuard::default();
        let mut has_overflowed = false;
        while !self.wakeup.is_ending() {
            let fds = [
                Some(self.wakeup.as_fd()),
                reader.as_ref().map(Reader::as_fd),
            ];
            let [woken, readable] = wait_readable(fds, reader.as_ref().and_then(Reader::deadline));
            let woke = now();
            let (mut pushed, mut overflowed) = (false, false);
            let mut push = |run, event| {
                pushed = true;
                overflowed |= !self.readings.push(Reading { run, event, woke });
            };
            if let (true, Some(open)) = (readable || !woken, &mut reader) {
                // Relaxed: the value guards no other memory.
                let stride = self.stride.load(Relaxed).max(1);
                match guard.admit(woke).and_then(|()| open.read(woke, stride)) {
                    Ok(event) => event.into_iter().for_each(|event| push(run, event)),
                    Err(fault) => {
                        reader = None;
                        if let Activity::Following(kind) = run.activity {
                            self.logger.log(Message::Failed { kind, fault });
                        }
                        push(run, Event::Failed(fault));
                    }
                }
            }
            if woken {
                self.wakeup.clear();
                for switch in self.switches.drain() {
                    (run, reader, guard) = (switch.run, switch.reader, FloodGuard::default());
                    push(run, Event::Began(switch.mode));
                }
                self.fed.drain().for_each(|(run, event)| push(run, event));
            }
            if overflowed && !std::mem::replace(&mut has_overflowed, true) {
                self.logger.log(Message::RingFull);
            }
            if pushed {
                self.publish_wakeup.wake();
            }
            if self.logger.take_unread() {
                self.control_wakeup.wake();
            }
        }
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
    fn only_a_source_faster_than_any_display_floods() {
        let floods = |gap_ns: u64| {
            let mut guard = FloodGuard::default();
            (0..1_000).any(|n| guard.admit(Instant::from_ns(n * gap_ns)).is_err())
        };
        assert!(!floods(475_000));
        assert!(floods(100_000));
    }
}
