//! One line of the table of targets.

use std::fmt;
use vpace_rt_tests::harness::median;

/// The least chance that a row's interval holds the true median, where there are runs enough.
const CONFIDENCE: f64 = 0.95;

#[derive(Clone, Debug)]
pub struct Row {
    name: String,
    /// One for each run, and the peer's from beside that run.
    values: Vec<f64>,
    peers: Vec<f64>,
    unit: &'static str,
    peer_name: &'static str,
    /// The highest ratio to the peer that meets the target.
    limit: f64,
}

impl Row {
    pub const HEADER: &str = "target                                 vpace  against                        ratio        interval  limit";

    /// Figures that must be zero, until they are given a peer or a budget.
    pub fn new(
        name: impl Into<String>,
        values: impl IntoIterator<Item = f64>,
        unit: &'static str,
    ) -> Self {
        let values = Vec::from_iter(values);
        Self {
            name: name.into(),
            peers: vec![0.0; values.len()],
            values,
            unit,
            peer_name: "budget",
            limit: 1.0,
        }
    }

    pub fn at_most(
        self,
        limit: f64,
        peer_name: &'static str,
        peers: impl IntoIterator<Item = f64>,
    ) -> Self {
        Self {
            peer_name,
            peers: peers.into_iter().take(self.values.len()).collect(),
            limit,
            ..self
        }
    }

    pub fn within(self, budget: f64) -> Self {
        self.at_most(1.0, "budget", std::iter::repeat(budget))
    }

    /// The low end of the interval for the median of the runs' ratios, that median, and the high end.
    fn ratios(&self) -> [f64; 3] {
        let ratio = |(&value, &peer): (&f64, &f64)| match value {
            0.0 => 0.0,
            _ => value / peer.max(0.0),
        };
        let mut ratios = Vec::from_iter(self.values.iter().zip(&self.peers).map(ratio));
        if ratios.is_empty() || ratios.iter().any(|it| it.is_nan()) {
            return [f64::NAN; 3];
        }
        ratios.sort_by(f64::total_cmp);
        let outside = outside_the_interval(ratios.len());
        let (low, high) = (ratios[outside], ratios[ratios.len() - 1 - outside]);
        [low, median(ratios), high]
    }

    /// A target is missed only by more than the runs differ.
    pub fn is_met(&self) -> bool {
        self.ratios()[0] <= self.limit
    }
}

/// How many runs at each end lie outside the median's interval. Each falls below the true median as
/// a coin falls, whatever the noise looks like.
fn outside_the_interval(runs: usize) -> usize {
    let (mut exactly, mut at_most) = (0.5_f64.powi(runs as i32), 0.0);
    let is_rare = |below: &usize| {
        at_most += exactly;
        exactly *= (runs - below) as f64 / (below + 1) as f64;
        at_most * 2.0 <= 1.0 - CONFIDENCE
    };
    (0..runs).take_while(is_rare).last().unwrap_or(0)
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            name,
            unit,
            peer_name,
            limit,
            ..
        } = self;
        let [value, peer] = [&self.values, &self.peers].map(|it| median(it.iter().copied()));
        let [low, ratio, high] = self.ratios();
        let verdict = match self.is_met() {
            true if high <= *limit => "met",
            true => "within the noise",
            false => "MISSED",
        };
        write!(
            f,
            "{name:<32}{value:>8.2} {unit:<3}  {peer_name:<16}{peer:>8.2} {unit:<3}"
        )?;
        let interval = format!("{low:.2} to {high:.2}");
        write!(f, "{ratio:>8.2}{interval:>16}{limit:>7.2}  {verdict}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_missed_past_its_limit_or_without_a_figure() {
        let row = |value| Row::new("read", [value], "ns").at_most(1.5, "clock", [20.0]);
        assert!(row(30.0).to_string().ends_with("1.50 to 1.50   1.50  met"));
        assert!(row(30.1).to_string().ends_with("MISSED"));
        assert!(!row(f64::NAN).is_met());
        assert!(Row::new("allocations", [0.0], "").is_met());
        assert!(!Row::new("allocations", [1.0], "").is_met());
    }

    #[test]
    fn a_run_is_judged_beside_its_own_peer_and_one_odd_run_decides_nothing() {
        let peers = [10.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0, 90.0];
        let row = |ratio: f64, odd: f64| {
            let mut values = peers.map(|peer| peer * ratio);
            values[4] = odd;
            Row::new("frame", values, "µs").at_most(1.0, "peer", peers)
        };
        assert!(row(0.95, 5_000.0).to_string().ends_with("  met"));
        assert!(!row(1.05, 1.0).is_met());
    }

    /// From the sign test's table.
    #[test]
    fn the_interval_is_the_sign_tests() {
        assert_eq!(
            [1, 5, 8, 9, 12, 20, 100].map(outside_the_interval),
            [0, 0, 0, 1, 2, 5, 39]
        );
    }
}
