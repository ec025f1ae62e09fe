//! One figure of both arms, and whether they differ by more than chance.
//!
//! The phases are spread evenly and not drawn at random, so what a phase does to a block is no noise.
//! Noise is what is left between the blocks of neighbouring phases.

use super::Block;
use crate::figures::round;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

/// Half of a trial's.
const FEWEST_PAIRS: usize = 12;
/// Student's t for 95 % and for 99 %, at the 16 degrees of freedom that 24 successive differences
/// have. There are three figures, so about 3 % of trials between equal arms could get a winner.
const ERRORS_IN_AN_INTERVAL: f64 = 2.12;
const ERRORS_IN_A_MARGIN: f64 = 2.92;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Winner {
    Vpace,
    Plain,
}

/// A mean, and its 95 % confidence interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Interval {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.2} ({:.2} to {:.2})", self.mean, self.low, self.high)
    }
}

/// Less is better.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Figure {
    pub vpace: Interval,
    pub plain: Interval,
    pub winner: Option<Winner>,
}

impl Figure {
    /// A difference under `least` has no winner, however sure it is.
    pub(super) fn of(
        blocks: &[Block],
        value: fn(&Block) -> Option<f64>,
        least: f64,
    ) -> Option<Self> {
        let mut pairs = BTreeMap::<_, [Option<f64>; 2]>::new();
        for block in blocks {
            pairs.entry(block.pair).or_default()[usize::from(block.is_plain)] = value(block);
        }
        let pairs = Vec::from_iter(
            pairs
                .values()
                .filter_map(|[vpace, plain]| vpace.zip(*plain)),
        );
        let estimate =
            |part: fn(&(f64, f64)) -> f64| mean_and_error(&Vec::from_iter(pairs.iter().map(part)));
        let interval = |(mean, error): (f64, f64)| Interval {
            mean: round(mean),
            low: round((mean - ERRORS_IN_AN_INTERVAL * error).max(0.0)),
            high: round(mean + ERRORS_IN_AN_INTERVAL * error),
        };
        let (gain, error) = estimate(|(vpace, plain)| plain - vpace);
        let winner = if gain > 0.0 {
            Winner::Vpace
        } else {
            Winner::Plain
        };
        (pairs.len() >= FEWEST_PAIRS).then(|| Self {
            vpace: interval(estimate(|pair| pair.0)),
            plain: interval(estimate(|pair| pair.1)),
            winner: (gain.abs() > least.max(ERRORS_IN_A_MARGIN * error)).then_some(winner),
        })
    }
}

/// `values` are in the order of their phases, of which the last is next to the first.
fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let (count, next) = (values.len() as f64, values.iter().cycle().skip(1));
    let squares: f64 = values
        .iter()
        .zip(next)
        .map(|(one, next)| (next - one).powi(2))
        .sum();
    (
        values.iter().sum::<f64>() / count,
        (squares / 2.0).sqrt() / count,
    )
}
