//! What "off cadence" and "animation error" mean, for `vpace report`, the test panel and the simulator alike.

use crate::{Span, even_divisor};

/// The times between shown frames that a cap allows on one display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cadence {
    allowed: [Span; 2],
    tolerance: Span,
}

impl Cadence {
    /// How far an interval may be from an allowed one: this share of the display's period, or under
    /// variable refresh of the cap's interval.
    pub const TOLERANCE: f64 = 0.15;

    /// For a cap of one frame per `interval`. `period` is `None` under variable refresh.
    ///
    /// A cap that divides the rate allows its one number of vblanks, and any other cap the two
    /// nearest. Under variable refresh there are no vblanks to count, so it allows its own interval.
    pub fn new(interval: Span, period: Option<Span>) -> Self {
        let Some(period) = period else {
            return Self {
                allowed: [interval; 2],
                tolerance: interval.scaled(Self::TOLERANCE),
            };
        };
        let vblanks = match (
            even_divisor(interval, period, None),
            interval.ratio(period) as u32,
        ) {
            (Some(n), _) => [n; 2],
            (None, 0) => [1; 2],
            (None, fewer) => [fewer, fewer.saturating_add(1)],
        };
        Self {
            allowed: vblanks.map(|count| period * count.into()),
            tolerance: period.scaled(Self::TOLERANCE),
        }
    }

    /// Whether a frame shown `interval` after the one before it is off cadence.
    #[inline]
    pub fn is_off(&self, interval: Span) -> bool {
        (self.allowed.iter()).all(|&allowed| (interval - allowed).abs() > self.tolerance)
    }
}

/// How far a frame's step in game time, between two reads of input, is from its step on the display:
/// the mean of that distance, or `None` with fewer than two frames.
///
/// It takes each shown frame's time from input to vblank, in order, as the two steps differ by
/// just the change in that.
pub fn animation_error(latencies: impl IntoIterator<Item = Span>) -> Option<Span> {
    let mut latencies = latencies.into_iter();
    let (mut last, mut total, mut steps) = (latencies.next()?, Span::ZERO, 0.0);
    for latency in latencies {
        total += (latency - last).abs();
        (last, steps) = (latency, steps + 1.0);
    }
    (steps > 0.0).then(|| total.scaled(1.0 / steps))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed_vblanks(cap: f64, hz: f64) -> Vec<i64> {
        let period = Span::from_hz(hz);
        let cadence = Cadence::new(Span::from_hz(cap), Some(period));
        Vec::from_iter((0..20).filter(|&count| !cadence.is_off(period * count)))
    }

    #[test]
    fn a_fixed_rate_allows_whole_vblanks() {
        assert_eq!(allowed_vblanks(30.0, 59.97), [2]);
        assert_eq!(allowed_vblanks(60.0, 121.1), [2]);
        assert_eq!(allowed_vblanks(45.0, 60.0), [1, 2]);
        assert_eq!(allowed_vblanks(59.0, 60.0), [1, 2]);
        assert_eq!(allowed_vblanks(50.0, 360.0), [7, 8]);
        assert_eq!(allowed_vblanks(90.0, 60.0), [1]);
    }

    #[test]
    fn even_frames_have_animation_error_if_their_starts_are_not() {
        let error = |inputs: &[i64], vblanks: &[i64]| {
            let latencies = inputs.iter().zip(vblanks).map(|(input, at)| at - input);
            animation_error(latencies.map(Span::from_ms)).map(Span::as_ms_f64)
        };
        // Steps of 13 and 9 ms are each shown as 10.
        assert_eq!(error(&[0, 13, 22], &[20, 30, 40]), Some(2.0));
        assert_eq!(error(&[0, 10, 30], &[20, 30, 50]), Some(0.0));
        assert_eq!(error(&[0], &[20]), None);
    }

    #[test]
    fn a_time_between_two_vblanks_is_off() {
        let cadence = Cadence::new(Span::from_ms(25), Some(Span::from_ms(10)));
        let off = [21.4, 21.6, 25.0, 28.6].map(|ms| cadence.is_off(Span::from_ms_f64(ms)));
        assert_eq!(off, [false, true, true, false]);
    }

    #[test]
    fn variable_refresh_allows_the_caps_own_interval() {
        let cadence = Cadence::new(Span::from_ms(20), None);
        let off = [16.9, 17.1, 22.9, 23.1, 40.0].map(|ms| cadence.is_off(Span::from_ms_f64(ms)));
        assert_eq!(off, [true, false, false, true, true]);
    }
}
