//! Instants and spans, in integer nanoseconds. Arithmetic saturates: times come from other
//! processes, and no value of theirs may panic a game.

use core::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};
use core::time::Duration;

/// A point on `CLOCK_MONOTONIC`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(u64);

/// A signed length of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(i64);

impl Instant {
    /// Later than every real instant.
    pub const NEVER: Self = Self(u64::MAX);

    pub const fn from_ns(ns: u64) -> Self {
        Self(ns)
    }

    pub const fn as_ns(self) -> u64 {
        self.0
    }
}

impl Span {
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self(i64::MAX);

    pub const fn from_ns(ns: i64) -> Self {
        Self(ns)
    }

    pub const fn from_us(us: i64) -> Self {
        Self(us.saturating_mul(1_000))
    }

    pub const fn from_ms(ms: i64) -> Self {
        Self(ms.saturating_mul(1_000_000))
    }

    pub const fn from_secs(secs: i64) -> Self {
        Self(secs.saturating_mul(1_000_000_000))
    }

    /// Rounds to the nearest nanosecond.
    pub const fn from_ns_f64(ns: f64) -> Self {
        Self((ns + 0.5f64.copysign(ns)) as i64)
    }

    pub const fn from_ms_f64(ms: f64) -> Self {
        Self::from_ns_f64(ms * 1e6)
    }

    /// The period of something that happens `hz` times a second.
    pub const fn from_hz(hz: f64) -> Self {
        Self::from_ns_f64(1e9 / hz)
    }

    pub const fn as_ns(self) -> i64 {
        self.0
    }

    pub const fn as_ms_f64(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// The rate of which this is the period.
    pub const fn as_hz(self) -> f64 {
        1e9 / self.0 as f64
    }

    /// A negative span gives zero.
    pub fn to_duration(self) -> Duration {
        Duration::from_nanos(self.0.max(0) as u64)
    }

    /// For the wire's 32-bit fields; clamps to their range.
    pub fn to_u32_ns(self) -> u32 {
        self.0.clamp(0, u32::MAX.into()) as u32
    }

    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    pub const fn scaled(self, factor: f64) -> Self {
        Self::from_ns_f64(self.0 as f64 * factor)
    }

    /// How many times `other` goes into this span.
    pub const fn ratio(self, other: Self) -> f64 {
        self.0 as f64 / other.0 as f64
    }
}

impl Sub for Instant {
    type Output = Span;
    #[inline]
    fn sub(self, earlier: Self) -> Span {
        let ns = i128::from(self.0) - i128::from(earlier.0);
        Span(ns.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }
}

impl Add<Span> for Instant {
    type Output = Self;
    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add_signed(span.0))
    }
}

impl Sub<Span> for Instant {
    type Output = Self;
    fn sub(self, span: Span) -> Self {
        self + -span
    }
}

impl AddAssign<Span> for Instant {
    fn add_assign(&mut self, span: Span) {
        *self = *self + span;
    }
}

impl Add for Span {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Span {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Span {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Neg for Span {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Mul<i64> for Span {
    type Output = Self;
    fn mul(self, times: i64) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

impl Div<i64> for Span {
    type Output = Self;
    fn div(self, parts: i64) -> Self {
        Self(self.0.saturating_div(parts))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_saturates_at_both_ends() {
        let zero = Instant::from_ns(0);
        assert_eq!(Instant::NEVER - zero, Span::MAX);
        assert_eq!((zero - Instant::NEVER).abs(), Span::MAX);
        assert_eq!(zero - Span::from_ms(1), zero);
        assert_eq!(Instant::NEVER + Span::from_ms(1), Instant::NEVER);
        assert_eq!(Span::MAX * 2, Span::MAX);
    }

    #[test]
    fn floats_round_to_the_nearest_nanosecond() {
        assert_eq!(Span::from_hz(60.0).as_ns(), 16_666_667);
        assert_eq!(Span::from_ns_f64(-1.6).as_ns(), -2);
    }
}
