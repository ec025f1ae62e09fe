//! Frame-rate caps, and how they relate to a display's rate.

use crate::Span;
use crate::wire::field_as;
use core::{fmt, str::FromStr};

/// A rate from 1 to 1000 a second, in thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rate(u32);

impl Rate {
    const MIN: Self = Self(1_000);
    const MAX: Self = Self(1_000_000);

    pub fn from_millihertz(millihertz: u32) -> Option<Self> {
        Some(Self(millihertz)).filter(|rate| (Self::MIN..=Self::MAX).contains(rate))
    }

    pub fn from_hz(hz: f64) -> Option<Self> {
        Self::from_millihertz((hz * 1e3 + 0.5) as u32)
    }

    /// The rate nearest to one frame per `interval`.
    pub fn nearest(interval: Span) -> Self {
        Self((interval.as_hz() * 1e3 + 0.5) as u32).clamp(Self::MIN, Self::MAX)
    }

    pub fn millihertz(self) -> u32 {
        self.0
    }

    pub fn hz(self) -> f64 {
        f64::from(self.0) / 1e3
    }

    pub fn interval(self) -> Span {
        Span::from_hz(self.hz())
    }
}

field_as!(Rate, u32, Rate::millihertz, Rate::from_millihertz);

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.hz().fmt(f)
    }
}

impl FromStr for Rate {
    type Err = CapError;

    /// Takes a decimal comma too, but not `1,000`, which could be either of two rates.
    fn from_str(text: &str) -> Result<Self, CapError> {
        let text = text.trim();
        let is_plain = text.starts_with(|first: char| first.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_digit() || ".,".contains(c));
        let hz = match text.split_once(',') {
            _ if !is_plain => None,
            None => text.parse().ok(),
            Some((_, "000")) => None,
            Some((whole, fraction)) => (heapless::format!(64; "{whole}.{fraction}").ok())
                .and_then(|with_point| with_point.parse().ok()),
        };
        hz.and_then(Self::from_hz).ok_or(CapError)
    }
}

/// A cap as the user gave it. The relative ones follow the display when its rate changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cap {
    Off,
    Rate(Rate),
    /// `refresh/N`; `refresh` is `refresh/1`.
    RefreshOver(u32),
    /// `refresh-N`.
    RefreshMinus(Rate),
}

/// Says what is allowed; the caller names the value and where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a cap is off, a rate from 1 to 1000 (45, 59.94), refresh, refresh/N or refresh-N")]
pub struct CapError;

impl Cap {
    /// What `refresh` means while nothing is known about the display.
    pub const ASSUMED_PERIOD: Span = Span::from_hz(60.0);

    /// The time between frames on a display with this period; `None` when off.
    #[inline]
    pub fn interval(self, period: Option<Span>) -> Option<Span> {
        let period = period.unwrap_or(Self::ASSUMED_PERIOD);
        let interval = match self {
            Self::Off => return None,
            Self::Rate(rate) => rate.interval(),
            Self::RefreshOver(n) => period * n.into(),
            Self::RefreshMinus(rate) => Span::from_hz((period.as_hz() - rate.hz()).max(1.0)),
        };
        Some(interval.clamp(Rate::MAX.interval(), Rate::MIN.interval()))
    }

    fn refresh_over(n: u32) -> Option<Self> {
        (1..=1000).contains(&n).then_some(Self::RefreshOver(n))
    }

    /// The kind and value that stand for this cap on the wire. Kind 0 is left for "unset".
    pub fn to_words(self) -> [u32; 2] {
        match self {
            Self::Off => [1, 0],
            Self::Rate(rate) => [2, rate.0],
            Self::RefreshOver(n) => [3, n],
            Self::RefreshMinus(rate) => [4, rate.0],
        }
    }

    #[inline]
    pub fn from_words([kind, value]: [u32; 2]) -> Option<Self> {
        match kind {
            1 => Some(Self::Off),
            2 => Rate::from_millihertz(value).map(Self::Rate),
            3 => Self::refresh_over(value),
            4 => Rate::from_millihertz(value).map(Self::RefreshMinus),
            _ => None,
        }
    }
}

field_as!(Cap, [u32; 2], Cap::to_words, Cap::from_words);

impl FromStr for Cap {
    type Err = CapError;

