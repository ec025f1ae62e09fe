//! vpace against its peers, scored from what the panel showed. `docs/compare.md` gives the method.
//!
//! There are two comparisons, [`scripted`] and [`engines`], with files of the same names. A `plan`
//! says what is run, `results` keep it, `targets` judge it and `report` lays it out.

pub mod demo;
pub mod engines;
mod output;
mod plot;
pub mod scripted;
mod spoilt;
mod table;
mod verdict;
