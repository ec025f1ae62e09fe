//! The scenarios of `docs/testing.md`, on simulated time.

mod aiming;
mod auto_cap;
mod command;
mod displays;
mod engines;
mod gate;
mod generation;
mod handheld;
mod plain_limiter;
mod real_costs;
mod trial;

use clap::ValueEnum;
use vpace_rt_tests::guest::Shape;
use vpace_rt_tests::sim::{Frame, Score, Setup, Trace, scenarios, simulate};
use vpace_uapi::census::Pacing;

const SEEDS: u64 = 20;

fn setups<const N: usize>(id: &str) -> [Setup; N] {
    let cases = scenarios::cases(id).unwrap().into_iter();
    (cases.map(|(_, setup)| setup).collect::<Vec<_>>().try_into()).unwrap()
}

fn seeded(setup: &Setup) -> impl Iterator<Item = Setup> {
    (1..=SEEDS).map(|seed| setup.clone().with(|it| it.seed = seed))
}

fn shaped(setup: &Setup) -> impl Iterator<Item = Setup> {
    (Shape::value_variants().iter()).map(|&shape| setup.clone().with(|it| it.game.shape = shape))
}

fn unaimed(setup: &Setup) -> Setup {
    setup.clone().with(|it| it.shim.aim = false)
}

/// One run for each seed.
fn runs(setup: &Setup) -> impl Iterator<Item = Trace> {
    seeded(setup).map(|setup| simulate(&setup))
}

/// The same, and again without aiming.
fn runs_both_ways(setup: &Setup) -> Vec<Trace> {
    runs(setup).chain(runs(&unaimed(setup))).collect()
}

fn mean(setup: &Setup, figure: impl Fn(Score) -> f64) -> f64 {
    runs(setup).map(|trace| figure(trace.score())).sum::<f64>() / SEEDS as f64
}

/// The mean of each figure over the seeds: shown fps, percent off cadence, and latency in ms.
fn means(setup: &Setup) -> [f64; 3] {
    means_of(setup, SEEDS)
}

fn means_of(setup: &Setup, seeds: u64) -> [f64; 3] {
    runs(setup)
        .take(seeds as usize)
        .map(|trace| trace.score())
        .fold([0.0; 3], |sum, score| {
            let figures = [score.shown_fps, score.off_cadence_percent, score.latency_ms];
            std::array::from_fn(|at| sum[at] + figures[at] / seeds as f64)
        })
}

#[track_caller]
fn assert_even_and_near_the_floor(label: &str, setup: &Setup, within_ms: f64) {
    let ([_, off, latency], [_, floors_off, floor]) =
        (means(setup), means(&setup.floor().unwrap()));
    let label = format!(
        "{label}, {:?}: {off} %, {latency} ms, floor {floors_off} %, {floor} ms",
        setup.game.shape
    );
    assert!(
        off <= floors_off + 0.5 && latency <= floor + within_ms,
        "{label}"
    );
}

/// The time between starts, in ms.
fn gaps(frames: &[Frame]) -> impl Iterator<Item = f64> {
    assert!(frames.len() > 1);
    (frames.windows(2)).map(|pair| (pair[1].started - pair[0].started).as_ms_f64())
}

#[track_caller]
fn assert_near(value: f64, wanted: f64, tolerance: f64) {
    let near = (value - wanted).abs() <= tolerance;
    assert!(near, "{value} is not {wanted} ± {tolerance}");
}

#[track_caller]
fn assert_census(frames: &[Frame], holds: impl Fn(Pacing) -> bool) {
    assert!(!frames.is_empty());
    for frame in frames {
        assert!(holds(frame.pacing.unwrap()), "{frame:?}");
    }
}
