//! The stamp lead: how long before each latch a frame must be ready.
//!
//! Where a host reports margins (latch − ready), the loop holds their 10th percentile at a target.
//! It reads no clock and allocates nothing; an update is one selection among at most 96 values.

use heapless::HistoryBuf;
use vpace_uapi::{Instant, Span};

const WINDOW: usize = 96;
/// Older margins are forgotten, so that a slow game follows a change as soon as a fast one.
const MAX_AGE: Span = Span::from_secs(3);
/// Fewer margins have no 10th percentile.
const MIN_MARGINS: usize = 10;

#[derive(Clone, Debug)]
pub struct Lead {
    fixed: Option<Span>,
    learned: Option<Span>,
    /// When each margin came, and what it would have been with no lead. So the window stays true
    /// while the lead moves, and the loop has nothing to overshoot on.
    bare_margins: HistoryBuf<(Instant, Span), WINDOW>,
}

impl Lead {
    /// `fixed` is the user's own lead, which turns the loop off.
    pub fn new(fixed: Option<Span>) -> Self {
        Self {
            fixed,
            learned: None,
            bare_margins: HistoryBuf::new(),
        }
    }

    /// The lead on a grid of this period. It is at least 1 ns, because 0 means unknown.
    pub fn get(&self, period: Span) -> Span {
        let longest = period / 3;
        let own = self.learned.unwrap_or(Span::from_ms(2)).min(longest);
        self.fixed.unwrap_or(own).max(Span::from_ns(1))
    }

    /// Where the loop holds the margins' 10th percentile.
    pub fn target(period: Span) -> Span {
        Span::from_ms(3).min(period.scaled(0.3))
    }

    /// Takes one frame's margin, which is negative if the frame missed its latch.
    pub fn observe(&mut self, now: Instant, margin: Span, period: Span) {
        if self.fixed.is_some() {
            return;
        }
        let lead = self.get(period);
        self.bare_margins.write((now, margin - lead));
        let mut fresh: heapless::Vec<Span, WINDOW> = (self.bare_margins.iter())
            .filter(|(at, _)| now - *at <= MAX_AGE)
            .map(|&(_, margin)| margin)
            .collect();
        if fresh.len() < MIN_MARGINS {
            return;
        }
        let tenth = (fresh.len() + 1) / 10 - 1;
        let low = *fresh.select_nth_unstable(tenth).1;
        let wanted = (Self::target(period) - low).min(period / 3).max(Span::ZERO);
        // In small steps: frames already under way still show the lead from before.
        self.learned = Some(lead + (wanted - lead) / 8);
    }

    /// Starts again, for another display or mode.
    pub fn reset(&mut self) {
        *self = Self::new(self.fixed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng, rngs::SmallRng};
    use std::collections::VecDeque;

    /// A game whose margins show each lead three frames after it was set.
    struct Game {
        lead: Lead,
        rng: SmallRng,
        now: Instant,
        period: Span,
        frame: Span,
        under_way: VecDeque<Span>,
    }

    impl Game {
        fn new(seed: u64, hz: f64, fps: f64) -> Self {
            let (lead, period) = (Lead::new(None), Span::from_hz(hz));
            Self {
                under_way: [lead.get(period); 3].into(),
                lead,
                rng: SmallRng::seed_from_u64(seed),
                now: Instant::default(),
                period,
                frame: Span::from_hz(fps),
            }
        }

        /// With no lead the margins would be spread over 1 ms, with `low` their 10th percentile.
        fn play(&mut self, secs: i64, low: Span) -> Span {
            let end = self.now + Span::from_secs(secs);
            while self.now < end {
                self.now += self.frame;
                let bare = low + Span::from_us(self.rng.random_range(-100..900));
                let margin = bare + self.under_way.pop_front().unwrap();
                self.lead.observe(self.now, margin, self.period);
                self.under_way.push_back(self.lead.get(self.period));
            }
            self.lead.get(self.period)
        }
    }

    #[test]
    fn settles_within_5_s_and_follows_a_step_either_way() {
        for (hz, fps) in [(60.0, 60.0), (60.0, 30.0), (60.0, 20.0), (120.0, 120.0)] {
            for seed in 0..20 {
                let mut game = Game::new(seed, hz, fps);
                let target = Span::from_us(if hz == 60.0 { 3_000 } else { 2_500 });
                for share in [0.28, 0.05, 0.2] {
                    let needed = game.period.scaled(share);
                    for secs in [5, 1, 1] {
                        let error = game.play(secs, target - needed) - needed;
                        assert!(error.abs() < Span::from_us(250), "{error:?}, {fps} on {hz}");
                    }
                }
            }
        }
    }

    #[test]
    fn stays_between_1_ns_and_a_third_of_the_period() {
        let mut game = Game::new(0, 60.0, 60.0);
        for low in [-Span::MAX, Span::from_ms(-50)] {
            let short_by = game.period / 3 - game.play(9, low);
            assert!((Span::ZERO..Span::from_us(1)).contains(&short_by));
        }
        assert_eq!(game.lead.get(Span::from_ms(3)), Span::from_ms(1));
        let lead = game.play(9, Span::from_ms(50));
        assert!((Span::from_ns(1)..Span::from_us(1)).contains(&lead));
    }

    #[test]
    fn starts_at_2_ms_or_a_third_of_the_period() {
        let lead = Lead::new(None);
        assert_eq!(lead.get(Span::from_ms(16)), Span::from_ms(2));
        assert_eq!(lead.get(Span::from_ms(3)), Span::from_ms(1));
    }

    #[test]
    fn a_fixed_lead_stays_and_is_never_zero() {
        for (fixed, expected) in [(7_000_000, 7_000_000), (0, 1)] {
            let mut game = Game::new(0, 60.0, 60.0);
            game.lead = Lead::new(Some(Span::from_ns(fixed)));
            game.lead.reset();
            assert_eq!(game.play(2, Span::ZERO), Span::from_ns(expected));
        }
    }
}
