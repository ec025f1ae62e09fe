//! What frames cost, and how that time is spent.

use super::{game_like, uneven::Uneven};
use anyhow::{Context, Error, Result, ensure};
use clap::ValueEnum;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use std::{path::Path, str::FromStr, sync::Arc};
use vpace_uapi::{Instant, Span, os};

const LONGEST_MS: f64 = 60_000.0;

/// Costs in milliseconds.
#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    Normal { mean: f64, deviation: f64 },
    Uniform { low: f64, high: f64 },
    Replay(Arc<[f64]>),
    Uneven { kind: Uneven, interval: f64 },
}

impl Work {
    /// For a cap with this interval.
    pub fn uneven(kind: Uneven, interval: Span) -> Self {
        let interval = interval.as_ms_f64();
        Self::Uneven { kind, interval }
    }

    /// With the statistics of real games' captures. Each seed is another game.
    pub fn like_a_game(mean: f64, seed: u64) -> Self {
        Self::Replay(game_like::costs(mean, seed).into())
    }

    pub fn replay(path: &Path) -> Result<Self> {
        (std::fs::read(path).map_err(Into::into))
            .and_then(|bytes| Self::from_capture(&bytes))
            .with_context(|| format!("cannot replay {}", path.display()))
    }

    fn from_capture(bytes: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let words = || text.trim_start_matches('\u{feff}').split_whitespace();
        let costs: Vec<f64> = match words().next().context("it holds no frame")?.parse::<f64>() {
            Ok(_) => words().map(milliseconds).collect::<Result<_>>()?,
            Err(_) => vpace_report::frame_times_ms(bytes)?,
        };
        Ok(Self::Replay(costs.into()))
    }

    pub fn cost(&self, frame: u64, random: &mut impl Rng) -> Span {
        let ms = match self {
            Self::Normal { mean, deviation } => {
                mean + deviation * random.sample::<f64, _>(rand_distr::StandardNormal)
            }
            Self::Uniform { low, high } => random.random_range(*low..=*high),
            Self::Replay(costs) => costs[(frame % costs.len() as u64) as usize],
            Self::Uneven { kind, interval } => kind.share(frame, random) * interval,
        };
        Span::from_ms_f64(ms.max(0.0))
    }

    /// What a limiter that knows only the distribution allows for a frame: the mean and three
    /// deviations, or the highest cost if that is less.
    pub fn allowance(&self) -> Span {
        const SAMPLES: u64 = 7200;
        let mut random = SmallRng::seed_from_u64(0);
        let costs = Vec::from_iter((0..SAMPLES).map(|n| self.cost(n, &mut random).as_ms_f64()));
        let mean = costs.iter().sum::<f64>() / SAMPLES as f64;
        let variance = costs.iter().map(|ms| (ms - mean).powi(2)).sum::<f64>() / SAMPLES as f64;
        let highest = costs.iter().copied().fold(0.0, f64::max);
        Span::from_ms_f64(highest.min(mean + 3.0 * variance.sqrt()))
    }
}

impl FromStr for Work {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some((mean, seed)) = text.strip_prefix("game:").and_then(|it| it.split_once(':')) {
            return Ok(Self::like_a_game(
                milliseconds(mean)?,
                seed.parse().context("a seed is a whole number")?,
            ));
        }
        if let Some((kind, cap)) = text.split_once('@') {
            let kind = Uneven::from_str(kind, true).map_err(Error::msg)?;
            let cap = (cap.parse().ok()).filter(|cap| (1.0..=1000.0).contains(cap));
            let cap = cap.with_context(|| format!("{text:?} names no cap from 1 to 1000"))?;
            return Ok(Self::uneven(kind, Span::from_hz(cap)));
        }
        if let Some((low, high)) = text.split_once("..") {
            let (low, high) = (milliseconds(low)?, milliseconds(high)?);
            ensure!(low <= high, "the range {text:?} runs backwards");
            return Ok(Self::Uniform { low, high });
        }
        let (mean, deviation) = text.split_once("+-").unwrap_or((text, "0"));
        Ok(Self::Normal {
            mean: milliseconds(mean)?,
            deviation: milliseconds(deviation)?,
        })
    }
}

/// Extra work in one frame, or in every n-th.
#[derive(Clone, Copy, Debug)]
pub struct Stall {
    frame: u64,
    repeats: bool,
    length: Span,
}

