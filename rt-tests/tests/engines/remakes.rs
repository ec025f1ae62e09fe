//! DXVK waits for all its present waits before it remakes a swapchain, and vpace must not keep it waiting.
//! `VPACE_TEST_REMAKES` gives another number of remakes, and then judges the worst.

use crate::{CAP, Case};
use vpace_rt_tests::compare::engines::{Cell, Method, Rate, Stack, Vsync, Watch};
use vpace_rt_tests::harness::{Awake, quantile};
use vpace_uapi::{Span, os::now};

const EVERY: usize = 6;
/// As a quantile.
const WORST: f64 = 0.9999;

/// For each remake, the longest time in ms between two reads of input, from it until the next.
fn longest_gaps(method: Method, fps: f64, remakes: usize) -> Vec<f64> {
    let (cell, every) = (
        Cell::new(Stack::D3d11, Rate::Thirty, Vsync::Off),
        EVERY.to_string(),
    );
    let variables = [("GAME_RESIZE_EVERY", &*every), ("GAME_DEVIATION_NS", "0")];
    let mut case = Case(Watch::start_with(cell, method, now(), &variables).unwrap());
    case.0.await_first_frames().unwrap();
    let (mut inputs, mut from) = (Vec::new(), now() + Span::from_ms(700));
    while inputs.len() <= remakes * EVERY {
        let until = from + Span::from_hz(fps) * EVERY as i64;
        inputs.extend(case.0.inputs(from..until).unwrap());
        from = until;
    }
    let made = case
        .0
        .stderr()
        .matches("Actual swapchain properties")
        .count();
    assert!(made >= remakes, "DXVK made only {made} swapchains");
    let gaps = Vec::from_iter(inputs.windows(2).map(|it| (it[1] - it[0]).as_ms_f64()));
    let longest = |gaps: &[f64]| gaps.iter().copied().fold(0.0, f64::max);
    gaps.chunks_exact(EVERY).map(longest).collect()
}

#[test]
fn e6_a_remade_swapchain_costs_at_most_an_interval() {
    let _awake = Awake::keep();
    let asked = std::env::var("VPACE_TEST_REMAKES").ok();
    let (remakes, judged) = asked.map_or((10, 0.5), |count| (count.parse().unwrap(), WORST));
    let [alone, paced] = [(Method::Bare, CAP * 2.0), (Method::Vpace, CAP)].map(|(method, fps)| {
        let gaps = longest_gaps(method, fps, remakes);
        let [usual, worst] = [0.5, WORST].map(|share| quantile(gaps.clone(), share));
        println!("{method}: usually {usual:.1} ms, at worst {worst:.1}");
        quantile(gaps, judged)
    });
    // The short form has room for a busy machine.
    let intervals = if judged < WORST { 1.25 } else { 1.0 };
    assert!(paced <= alone + intervals * 1e3 / CAP);
}
