//! Whether vpace met a target.

use super::table::table;
use std::fmt::Display;

pub struct Verdict {
    pub target: String,
    pub met: bool,
    pub figures: String,
}

impl Verdict {
    /// vpace's figure is at most `factor` times the other. There are none if a run failed.
    pub fn at_most(target: String, figures: Option<(f64, f64)>, factor: f64) -> Self {
        let against = |(ours, theirs)| format!("{ours:.2} against {theirs:.2}");
        Self {
            target,
            met: figures.is_some_and(|(ours, theirs)| ours <= factor * theirs),
            figures: figures.map_or("a run failed".into(), against),
        }
    }

    /// Each cell has vpace's excess over a peer, which is infinite if a run failed.
    pub fn in_every_cell(
        target: String,
        allowed: f64,
        excesses: &[(impl Display, f64)],
    ) -> Option<Self> {
        let (cell, worst) = excesses.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let good = excesses.iter().filter(|(_, by)| *by <= allowed).count();
        let worst = match worst.is_finite() {
            true => format!("worst {worst:+.2}"),
            false => "a run failed".into(),
        };
        Some(Self {
            target,
            met: good == excesses.len(),
            figures: format!("{good} of {} cells; {worst} at {cell}", excesses.len()),
        })
    }
}

pub fn verdicts(verdicts: Vec<Verdict>) -> String {
    let lines = verdicts.into_iter().map(|verdict| {
        let outcome = if verdict.met { "met" } else { "**missed**" };
        [verdict.target, outcome.into(), verdict.figures]
    });
    table(["vpace's target", "outcome", "figures"], lines.collect())
}
