//! `vpace trial` beside the photodiode, which scores the same frames with no help from vpace.

use crate::Case;
use serde_json::Value;
use vpace_rt_tests::compare::engines::{Cell, Method, Rate, Stack, Vsync, Watch};
use vpace_rt_tests::harness::{Awake, Process};
use vpace_uapi::cadence::{Cadence, animation_error};
use vpace_uapi::{Instant, Span, os::now};

const FIGURES: [&str; 3] = ["uneven_percent", "animation_error_ms", "latency_ms"];

/// The mean of each figure over one arm's blocks.
fn by_photodiode(shown: &[[Instant; 2]], outcome: &Value, is_plain: bool) -> [f64; 3] {
    let cadence = Cadence::new(Span::from_hz(60.0), Some(Span::from_hz(Rate::Sixty.hz())));
    let blocks = outcome["blocks"].as_array().unwrap().iter();
    let blocks = blocks.filter(|it| it["is_plain"] == is_plain && !it["uneven_percent"].is_null());
    let scores = Vec::from_iter(blocks.map(|block| {
        let [from, to] =
            ["from_ns", "to_ns"].map(|it| Instant::from_ns(block[it].as_u64().unwrap()));
        let frames = Vec::from_iter(shown.iter().filter(|it| (from..to).contains(&it[0])));
        let off = (frames.windows(2)).filter(|two| cadence.is_off(two[1][1] - two[0][1]));
        let lags = || frames.iter().map(|[input, shown]| *shown - *input);
        [
            100.0 * off.count() as f64 / (frames.len() - 1) as f64,
            animation_error(lags()).unwrap().as_ms_f64(),
            lags().map(Span::as_ms_f64).sum::<f64>() / frames.len() as f64,
        ]
    }));
    std::array::from_fn(|at| scores.iter().map(|it| it[at]).sum::<f64>() / scores.len() as f64)
}

fn it_agrees_with_the_photodiode(stack: Stack) {
    let _awake = Awake::keep();
    let cell = Cell::new(stack, Rate::Sixty, Vsync::Off);
    let mut case = Case(Watch::start(cell, Method::Vpace, now()).unwrap());
    case.0.await_first_frames().unwrap();
    let bed = case.0.bed();
    crate::await_grid(bed, Rate::Sixty.hz());
    let seconds = std::env::var("VPACE_TEST_SECONDS").unwrap_or("20".into());
    let mut vpace = bed.command(bed.program("vpace"));
    vpace.args(["trial", "--json", "--svg=trial.svg", "--seconds", &seconds]);
    let trial = Process::spawn(vpace.args(["--session", bed.session()]));
    std::thread::sleep(std::time::Duration::from_secs(seconds.parse().unwrap()));
    let outcome: Value = serde_json::from_str(&trial.succeeds().stdout()).unwrap();
    let plot = std::fs::read_to_string(bed.path("trial.svg")).unwrap();
    assert!(plot.contains("Uneven frames"));

    println!("{cell}: {}", outcome["sentence"]);
    let shown = case.0.shown_until(now()).unwrap();
    for (arm, is_plain) in [("vpace", false), ("plain", true)] {
        for (name, seen) in FIGURES
            .into_iter()
            .zip(by_photodiode(&shown, &outcome, is_plain))
        {
            let said = outcome[name][arm]["mean"].as_f64();
            println!("  {arm}, {name}: {said:?}, and {seen:.2} by the photodiode");
            assert!(said.is_some_and(|said| (said - seen).abs() <= 1.0));
        }
    }
}

#[test]
fn on_godot() {
    it_agrees_with_the_photodiode(Stack::Godot);
}

#[test]
fn on_dxvk() {
    it_agrees_with_the_photodiode(Stack::D3d11);
}