    fn from_str(text: &str) -> Result<Self, CapError> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("off") || text.parse() == Ok(0.0) {
            return Ok(Self::Off);
        }
        let relation = match text.split_at_checked("refresh".len()) {
            Some((word, relation)) if word.eq_ignore_ascii_case("refresh") => relation.trim(),
            _ => return text.parse().map(Self::Rate),
        };
        match relation.split_at_checked(1) {
            Some(("/", n)) => (n.trim().parse().ok())
                .and_then(Self::refresh_over)
                .ok_or(CapError),
            Some(("-", rate)) => rate.parse().map(Self::RefreshMinus),
            _ if relation.is_empty() => Ok(Self::RefreshOver(1)),
            _ => Err(CapError),
        }
    }
}

impl fmt::Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Off => f.write_str("off"),
            Self::Rate(rate) => rate.fmt(f),
            Self::RefreshOver(1) => f.write_str("refresh"),
            Self::RefreshOver(n) => write!(f, "refresh/{n}"),
            Self::RefreshMinus(rate) => write!(f, "refresh-{rate}"),
        }
    }
}

/// The `n` for which a cap of one frame per `interval` counts as every `n`-th vblank.
///
/// It must come within 1 % of refresh / n, and, given the previous answer in `was`, stays until
/// it is 1.4 % away: real "120 Hz" panels measure 121.1, while a cap of 59 on 60 is meant.
pub fn even_divisor(interval: Span, period: Span, was: Option<u32>) -> Option<u32> {
    let vblanks = interval.ratio(period);
    let n = ((vblanks + 0.5) as u32).max(1);
    let tolerance = if was == Some(n) { 0.014 } else { 0.01 };
    ((f64::from(n) / vblanks - 1.0).abs() <= tolerance).then_some(n)
}

/// How many vblanks a gamescope-style limiter leaves between FIFO commits.
pub fn limiter_divisor(period: Span, target_fps: u32) -> u32 {
    let rounded_hz = (period.as_hz() + 0.5) as u32;
    rounded_hz.checked_div(target_fps).unwrap_or(1).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_caps_as_people_type_them() {
        for (typed, shown) in [
            ("OFF", "off"),
            ("0", "off"),
            (" 45 ", "45"),
            ("59.94", "59.94"),
            ("59,94", "59.94"),
            ("1000", "1000"),
            ("Refresh", "refresh"),
            ("refresh / 2", "refresh/2"),
            ("refresh-3", "refresh-3"),
        ] {
            let cap: Cap = typed.parse().unwrap();
            assert_eq!(cap.to_string(), shown);
            assert_eq!(Cap::from_words(cap.to_words()), Some(cap));
        }
    }

    #[test]
    fn refuses_the_rest() {
        for typed in [
            "",
            "-30",
            "0.5",
            "1001",
            "1,000",
            "nan",
            "inf",
            "1e2",
            "3.0.0",
            "refresh/0",
            "refresh+1",
            "refreshé",
            "réfresh",
            "99999999999999999999",
        ] {
            assert_eq!(typed.parse::<Cap>(), Err(CapError), "{typed}");
        }
    }

    #[test]
    fn relative_caps_follow_the_display() {
        let hz = |cap: &str, period| {
            let interval = cap.parse::<Cap>().unwrap().interval(period).unwrap();
            Rate::nearest(interval).hz()
        };
        let period = Some(Span::from_hz(144.0));
        assert_eq!(hz("refresh/3", period), 48.0);
        assert_eq!(hz("refresh-3", period), 141.0);
        assert_eq!(hz("refresh-500", period), 1.0);
        assert_eq!(hz("refresh", None), 60.0);
    }

    #[test]
    fn a_cap_divides_the_rate_with_hysteresis() {
        let divisor = |cap, hz, was| even_divisor(Span::from_hz(cap), Span::from_hz(hz), was);
        assert_eq!(divisor(60.0, 121.1, None), Some(2));
        assert_eq!(divisor(60.0, 121.5, None), None);
        assert_eq!(divisor(60.0, 121.5, Some(2)), Some(2));
        assert_eq!(divisor(59.0, 60.0, Some(1)), None);
        assert_eq!(divisor(90.0, 60.0, None), None);
    }

    #[test]
    fn the_limiter_rounds_the_rate_up_to_a_divisor() {
        let period = Span::from_hz(59.97);
        assert_eq!(
            [0, 30, 45, 90].map(|fps| limiter_divisor(period, fps)),
            [1, 2, 1, 1]
        );
    }
}
