//! How late a set of wake-ups were.

use hdrhistogram::Histogram;
use serde::Serialize;
use vpace_uapi::Span;

/// The upper bounds of the histogram's bins, in microseconds. Later wake-ups are its overflows.
pub const BINS_US: [u64; 13] = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000];

/// Percentiles to three digits, in fixed memory however long the run.
#[derive(Clone, Debug)]
pub struct Distribution {
    ns: Histogram<u64>,
    bins: [u64; BINS_US.len() + 1],
    max_ns: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub samples: u64,
    pub p50_us: f64,
    pub p99_us: f64,
    pub p99_9_us: f64,
    pub max_us: f64,
    pub histogram: Vec<Bin>,
    pub overflows: u64,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bin {
    pub below_us: u64,
    pub count: u64,
}

impl Default for Distribution {
    fn default() -> Self {
        let minute = Span::from_secs(60).as_ns() as u64;
        Self {
            ns: Histogram::new_with_max(minute, 3).expect("the bounds are valid"),
            bins: Default::default(),
            max_ns: 0,
        }
    }
}

impl Distribution {
    /// Waking early is as wrong as waking late.
    pub fn add(&mut self, error: Span) {
        let ns = error.abs().as_ns() as u64;
        self.ns.saturating_record(ns);
        self.bins[BINS_US.partition_point(|us| us * 1000 <= ns)] += 1;
        self.max_ns = self.max_ns.max(ns);
    }

    pub fn summary(&self) -> Summary {
        let us = |quantile| self.ns.value_at_quantile(quantile).min(self.max_ns) as f64 / 1e3;
        Summary {
            samples: self.ns.len(),
            p50_us: us(0.5),
            p99_us: us(0.99),
            p99_9_us: us(0.999),
            max_us: self.max_ns as f64 / 1e3,
            histogram: (BINS_US.into_iter().zip(self.bins))
                .map(|(below_us, count)| Bin { below_us, count })
                .collect(),
            overflows: self.bins[BINS_US.len()],
        }
    }
}

impl Extend<Span> for Distribution {
    fn extend<I: IntoIterator<Item = Span>>(&mut self, errors: I) {
        errors.into_iter().for_each(|error| self.add(error));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sample_is_in_one_bin_or_the_overflows() {
        let mut errors = Distribution::default();
        errors.extend((1..=999).map(Span::from_us));
        errors.add(Span::from_secs(100));
        let summary = errors.summary();
        let counts = Vec::from_iter(summary.histogram.iter().map(|bin| bin.count));
        assert_eq!(counts, [0, 1, 3, 5, 10, 30, 50, 100, 300, 500, 0, 0, 0]);
        assert_eq!((summary.samples, summary.overflows), (1000, 1));
        let percentiles = [summary.p50_us, summary.p99_us, summary.p99_9_us];
        assert_eq!(percentiles.map(f64::floor), [500.0, 990.0, 999.0]);
        assert_eq!(summary.max_us, 100e6);
    }
}
