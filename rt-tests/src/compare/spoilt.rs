//! Runs that the machine spoilt are made again. No limiter's own score decides that.

use crate::harness::SPOILT_STEAL_PERCENT;

/// An idle machine keeps the floor under this many percent off cadence.
const SPOILT_FLOOR_PERCENT: f64 = 2.0;

/// `floor_off_percent` is given for the floor's run on an idle machine.
pub fn is_spoilt(steal_percent: f64, floor_off_percent: Option<f64>) -> bool {
    steal_percent > SPOILT_STEAL_PERCENT
        || floor_off_percent.is_some_and(|off| off > SPOILT_FLOOR_PERCENT)
}

/// For the conditions above a table.
pub fn summary(repeated: u32, kept_steal_percents: impl Iterator<Item = f64>) -> String {
    let steal = kept_steal_percents.fold(0.0, f64::max);
    format!(
        "Spoilt runs made again: {repeated}. Most time stolen from a run that was kept: {steal:.1} %."
    )
}
