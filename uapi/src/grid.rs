//! An endless row of evenly spaced instants.

use crate::{Instant, Span};

/// The instants `anchor + k·period`. The period is one that a display can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    anchor: Instant,
    period: Span,
}

impl Grid {
    /// From a 1000 Hz panel that runs a little fast, down to 10 Hz.
    pub const PERIODS: core::ops::RangeInclusive<Span> = Span::from_us(950)..=Span::from_ms(100);

    /// `None` if `period` is outside [`Self::PERIODS`].
    pub fn new(anchor: Instant, period: Span) -> Option<Self> {
        Self::PERIODS
            .contains(&period)
            .then_some(Self { anchor, period })
    }

    pub fn anchor(self) -> Instant {
        self.anchor
    }

    pub fn period(self) -> Span {
        self.period
    }

    pub fn shifted(self, by: Span) -> Self {
        Self {
            anchor: self.anchor + by,
            ..self
        }
    }

    pub fn at_or_before(self, time: Instant) -> Instant {
        time - Span::from_ns((time - self.anchor).as_ns().rem_euclid(self.period.as_ns()))
    }

    pub fn at_or_after(self, time: Instant) -> Instant {
        self.at_or_before(time + self.period - Span::from_ns(1))
    }

    pub fn nearest(self, time: Instant) -> Instant {
        self.at_or_before(time + self.period / 2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(ms: u64) -> Instant {
        Instant::from_ns(ms * 1_000_000)
    }

    #[test]
    fn rounds_on_both_sides_of_the_anchor() {
        let grid = Grid::new(ms(103), Span::from_ms(10)).unwrap();
        assert_eq!(grid.at_or_before(ms(52)), ms(43));
        assert_eq!(grid.at_or_before(ms(153)), ms(153));
        assert_eq!(grid.at_or_after(ms(53)), ms(53));
        assert_eq!(grid.at_or_after(ms(154)), ms(163));
        assert_eq!(grid.nearest(ms(57)), ms(53));
        assert_eq!(grid.nearest(ms(159)), ms(163));
    }

    #[test]
    fn refuses_periods_that_no_display_has() {
        for ns in [-1, 0, 1_000, 1_000_000_000] {
            assert_eq!(Grid::new(ms(1), Span::from_ns(ns)), None);
        }
    }
}
