//! One figure of two logs: better or worse only by more than both what matters and their noise.

use serde::Serialize;

use super::measure::Measure;
use crate::figures::{Entry, round};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Better,
    Same,
    Worse,
    /// A lower rate that a cap asked for.
    Capped,
    #[default]
    Unknown,
}

#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub outcome: Outcome,
    measure: Option<&'static str>,
    before: Option<f64>,
    after: Option<f64>,
    /// The largest difference that noise explains.
    margin: Option<f64>,
    /// Where the noise is too much, how long each run should be.
    pub needs_s: Option<f64>,
    pub text: String,
}

impl Comparison {
    pub fn of(measure: &Measure, logs: [&Entry; 2]) -> Self {
        let estimates = logs.map(measure.estimate);
        let [before, after] = estimates.map(|estimate| estimate.mean);
        let margin = estimates[0].margin(estimates[1]);
        let to_resolve = (after - before)
            .abs()
            .max(measure.least_between([before, after]));
        let outcome = if margin > to_resolve {
            Outcome::Unknown
        } else if measure.are_alike([before, after]) {
            Outcome::Same
        } else if (after > before) == measure.more_is_better {
            Outcome::Better
        } else {
            Outcome::Worse
        };
        // The margin falls with the root of the length. Twice the bare length succeeds most times.
        let longer_s = logs[0].figures.duration_s.max(logs[1].figures.duration_s);
        let needs_s = (outcome == Outcome::Unknown)
            .then(|| (2.0 * longer_s * (margin / to_resolve).powi(2)).ceil());
        let [what, unit] = measure.words;
        Self {
            outcome,
            measure: Some(measure.name),
            before: Some(round(before)),
            after: Some(round(after)),
            margin: Some(round(margin)),
            needs_s,
            text: format!("{before:.1}{what}, and now {after:.1}{unit}"),
        }
    }

    pub fn unknown(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    /// For figures that no length of run would make comparable.
    pub fn rule_out(&mut self, why: &str) {
        (self.outcome, self.needs_s) = (Outcome::Unknown, None);
        self.text += &format!("; {why}");
    }

    pub fn line(&self, name: &str) -> String {
        let outcome = match self.outcome {
            Outcome::Better => "better",
            Outcome::Same => "the same",
            Outcome::Worse => "worse",
            Outcome::Capped => "lower, as capped",
            Outcome::Unknown => "unknown",
        };
        let advice = self.needs_s.map_or(String::new(), |seconds| {
            let minutes = (seconds / 60.0).ceil();
            format!(" That may be chance; runs of {minutes} min would settle it.")
        });
        format!("{name} is {outcome}: {}.{advice}", self.text)
    }
}
