//! What real games do.

use crate::{assert_rate, log::rows, panel};
use std::collections::BTreeMap;
use vpace_rt_tests::guest::Frame;
use vpace_rt_tests::harness::{Bed, Call, Driver, Fault, Loss, PresentWait, Process};

fn capped_at_60(bed: &Bed) -> Process {
    bed.daemon("--source virtual:120 --cap 60")
}

/// Asserts that each of `runs` threads or rounds got the cap to itself.
fn assert_each_capped(bed: &Bed, arguments: &str, runs: usize) {
    let game = bed.run(
        "--log log.csv",
        &format!("--mode mailbox --work 2 --frames 60 {arguments}"),
    );
    let mut apart = BTreeMap::<_, Vec<Frame>>::new();
    for frame in game.finish() {
        apart
            .entry((frame.round, frame.thread))
            .or_default()
            .push(frame);
    }
    assert_eq!(apart.len(), runs, "{arguments}");
    apart.values().for_each(|frames| assert_rate(frames, 60.0));
    game.expect_nth(1, "cap=60 gate=vsync");
    let lines = game.stderr();
    assert!(
        lines.lines().all(|line| line.contains("present mode: ")),
        "{arguments}: {lines}"
    );
}

#[test]
fn every_shape_gets_its_cap() {
    let bed = Bed::new().lavapipe_25();
    let _daemon = capped_at_60(&bed);
    for shape in ["serial", "pipelined", "dxvk", "vkd3d"] {
        assert_each_capped(&bed, &format!("--platform headless --shape {shape}"), 1);
    }
}

#[test]
fn threads_are_paced_apart_whatever_they_share() {
    let panel = panel(120.0);
    let bed = Bed::new().panel(&panel);
    let _daemon = capped_at_60(&bed);
    for shared in ["device", "instance", "nothing"] {
        assert_each_capped(&bed, &format!("--threads 3 --share {shared}"), 3);
        assert_eq!(rows(&bed).len(), 180);
    }
}

#[test]
fn one_present_can_carry_several_swapchains() {
    let panel = panel(120.0);
    for bed in [Bed::new().xvfb(60), Bed::new().panel(&panel).lavapipe_25()] {
        let _daemon = capped_at_60(&bed);
        for shape in ["serial", "dxvk"] {
            assert_each_capped(&bed, &format!("--windows 3 --shape {shape}"), 1);
            assert_eq!(rows(&bed).len(), 180);
        }
    }
}

#[test]
fn a_game_can_hold_several_images() {
    let bed = Bed::new().xvfb(60);
    let _daemon = capped_at_60(&bed);
    assert_each_capped(&bed, "--hold 3", 1);
}

#[test]
fn wayland_surfaces_and_connections_can_be_replaced() {
    let panel = panel(120.0);
    let bed = Bed::new().panel(&panel);
    let _daemon = capped_at_60(&bed);
    for how in ["old", "fresh", "surface", "window"] {
        assert_each_capped(&bed, &format!("--remake-every 3 --remake {how}"), 1);
    }
}

#[test]
fn the_loader_can_be_unloaded_and_loaded_again() {
    let panel = panel(120.0);
    let bed = Bed::new().panel(&panel);
    let _daemon = capped_at_60(&bed);
    assert_each_capped(&bed, "--rounds 3", 3);
    assert_eq!(rows(&bed).len(), 180);
}

#[test]
fn a_forked_child_can_exit_or_become_a_game() {
    let bed = Bed::new().xvfb(60);
    let _daemon = capped_at_60(&bed);
    assert_each_capped(&bed, "--fork-at 10", 1);
    assert_eq!(rows(&bed).len(), 60, "the child wrote its parent's rows");

    assert_each_capped(&bed, "--rounds 2 --fork-rounds", 2);
    let mut pids = Vec::from_iter(rows(&bed).iter().map(|row| row.pid));
    pids.dedup();
    assert_eq!((rows(&bed).len(), pids.len()), (120, 2));
    assert_eq!(bed.status().games_seen, 3);
}

#[test]
fn each_loss_reaches_the_game_once_and_the_cap_holds_after_it() {
    let panel = panel(120.0);
    for (call, mode) in [
        (Call::Acquire, "mailbox"),
        (Call::Present, "mailbox"),
        (Call::Wait, "fifo"),
    ] {
        let losses = [
            (9, Loss::OutOfDate),
            (19, Loss::Surface),
            (29, Loss::Device),
        ];
        let bed = Bed::new().panel(&panel).driver(Driver {
            present_wait: Some(PresentWait::AnswersWhenShown),
            refresh_hz: Some(120.0),
            faults: losses.map(|(nth, loss)| Fault { call, nth, loss }).into(),
            ..Driver::default()
        });
        let arguments = format!("--shape present-wait --wait-lag 1 --mode {mode} --frames 60");
        let frames = bed
            .run("--source virtual:120 --cap 60", &arguments)
            .finish();
        let total = |count: fn(&Frame) -> u32| frames.iter().map(count).sum::<u32>();
        let seen = [
            total(|frame| frame.out_of_date),
            total(|frame| frame.surface_lost),
            total(|frame| frame.device_lost),
            total(|frame| frame.suboptimal),
        ];
        assert_eq!(seen, [1, 1, 1, 0], "{call:?}");
        assert_rate(&frames, 60.0);
    }
}
