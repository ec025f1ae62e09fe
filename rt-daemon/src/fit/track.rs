//! Follows one grid: gives each sample its vblank's number, and fits a line through those that
//! lie where the earlier ones predict.

use super::history::{History, Moments, Point};
use super::{NoGrid, Sample};
use vpace_uapi::{Grid, Span};

/// How far a display may be from its nominal period.
const NOMINAL_TOLERANCE: f64 = 0.02;
/// The timestamp noise assumed until it has been measured, and how many samples that is worth.
const ASSUMED_NOISE_NS: f64 = 300e3;
const ASSUMED_NOISE_WEIGHT: f64 = 3.0;
/// However clean or noisy the source, an outlier starts somewhere in this range.
const MIN_TOLERANCE_NS: f64 = 250e3;
const MAX_TOLERANCE_NS: f64 = 1.5e6;

/// What is believed about the period before any sample: it numbers the first few.
#[derive(Clone, Copy, Debug)]
pub struct Guess {
    pub period: Span,
    /// Its standard deviation, as a share of the period.
    pub doubt: f64,
}

impl Guess {
    pub fn nominal(period: Span) -> Self {
        let doubt = NOMINAL_TOLERANCE / 3.0;
        Self { period, doubt }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    /// A vblank that the fit already has, or has passed.
    Duplicate,
    Outlier,
    /// So far from the last sample that its number would be a guess.
    Uncountable,
}

#[derive(Clone, Debug)]
pub struct Track {
    guess: Guess,
    /// Whether the samples' counter, rather than their times, numbers them.
    counted: bool,
    history: History,
    last: Sample,
    number: i64,
    /// Measured from the last sample.
    moments: Moments,
    accepted: u64,
}

/// How far the counter moved; `None` unless both samples have one.
pub fn counter_steps(from: Sample, to: Sample) -> Option<i64> {
    Some(to.sequence?.wrapping_sub(from.sequence?) as i64)
}

impl Track {
    pub fn new(first: Sample, guess: Guess, counted: bool, length: Span) -> Self {
        let point = Point {
            number: 0,
            at: first.at,
        };
        let history = History::new(length, point);
        Self {
            guess,
            counted,
            moments: history.moments(point),
            history,
            last: first,
            number: 0,
            accepted: 1,
        }
    }

    pub fn offer(&mut self, sample: Sample) -> Verdict {
        let moments = self.moments;
        let noise = (self.squared_residuals() + ASSUMED_NOISE_WEIGHT * ASSUMED_NOISE_NS.powi(2))
            / ((moments.count - 2.0).max(0.0) + ASSUMED_NOISE_WEIGHT);
        // The guess steadies the slope of a young line, and soon weighs nothing.
        let guess = self.guess.period.as_ns() as f64;
        let weight = noise / (guess * self.guess.doubt).powi(2);
        let period = (moments.xy + weight * guess) / (moments.xx + weight);

        let gap = (sample.at - self.last.at).as_ns() as f64;
        let counter = counter_steps(self.last, sample).filter(|_| self.counted);
        let steps = counter.map_or_else(
            || ((gap - moments.mean_ns) / period + moments.mean_number).round(),
            |steps| steps as f64,
        );
        let reach = steps - moments.mean_number;
        let residual = gap - moments.mean_ns - reach * period;
        let slope_doubt = 3.0 * reach.abs() * (noise / (moments.xx + weight)).sqrt();
        let mut widest = MAX_TOLERANCE_NS;
        if counter.is_none() {
            if slope_doubt >= period / 2.0 {
                return Verdict::Uncountable;
            }
            widest = widest.min(period / 4.0);
        }
        let scatter = 4.0 * (noise * (1.0 + 1.0 / moments.count)).sqrt();
        let tolerance =
            (scatter.max(MIN_TOLERANCE_NS).min(widest).powi(2) + slope_doubt.powi(2)).sqrt();
        let on_grid = residual.abs() <= tolerance;

        if gap.abs() < period / 4.0 && steps == 0.0 || on_grid && steps <= 0.0 {
            return Verdict::Duplicate;
        }
        if !on_grid || gap <= 0.0 {
            return Verdict::Outlier;
        }
        self.number = self.number.wrapping_add(steps as i64);
        let point = Point {
            number: self.number,
            at: sample.at,
        };
        self.history.add(point);
        self.moments = self.history.moments(point);
        self.last = sample;
        self.accepted += 1;
        Verdict::Accepted
    }

    /// For a sample whose counter disagrees: if its time fits, the counter is trusted no more.
    pub fn offer_by_time(&mut self, sample: Sample) -> Verdict {
        if !core::mem::take(&mut self.counted) {
            return Verdict::Outlier;
        }
        let verdict = self.offer(sample);
        self.counted = verdict != Verdict::Accepted;
        verdict
    }

    /// The newest sample that fitted.
    pub fn last(&self) -> Sample {
        self.last
    }

    pub fn accepted(&self) -> u64 {
        self.accepted
    }

    pub fn grid(&self) -> Option<Grid> {
        let period = self.period_ns();
        let offset = self.moments.mean_ns - self.moments.mean_number * period;
        Grid::new(
            self.last.at + Span::from_ns_f64(offset),
            Span::from_ns_f64(period),
        )
    }

    /// The standard deviation of the timestamps about the line.
    pub fn noise_ns(&self) -> f64 {
        (self.squared_residuals() / (self.moments.count - 2.0).max(1.0)).sqrt()
    }

    /// The complaint, if the period is too far from the nominal one by over `errors` standard
    /// errors.
    pub fn off_nominal(&self, errors: f64) -> Option<NoGrid> {
        let nominal = self.last.nominal?;
        let (period, nominal_ns) = (self.period_ns(), nominal.as_ns() as f64);
        let excess = (period - nominal_ns).abs() - NOMINAL_TOLERANCE * nominal_ns;
        (excess > 0.0 && excess * self.moments.xx.sqrt() > errors * self.noise_ns()).then(|| {
            let measured = Span::from_ns_f64(period);
            NoGrid::OffNominal { measured, nominal }
        })
    }

    fn period_ns(&self) -> f64 {
        if self.moments.xx > 0.0 {
            self.moments.xy / self.moments.xx
        } else {
            self.guess.period.as_ns() as f64
        }
    }

    fn squared_residuals(&self) -> f64 {
        (self.moments.yy - self.moments.xy * self.period_ns()).max(0.0)
    }
}
