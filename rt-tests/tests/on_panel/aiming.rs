//! Aiming, with no help from the compositor. `make compare` has the figures for latency.

use crate::handheld::{SELF_PACED, TWO_BEATS, keeps_every_frame};
use crate::stage::Stage;
use vpace_rt_tests::latch_point::LatchModel;
use vpace_rt_tests::panel::Change;
use vpace_uapi::PresentMode;

/// The work that ends on a latch when a frame starts on the grid.
fn awkward_ms(cap: f64, hz: f64) -> f64 {
    1e3 / cap - 1e3 / hz - 1.0
}

fn work(mean_ms: f64) -> String {
    format!("work {mean_ms}+-{}", 0.06 * mean_ms)
}

fn stays_on_cadence(cap: f64, hz: f64) {
    let stage = Stage::plain(hz);
    let floor = stage.floor(cap, "--mode mailbox");
    let game = stage.bed.run(&format!("--cap {cap}"), "--mode mailbox");
    game.expect("gate=vsync");
    stage.next(30);
    for work_ms in [0.1e3 / cap, awkward_ms(cap, hz), 0.8e3 / cap] {
        game.send_line(&work(work_ms));
        floor.game.send_line(&work(work_ms));
        let what = format!("A1, {cap} on {hz}, work {work_ms:.1}");
        stage.next(10);
        stage.shows(&what, 80, &floor, |run, floor| {
            run.is_as_even_as(floor, cap)
        });
    }
}

#[test]
fn without_aiming_the_same_judgement_fails() {
    let (cap, hz) = (60.0, 120.127);
    let stage = Stage::plain(hz);
    let arguments = format!("--mode mailbox --{}", work(awkward_ms(cap, hz)));
    let floor = stage.floor(cap, &arguments);
    let _daemon = stage.bed.daemon("--cap 60");
    let game = stage.bed.guest("VPACE_AIM=0", &arguments);
    game.expect("gate=vsync");
    stage.next(30);
    stage.shows("unaimed", 160, &floor, |run, floor| {
        floor.is_mostly_even(cap) && !run.is_as_even_as(floor, cap)
    });
}

#[test]
fn a1_30_on_59_97() {
    stays_on_cadence(30.0, 59.97);
}

#[test]
fn a1_60_on_120_127() {
    stays_on_cadence(60.0, 120.127);
}

#[test]
fn a1_40_on_120_127() {
    stays_on_cadence(40.0, 120.127);
}

#[test]
fn a1_48_on_143_9() {
    stays_on_cadence(48.0, 143.9);
}

#[test]
fn a2_a_self_paced_game_pinned_to_mailbox_keeps_every_frame() {
    let stage = Stage::plain(59.98);
    let game = (stage.bed).run("--cap 60", &format!("--mode mailbox {SELF_PACED}"));
    game.expect("gate=vsync");
    let floor = stage.light_floor(60.0);
    assert_eq!(stage.next(60).last().mode, PresentMode::Mailbox);
    stage.shows("A2", TWO_BEATS, &floor, keeps_every_frame);
}

#[test]
fn a4_an_earlier_latch_is_learnt() {
    let stage = Stage::plain(120.127);
    let game = stage.bed.run("--cap 60", "--mode mailbox --work 10+-0.6");
    game.expect("gate=vsync");
    let floor = stage.floor(60.0, "--mode mailbox --work 10+-0.6");
    for latch in ["7".parse().unwrap(), LatchModel::AfterPrevious] {
        stage.panel.change(Change::Latch(latch)).unwrap();
        let what = format!("A4, {latch:?}");
        stage.next(120);
        stage.shows(&what, 90, &floor, |run, floor| {
            run.is_as_even_as(floor, 60.0)
        });
    }
}
