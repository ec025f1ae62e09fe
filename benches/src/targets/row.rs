//! One line of the table of targets.

use std::fmt;

#[derive(Clone, Debug)]
pub struct Row {
    name: String,
    value: f64,
    unit: &'static str,
    peer_name: &'static str,
    peer: f64,
    /// The highest ratio to the peer that meets the target.
    limit: f64,
}

impl Row {
    pub const HEADER: &str =
        "target                                 vpace  against                        ratio  limit";

    /// A figure that must be zero, until it is given a peer or a budget.
    pub fn new(name: impl Into<String>, value: f64, unit: &'static str) -> Self {
        Self {
            name: name.into(),
            value,
            unit,
            peer_name: "budget",
            peer: 0.0,
            limit: 1.0,
        }
    }

    pub fn at_most(self, limit: f64, peer_name: &'static str, peer: f64) -> Self {
        Self {
            peer_name,
            peer,
            limit,
            ..self
        }
    }

    pub fn within(self, budget: f64) -> Self {
        self.at_most(1.0, "budget", budget)
    }

    pub fn is_met(&self) -> bool {
        self.value <= self.limit * self.peer
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            name,
            value,
            unit,
            peer_name,
            peer,
            limit,
        } = self;
        let ratio = if *peer > 0.0 {
            format!("{:.3}", value / peer)
        } else {
            "-".into()
        };
        let verdict = if self.is_met() { "met" } else { "MISSED" };
        write!(
            f,
            "{name:<32}{value:>8.2} {unit:<3}  {peer_name:<16}{peer:>8.2} {unit:<3}"
        )?;
        write!(f, "{ratio:>8}{limit:>7.2}  {verdict}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_missed_past_its_limit_or_without_a_figure() {
        let row = |value| Row::new("read", value, "ns").at_most(1.5, "clock", 20.0);
        assert!(row(30.0).to_string().ends_with("1.500   1.50  met"));
        assert!(row(30.1).to_string().ends_with("MISSED"));
        assert!(!row(f64::NAN).is_met());
        assert!(Row::new("allocations", 0.0, "").is_met());
        assert!(!Row::new("allocations", 1.0, "").is_met());
    }
}
