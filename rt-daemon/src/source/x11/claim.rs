//! Checks the rate that Xwayland claims. As one window of a desktop it claims 60 Hz for any display.
//!
//! A game's own frames cannot show that: at 30 or 60 fps on 120 Hz they all lie on a 60 Hz grid. So the
//! reader has the window repainted at every callback for a moment, which shows how fast they can come.

use heapless::Vec;
use vpace_uapi::xwayland::TIMER;
use vpace_uapi::{Grid, Instant, Span};

const GAPS: usize = 12;
/// The rate is checked again once this many more callbacks have missed its grid than have met it.
const DOUBTS: u32 = 8;
/// Under variable refresh they always do, so each check waits twice as long as the last.
const FIRST_REST: Span = Span::from_secs(5);
/// A display of half the rate raises no doubt, so a rate that was not claimed is believed only so long.
const BELIEF: Span = Span::from_secs(20);

#[derive(Debug)]
pub struct Claim {
    claimed: Span,
    /// What is believed.
    pub period: Span,
    gaps: Vec<Span, GAPS>,
    last: Option<Instant>,
    doubts: u32,
    checked: Instant,
    rest: Span,
}

impl Claim {
    pub fn new(claimed: Span) -> Self {
        Self {
            claimed,
            period: claimed,
            gaps: Vec::new(),
            last: None,
            doubts: 0,
            checked: Instant::default(),
            rest: FIRST_REST,
        }
    }

    pub fn is_being_checked(&self) -> bool {
        !self.gaps.is_full()
    }

    pub fn callback(&mut self, at: Instant) {
        let Some(gap) = self.last.replace(at).map(|last| at - last) else {
            return;
        };
        if self.gaps.push(gap).is_ok() {
            (self.period, self.checked) = (self.faster().unwrap_or(self.claimed), at);
            return;
        }
        let periods = gap.ratio(self.period);
        self.doubts = match (periods - periods.round()).abs() > 0.15 {
            true => self.doubts.saturating_add(1),
            false => self.doubts.saturating_sub(1),
        };
        if self.period != self.claimed && at - self.checked > BELIEF {
            self.gaps.clear();
        } else if self.doubts >= DOUBTS && at - self.checked > self.rest {
            self.gaps.clear();
            (self.doubts, self.rest) = (0, self.rest * 2);
        }
    }

    /// Slower callbacks prove nothing, as a busy compositor leaves some out. Nor does the timer.
    fn faster(&self) -> Option<Span> {
        let mut gaps = self.gaps.clone();
        gaps.sort_unstable();
        let usual = gaps[gaps.len() / 2];
        // A late callback lengthens one gap by as much as it shortens the next.
        let sum = gaps.iter().fold(Span::ZERO, |sum, &gap| sum + gap);
        let periods: f64 = gaps.iter().map(|gap| gap.ratio(usual).round()).sum();
        let period = sum.scaled(1.0 / periods);
        let is_faster = period < TIMER.start.min(self.claimed.scaled(0.98));
        (is_faster && Grid::PERIODS.contains(&period)).then_some(period)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A game shows every `every`-th vblank of `hz`, and a check every one. Gives the rate believed.
    fn play(claim: &mut Claim, hz: f64, every: i64, seconds: i64) -> f64 {
        let mut at = claim.last.unwrap_or(Instant::from_ns(1 << 40));
        let end = at + Span::from_secs(seconds);
        for number in 0.. {
            let missed = i64::from(number % 7 == 3);
            at += Span::from_hz(hz) * (missed + if claim.is_being_checked() { 1 } else { every });
            claim.callback(at + Span::from_us(number * 37 % 200));
            if at > end {
                break;
            }
        }
        (claim.period.as_hz() * 0.5).round() * 2.0
    }

    #[test]
    fn a_faster_display_is_found_whatever_the_game_shows() {
        for (hz, every) in [(90.0, 3), (120.0, 2), (120.0, 4), (144.0, 3), (60.0, 2)] {
            assert_eq!(play(&mut Claim::new(Span::from_hz(60.0)), hz, every, 1), hz);
        }
    }

    #[test]
    fn a_true_claim_outlasts_a_compositor_that_leaves_callbacks_out() {
        assert_eq!(
            play(&mut Claim::new(Span::from_hz(144.0)), 72.0, 1, 1),
            144.0
        );
    }

    #[test]
    fn a_move_to_another_display_is_followed() {
        let claim = &mut Claim::new(Span::from_hz(60.0));
        for hz in [144.0, 90.0, 120.0, 60.0] {
            assert_eq!(play(claim, hz, 1, 30), hz);
        }
    }
}
