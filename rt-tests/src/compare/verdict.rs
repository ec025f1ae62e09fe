//! Whether vpace met a target.

use super::table::table;
use std::fmt::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Met,
    /// Missed by no more than the noise.
    Doubtful,
    Missed,
}

/// How far vpace's figure is above another, and twice the standard error of that.
#[derive(Clone, Copy, Debug)]
pub struct Excess {
    pub by: f64,
    pub noise: f64,
}

impl Excess {
    pub const FAILED: Self = Self::exactly(f64::INFINITY);

    pub const fn exactly(by: f64) -> Self {
        Self { by, noise: 0.0 }
    }

    pub fn against(self, allowed: f64) -> Outcome {
        match self.by - allowed {
            ..=0.0 => Outcome::Met,
            over if over <= self.noise => Outcome::Doubtful,
            _ => Outcome::Missed,
        }
    }
}

pub struct Verdict {
    pub target: String,
    pub outcome: Outcome,
    pub figures: String,
}

impl Verdict {
    /// vpace's figure is at most `factor` times the other.
    pub fn at_most(target: String, (ours, theirs): (f64, f64), factor: f64) -> Self {
        Self {
            target,
            outcome: Excess::exactly(ours).against(factor * theirs),
            figures: format!("{ours:.2} against {theirs:.2}"),
        }
    }

    pub fn in_every_cell(
        target: String,
        allowed: f64,
        excesses: &[(impl Display, Excess)],
    ) -> Option<Self> {
        let (cell, worst) = excesses.iter().max_by(|a, b| a.1.by.total_cmp(&b.1.by))?;
        let outcomes = || excesses.iter().map(|it| it.1.against(allowed));
        let good = outcomes().filter(|&it| it == Outcome::Met).count();
        let worst = match worst.by.is_finite() {
            true => format!("worst {:+.2}", worst.by),
            false => "a run failed".into(),
        };
        Some(Self {
            target,
            outcome: outcomes().max()?,
            figures: format!("{good} of {} cells; {worst} at {cell}", excesses.len()),
        })
    }
}

pub fn verdicts(verdicts: &[Verdict]) -> String {
    let lines = verdicts.iter().map(|verdict| {
        let outcome = match verdict.outcome {
            Outcome::Met => "met",
            Outcome::Doubtful => "missed, within the noise",
            Outcome::Missed => "**missed**",
        };
        [&verdict.target, outcome, &verdict.figures].map(String::from)
    });
    table(["vpace's target", "outcome", "figures"], lines.collect())
}
