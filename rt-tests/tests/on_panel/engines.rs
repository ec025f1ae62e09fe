//! Games that read their input long before they acquire an image, as real engines do.

use crate::stage::Stage;
use vpace_rt_tests::harness::{Bed, assert_rate, eventually};

const CAP: f64 = 60.0;
const HZ: f64 = 120.127;
const WORK: &str = "--work 6+-0.4";
/// Frames in which vpace finds the grid, the latch, the cost and the place to wait.
const WARM_UP: usize = 75;

fn expect_gate_point(bed: &Bed, point: &str) {
    eventually(&format!("gate_point {point}"), || {
        let status: serde_json::Value = serde_json::from_str(&bed.vpace("status --json")).unwrap();
        (status["clients"][0]["gate_point"] == point).then_some(())
    });
}

/// With no flag but the cap, the game is as even as the floor and at most 1.5 ms slower.
fn plays_at_the_floor(what: &str, arguments: &str, gate_point: &str) {
    plays_like(what, arguments, arguments, gate_point);
}

fn plays_like(what: &str, arguments: &str, floors: &str, gate_point: &str) {
    let stage = Stage::plain(HZ);
    let floor = stage.floor(CAP, &format!("{WORK} {floors}"));
    let game = stage.bed.run("--cap 60", &format!("{WORK} {arguments}"));
    game.expect("gate=vsync");
    stage.next(WARM_UP);
    expect_gate_point(&stage.bed, gate_point);
    stage.shows_the_floor(what, 90, &game, &floor, 1.5);
}

#[test]
fn e1_work_before_the_acquire_adds_no_latency() {
    for percent in [0, 50, 90] {
        let arguments = format!("--mode mailbox --before-acquire {percent}");
        plays_at_the_floor(&format!("E1, {percent} %"), &arguments, "present");
    }
}

#[test]
fn e2_translators_wait_in_their_present_wait() {
    for shape in ["dxvk", "vkd3d"] {
        for mode in ["immediate", "fifo"] {
            let arguments = format!("--shape {shape} --mode {mode}");
            plays_at_the_floor(&format!("E2, {shape}, {mode}"), &arguments, "present_wait");
        }
    }
}

#[test]
fn e2_a_translator_without_present_wait_is_still_even() {
    for (shape, mode) in [("dxvk", "immediate"), ("vkd3d", "fifo")] {
        let stage = Stage::plain(HZ);
        let arguments = format!("{WORK} --shape {shape} --mode {mode} --no-present-wait");
        let floor = stage.floor(CAP, &arguments);
        let game = stage.bed.run("--cap 60", &arguments);
        game.expect("gate=vsync");
        stage.next(WARM_UP);
        stage.shows(&format!("E2, {shape}"), 90, &floor, |run, floor| {
            println!("    {:.1} ms from input", run.latency_ms(&game));
            run.is_as_even_as(floor, CAP)
        });
    }
}

#[test]
fn e3_the_lower_of_two_limiters_sets_the_rate() {
    for own_fps in [75.0_f64, 60.0, 50.0] {
        let stage = Stage::plain(HZ);
        let floor = stage.light_floor(CAP);
        let arguments = format!("{WORK} --mode mailbox --before-acquire 50 --pace {own_fps}");
        let game = stage.bed.run("--cap 60", &arguments);
        game.expect("gate=vsync");
        stage.next(WARM_UP);
        stage.shows(&format!("E3, {own_fps}"), 150, &floor, |run, _| {
            let latency_ms = run.latency_ms(&game);
            println!("    {latency_ms:.1} ms from input");
            // Its sleep, taken for work, would add itself to the work, the latch and one vblank.
            (run.fps() / own_fps.min(CAP) - 1.0).abs() < 0.005 && latency_ms < 7.2 + 5.5 + 1e3 / HZ
        });
    }
}

#[test]
fn e4_a_loading_screen_and_a_change_of_habits_leave_the_game_at_the_floor() {
    let stage = Stage::plain(HZ);
    let arguments = format!("{WORK} --mode mailbox --before-acquire 90");
    let floor = stage.floor(CAP, &arguments);
    let game = stage.bed.run("--cap 60", &arguments);
    game.expect("gate=vsync");
    for command in [
        "loading on",
        "loading off",
        "shape vkd3d",
        "shape pipelined",
    ] {
        game.send_line(command);
        assert_rate(&game.next_frames(25), CAP);
    }
    game.send_line("shape serial");
    stage.next(60);
    stage.shows_the_floor("E4", 90, &game, &floor, 1.5);
}

#[test]
fn a_game_with_reflex_or_anti_lag_is_aimed_from_its_sleep() {
    for game in ["reflex --before-acquire 50", "anti-lag --shape pipelined"] {
        let arguments = format!("--mode mailbox --latency {game}");
        plays_like(game, &arguments, "--mode mailbox", "marker");
    }
}
