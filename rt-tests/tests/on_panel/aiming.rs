//! Aiming, with no help from the compositor. `make compare` has the figures for latency.

use crate::handheld::{SELF_PACED, TWO_BEATS, keeps_every_frame};
use crate::stage::Stage;
use vpace_rt_tests::latch_point::LatchModel;
use vpace_rt_tests::panel::Change;
use vpace_uapi::PresentMode;

/// Light work, heavy work, and the work that ends on a latch when a frame starts on the grid.
fn stays_on_cadence(cap: f64, hz: f64) {
    let stage = Stage::plain(hz);
    let game = stage.bed.run(&format!("--cap {cap}"), "--mode mailbox");
    game.expect("gate=vsync");
    let interval_ms = 1e3 / cap;
    for work_ms in [
        0.1 * interval_ms,
        interval_ms - 1e3 / hz - 1.0,
        0.8 * interval_ms,
    ] {
        game.send_line(&format!("work {work_ms}+-{}", 0.06 * work_ms));
        let what = format!("A1, {cap} on {hz}, work {work_ms:.1}");
        stage.next(10);
        stage.shows(&what, 45, |stretch| stretch.off_cadence(cap) == 0);
    }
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
    assert_eq!(stage.next(60).last().mode, PresentMode::Mailbox);
    stage.shows("A2", TWO_BEATS, keeps_every_frame);
}

#[test]
fn a4_an_earlier_latch_is_learnt() {
    let stage = Stage::plain(120.127);
    let game = stage.bed.run("--cap 60", "--mode mailbox --work 10+-0.6");
    game.expect("gate=vsync");
    for latch in ["7".parse().unwrap(), LatchModel::AfterPrevious] {
        stage.panel.change(Change::Latch(latch)).unwrap();
        let what = format!("A4, {latch:?}");
        stage.shows(&what, 90, |stretch| stretch.off_cadence(60.0) == 0);
    }
}
