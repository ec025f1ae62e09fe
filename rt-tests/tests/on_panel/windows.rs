//! Several windows that one loop draws wait once. `VPACE_TEST_STARTS` gives another number of starts.

use crate::stage::Stage;
use vpace_rt_tests::harness::{Verdict, median, whole_run};

/// From input to vblank, for the window that has it longest.
fn latency_ms(api: &str, windows: usize) -> f64 {
    let stage = Stage::plain(60.1);
    let arguments = format!("{api} --mode mailbox --work 5 --windows {windows}");
    let game = stage.bed.run("--cap 30", &arguments);
    game.expect("gate=vsync");
    // Until then one slow frame of its start lengthens the lead.
    stage.next(50 * windows);
    let (run, frames) = (stage.next(20 * windows), game.frames());
    let latencies = Vec::from_iter(run.commits.iter().filter_map(|commit| {
        let input = frames
            .iter()
            .rfind(|it| it.start_ns < commit.committed.as_ns())?
            .start_ns;
        Some((commit.shown?.at.as_ns() - input) as f64 / 1e6)
    }));
    let of_window = |window| median(latencies.iter().copied().skip(window).step_by(windows));
    (0..windows).map(of_window).fold(0.0, f64::max)
}

#[test]
fn two_windows_are_as_quick_as_one() {
    // A second wait would add a vblank at least, so the short form has room for a busy machine.
    let asked = std::env::var("VPACE_TEST_STARTS");
    let (starts, allowed_ms) = asked.map_or((3, 8.0), |it| (it.parse().unwrap(), 3.0));
    for api in ["--opengl egl", "--before-acquire 100"] {
        let run = || {
            let one = latency_ms(api, 1);
            let two = Vec::from_iter((0..starts).map(|_| latency_ms(api, 2)));
            println!("{api}: one window {one:.1} ms, two {two:.1?}");
            Verdict::from(two.iter().all(|ms| ms - one < allowed_ms))
        };
        whole_run(run).unwrap();
    }
}
