//! The gate's wait: an absolute sleep that ends a little early, then a short spin.
//!
//! It never returns before the deadline, spins for at most 250 µs, allocates nothing, and leaves
//! the calling thread's policy, priority and timer slack as the game set them.

use crate::shield::exposed;
use std::cell::Cell;
use vpace_uapi::os;
use vpace_uapi::{Instant, Span};

/// At 60 waits a second, even a spin of the whole margin takes only 1.5 % of a core.
const MAX_MARGIN: Span = Span::from_us(250);
/// The margin rests where one wake-up in ten overruns it: nine steps up balance one down.
const STEP_DOWN: Span = Span::from_us(1);
const STEP_UP: Span = Span::from_us(9);

/// Waits with the calling thread's own [`Sleeper`].
pub(crate) fn wait_until(deadline: Instant) -> bool {
    thread_local!(static SLEEPER: Cell<Option<Sleeper>> = const { Cell::new(None) });
    let mut sleeper = SLEEPER.get().unwrap_or_default();
    let waited = sleeper.wait_until(deadline);
    SLEEPER.set(Some(sleeper));
    waited
}

/// Learns how late this thread's sleeps end, and wakes that much early.
#[derive(Clone, Copy, Debug)]
pub struct Sleeper {
    margin: Span,
}

impl Default for Sleeper {
    fn default() -> Self {
        // The kernel's usual timer slack of 50 µs, and as much again for the wake-up itself.
        let margin = Span::from_us(100);
        Self { margin }
    }
}

impl Sleeper {
    /// False, at once, if the game ends the thread.
    pub fn wait_until(&mut self, deadline: Instant) -> bool {
        let mut now = os::now();
        if let Some(alarm) = self.alarm(now, deadline) {
            if exposed(|| os::sleep_until(alarm)).is_none() {
                return false;
            }
            now = os::now();
            self.learn(now - alarm);
        }
        while now < deadline {
            std::hint::spin_loop();
            now = os::now();
        }
        true
    }

    /// When to wake; `None` if the deadline is too near to sleep at all.
    fn alarm(self, now: Instant, deadline: Instant) -> Option<Instant> {
        Some(deadline - self.margin).filter(|&alarm| alarm > now)
    }

    /// Fixed steps, so that a stall of milliseconds counts no more than any late wake-up.
    fn learn(&mut self, overslept: Span) {
        self.margin = if overslept > self.margin {
            (self.margin + STEP_UP).min(MAX_MARGIN)
        } else {
            (self.margin - STEP_DOWN).max(Span::ZERO)
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margin_comes_to_cover_nine_wake_ups_in_ten() {
        for base_us in [5, 60, 180] {
            let mut sleeper = Sleeper::default();
            let mut overruns = 0;
            for wait in 0..1200 {
                let stall_us = if wait % 50 == 0 { 7000 } else { 0 };
                let overslept = Span::from_us(base_us + wait * 17 % 40 + stall_us);
                overruns += u32::from(wait >= 200 && overslept > sleeper.margin);
                sleeper.learn(overslept);
            }
            assert!((90..=110).contains(&overruns), "{overruns} at {base_us}");
            assert!(sleeper.margin < Span::from_us(base_us + 55));
        }
    }

    #[test]
    fn the_spin_is_bounded_however_late_the_wake_ups() {
        let mut sleeper = Sleeper::default();
        (0..1000).for_each(|_| sleeper.learn(Span::from_ms(5)));
        let deadline = Instant::from_ns(10_000_000);
        let alarm = deadline - Span::from_us(250);
        assert_eq!(sleeper.alarm(Instant::from_ns(0), deadline), Some(alarm));
        assert_eq!(sleeper.alarm(alarm, deadline), None);
    }

    #[test]
    fn never_returns_early() {
        let mut sleeper = Sleeper::default();
        for wait_us in (-100..1000).step_by(20) {
            let deadline = os::now() + Span::from_us(wait_us);
            sleeper.wait_until(deadline);
            assert!(os::now() >= deadline);
        }
    }
}
