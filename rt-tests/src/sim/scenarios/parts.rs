//! What scenarios are made of.

use crate::guest::Work;
use crate::sim::setup::{Change, Setup};
use vpace_uapi::{Cap, Rate};

/// A label, and what to run.
pub type Case = (String, Setup);

pub fn normal(mean: f64, deviation: f64) -> Work {
    Work::Normal { mean, deviation }
}

pub fn cap(fps: f64) -> Change {
    Change::Cap(Rate::from_hz(fps).map_or(Cap::Off, Cap::Rate))
}

pub fn case(label: impl ToString, setup: Setup) -> Case {
    (label.to_string(), setup)
}

pub fn light(cap_fps: f64, refresh_hz: f64) -> Setup {
    Setup::new(cap_fps, refresh_hz, normal(6.0, 0.4))
}

pub fn scripted(
    setup: Setup,
    seconds: f64,
    script: impl IntoIterator<Item = (f64, Change)>,
) -> Setup {
    setup.with(|it| (it.seconds, it.script) = (seconds, script.into_iter().collect()))
}