impl Stall {
    pub fn at(&self, frame: u64) -> Span {
        let hit = frame == self.frame
            || (self.repeats && frame > 0 && frame.checked_rem(self.frame) == Some(0));
        if hit { self.length } else { Span::ZERO }
    }
}

impl FromStr for Stall {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        const FORM: &str = "a stall is FRAME:MS or %FRAMES:MS";
        let (frame, ms) = text.split_once(':').context(FORM)?;
        Ok(Self {
            frame: frame.trim_start_matches('%').parse().context(FORM)?,
            repeats: frame.starts_with('%'),
            length: Span::from_ms_f64(milliseconds(ms)?),
        })
    }
}

pub fn milliseconds(text: &str) -> Result<f64> {
    (text.trim().parse().ok())
        .filter(|ms| (0.0..=LONGEST_MS).contains(ms))
        .with_context(|| format!("{text:?} is not a time from 0 to {LONGEST_MS} ms"))
}

/// Stands in for work without taking a core from what is being measured. It spins only through
/// the usual lateness of a wake-up, and leaves alone the timer slack that a limiter inherits.
pub fn pass_time_until(end: Instant) {
    let wake = end - Span::from_us(100);
    if os::now() < wake {
        os::sleep_until(wake);
    }
    while os::now() < end {
        std::hint::spin_loop();
    }
}

/// Gives the time at which the work began.
pub fn work_for(length: Span) -> Instant {
    let start = os::now();
    pass_time_until(start + length);
    start
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs_follow_their_distribution() {
        let moments = |text: &str| {
            let (work, mut random) = (text.parse::<Work>().unwrap(), SmallRng::seed_from_u64(1));
            let costs = [(); 4000].map(|()| work.cost(0, &mut random).as_ms_f64());
            let mean = costs.iter().sum::<f64>() / 4000.0;
            let variance = costs.iter().map(|ms| (ms - mean).powi(2)).sum::<f64>() / 4000.0;
            format!("{mean:.1} {:.1}", variance.sqrt())
        };
        assert_eq!(moments("12"), "12.0 0.0");
        assert_eq!(moments("12+-1"), "12.0 1.0");
        assert_eq!(moments("10..12"), "11.0 0.6");
        assert_eq!(moments("bimodal@100"), "3.6 2.8");
        assert_eq!(moments("longtail@100"), "3.9 1.8");
        for bad in ["", "-1", "nan", "14..10", "1+-x", "odd@30", "rare@0"] {
            assert!(bad.parse::<Work>().is_err(), "{bad}");
        }
    }

    #[test]
    fn the_allowance_is_three_deviations_or_the_highest_cost() {
        let allowance = |text: &str| {
            let work: Work = text.parse().unwrap();
            format!("{:.1}", work.allowance().as_ms_f64())
        };
        let allowances = ["12", "12+-1", "bimodal@100"].map(allowance);
        assert_eq!(allowances, ["12.0", "15.0", "8.5"]);
    }

    #[test]
    fn a_capture_is_replayed_as_it_is_or_refused() {
        let replayed = |text: &str| Work::from_capture(text.as_bytes());
        let expected = Work::Replay([8.5, 9.0].into());
        for text in [
            "\u{feff}Application,msBetweenPresents\r\na,NA\r\na,8.5\r\na,9\r\n",
            "//A title\nApplication;MsBetweenPresents\na;8,5\n\na;9\n",
            "8.5\n\n9\n",
        ] {
            assert_eq!(replayed(text).unwrap(), expected, "{text}");
        }
        assert_eq!(
            replayed("0\n10000\n").unwrap(),
            Work::Replay([0.0, 1e4].into())
        );
        for bad in [
            "",
            "a,b\n1,2\n",
            "8.5\nslow\n",
            "Application,MsBetweenPresents\n",
        ] {
            assert!(replayed(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn stalls_hit_their_frames() {
        let hits = |text: &str| {
            let stall: Stall = text.parse().unwrap();
            Vec::from_iter((0..8).filter(|&frame| stall.at(frame) == Span::from_ms(80)))
        };
        assert_eq!(hits("3:80"), [3]);
        assert_eq!(hits("%3:80"), [3, 6]);
    }
}
