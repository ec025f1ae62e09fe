//! A quirk of X servers that have no display, such as Xvfb, whose modes name no rate.
//!
//! Their counter is the time divided by a whole number of microseconds, rounded, and each
//! timestamp is only when the server got round to its timer: on a busy machine, anywhere in the
//! period. The counter alone then gives the vblank's true time.

/// Such a server's timers count in milliseconds.
const ON_TIME_US: u64 = 1_000;
const MOST_VOTES: u32 = 8;
/// A counter that breaks the formula this often is a real one.
const MOST_CONTRADICTIONS: u32 = 8;

/// Soon after boot a late timestamp can look like a punctual one of another interval, so the
/// punctual ones vote.
#[derive(Debug, Default)]
pub struct SoftClock {
    interval_us: u64,
    votes: u32,
    contradictions: u32,
}

impl SoftClock {
    /// When vblank number `counter` was, given the server's timestamp for it.
    pub fn vblank_us(&mut self, timestamp_us: u64, counter: u64) -> u64 {
        if counter == 0 || self.contradictions >= MOST_CONTRADICTIONS {
            return timestamp_us;
        }
        let error = |interval: u64| timestamp_us.abs_diff(counter.saturating_mul(interval));
        let nearest = timestamp_us.saturating_add(counter / 2) / counter;
        if self.votes > 0 && error(self.interval_us) > self.interval_us / 2 {
            (self.votes, self.contradictions) = (0, self.contradictions + 1);
        }
        if self.votes > 0 && error(self.interval_us) <= ON_TIME_US {
            self.votes = (self.votes + 1).min(MOST_VOTES);
        } else if error(nearest) <= ON_TIME_US {
            match self.votes {
                0 => (self.interval_us, self.votes) = (nearest, 1),
                _ => self.votes -= 1,
            }
        }
        match self.votes {
            0 => timestamp_us,
            _ => counter.saturating_mul(self.interval_us),
        }
    }
}

/// A server whose driver has no vblanks runs the same timer at 60 Hz, under a mode that does name
/// a rate. The real display then beats against it.
#[derive(Debug, Default)]
pub struct TimerWatch {
    fitting: u32,
    cleared: bool,
}

impl TimerWatch {
    const INTERVALS_US: [u64; 2] = [16_666, 16_667];
    /// Fewer than a fit needs, so that no false grid is ever published.
    const PROOF: u32 = 4;

    /// Whether every vblank so far has obeyed the timer's formula, and enough of them.
    pub fn is_timer(&mut self, timestamp_us: u64, counter: u64) -> bool {
        let fits = |step: u64| timestamp_us.abs_diff(counter.saturating_mul(step)) <= step / 2;
        self.cleared |= !Self::INTERVALS_US.into_iter().any(fits);
        self.fitting = self.fitting.saturating_add(1);
        !self.cleared && self.fitting >= Self::PROOF
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_timer_is_told_from_a_60_hz_display() {
        let is_timer = |first_vblank_us: u64| {
            let mut watch = TimerWatch::default();
            (9_000..9_005).any(|n| watch.is_timer(first_vblank_us + n * 16_666, n))
        };
        assert!(is_timer(700));
        assert!(!is_timer(2_000_000));
    }

    #[test]
    fn a_busy_servers_timestamps_give_way_to_its_counter() {
        // A minute, an hour and a month after boot.
        for first in [4_300, 260_000, 190_000_000] {
            let mut clock = SoftClock::default();
            let errors = [4_400, -626, -115, 68, -4_345, 1_733, 5_469, -6_930, 6_901];
            for (counter, error) in (first..).zip(errors) {
                let truth: u64 = counter * 13_888;
                let vblank = clock.vblank_us(truth.saturating_add_signed(error), counter);
                assert!(counter < first + 2 || vblank == truth, "at {counter}");
            }
        }
    }

    #[test]
    fn a_real_counter_is_soon_left_alone() {
        let mut clock = SoftClock::default();
        for counter in 0..10_000 {
            let timestamp = 700_000_000 + counter * 16_675_004 / 1_000;
            let vblank = clock.vblank_us(timestamp, counter);
            assert!(counter < 20 || vblank == timestamp, "at {counter}");
        }
    }
}
