//! When a compositor takes the commit that it will show at the next vblank.

use rand::{Rng, SeedableRng, rngs::SmallRng};
use std::{ops::Range, str::FromStr};
use vpace_uapi::Span;

/// What gamescope keeps free between the end of its draw and the vblank.
const RED_ZONE: Span = Span::from_us(1_650);
/// How far the rolling draw time moves towards a draw that does not make it jump.
const DECAY: f64 = 0.02;
const DRAW_MS: Range<f64> = 0.5..0.9;
const SLOW_DRAW_MS: Range<f64> = 1.5..3.0;
/// How soon after a vblank the earliest compositor latches for the next.
const SOONEST: Span = Span::from_us(100);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LatchModel {
    /// As gamescope: a red zone and a peak-held draw time before the vblank.
    #[default]
    Moving,
    /// This long before the vblank, as weston's 7 ms.
    Before(Span),
    /// Right after the previous vblank, as sway by default.
    AfterPrevious,
}

impl LatchModel {
    /// A frame that is ready this long before a vblank surely makes it.
    pub fn longest_lead(self, period: Span) -> Span {
        let lead = match self {
            Self::Moving => RED_ZONE + Span::from_ms_f64(SLOW_DRAW_MS.end),
            Self::Before(lead) => lead,
            Self::AfterPrevious => period,
        };
        lead.min(period - SOONEST)
    }
}

impl FromStr for LatchModel {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        match (text, text.parse()) {
            ("moving", _) => Ok(Self::Moving),
            ("after-previous", _) => Ok(Self::AfterPrevious),
            (_, Ok(ms @ 0.0..=100.0)) => Ok(Self::Before(Span::from_ms_f64(ms))),
            _ => anyhow::bail!(
                "{text:?} is no latch point: give moving, after-previous or 0 to 100 ms"
            ),
        }
    }
}

/// A seeded row of latch points, one for each vblank.
#[derive(Clone, Debug)]
pub struct LatchPoint {
    model: LatchModel,
    rolling_draw: Span,
    random: SmallRng,
}

impl LatchPoint {
    pub fn new(model: LatchModel, seed: u64) -> Self {
        Self {
            model,
            rolling_draw: Span::from_us(700),
            random: SmallRng::seed_from_u64(seed),
        }
    }

    pub fn set_model(&mut self, model: LatchModel) {
        self.model = model;
    }

    /// How long before the next vblank the compositor latches: always less than `period`.
    pub fn next_lead(&mut self, period: Span) -> Span {
        let longest = self.model.longest_lead(period);
        if self.model != LatchModel::Moving {
            return longest;
        }
        let draw = self.draw();
        self.rolling_draw = rolled(self.rolling_draw, draw);
        longest.min(RED_ZONE + self.rolling_draw)
    }

    fn draw(&mut self) -> Span {
        let slow = self.random.random_bool(0.02);
        let range_ms = if slow { SLOW_DRAW_MS } else { DRAW_MS };
        Span::from_ms_f64(self.random.random_range(range_ms))
    }
}

fn rolled(rolling: Span, draw: Span) -> Span {
    if draw - rolling > RED_ZONE / 2 {
        draw
    } else {
        rolling + (draw - rolling).scaled(DECAY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rolling_draw_time_jumps_up_and_decays() {
        let us = Span::from_us;
        assert_eq!(rolled(us(700), us(1_600)), us(1_600));
        assert_eq!(rolled(us(700), us(1_500)), us(716));
        assert_eq!(rolled(us(2_700), us(700)), us(2_660));
    }

    #[test]
    fn the_moving_latch_fills_its_band_and_stays_inside() {
        let mut point = LatchPoint::new(LatchModel::Moving, 1);
        let mut leads = [(); 10_000].map(|()| point.next_lead(Span::from_hz(60.0)).as_ms_f64());
        leads.sort_by(f64::total_cmp);
        assert!((2.15..2.4).contains(&leads[0]), "{}", leads[0]);
        assert!((4.5..4.65).contains(&leads[9_999]), "{}", leads[9_999]);
    }

    #[test]
    fn no_latch_comes_before_the_previous_vblank() {
        let period = Span::from_hz(240.0);
        let early = LatchModel::Before(Span::from_ms(7));
        for model in [early, LatchModel::AfterPrevious] {
            assert_eq!(
                LatchPoint::new(model, 1).next_lead(period),
                period - SOONEST
            );
        }
    }
}
