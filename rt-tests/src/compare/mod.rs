//! vpace against its peers, scored from what the panel showed. `docs/figures.md` gives the method.
//!
//! The larger comparisons, [`scripted`] and [`engines`], have files of the same names. A `plan`
//! says what is run, `results` keep it, `targets` judge it and `report` lays it out.

pub mod demo;
pub mod engines;
pub mod gpu;
mod output;
mod plot;
pub mod scripted;
mod spoilt;
mod table;
mod verdict;

use engines::Method;
use verdict::{Outcome, Verdict};

/// What a comparison has to tell.
pub struct Comparison {
    pub tables: String,
    /// The targets that were missed by more than the noise.
    pub missed: Vec<String>,
}

impl Comparison {
    fn new(tables: String, verdicts: &[Verdict]) -> Self {
        let missed = verdicts.iter().filter(|it| it.outcome == Outcome::Missed);
        let missed = missed.map(|it| it.target.clone()).collect();
        Self { tables, missed }
    }
}

/// For the demo, which has no targets.
impl From<String> for Comparison {
    fn from(tables: String) -> Self {
        Self::new(tables, &[])
    }
}
