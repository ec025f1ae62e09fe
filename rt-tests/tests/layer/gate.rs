//! The gate's scenarios, as the simulator numbers them.

use crate::{assert_rate, panel, timeouts_ms, unaimed};
use nix::sys::prctl::set_timerslack;
use std::{thread::sleep, time::Duration};
use vpace_rt_tests::harness::{
    Bed, Call, Driver, Game, assert_rate_of, gaps, grants_ms, median, quantile, typical_rate,
    whole_run,
};
use vpace_uapi::os::now;

/// Asserts that a fifth of the starts that are `lag` frames apart are within 0.25 ms
/// of a whole number of intervals. Late wake-ups may spoil the rest; drift would spoil them all.
fn assert_no_drift(game: &Game, lag: usize, fps: f64) {
    let outcome = whole_run(|| {
        let frames = game.next_frames(lag + 30);
        // A serial game is held in its present.
        let starts = Vec::from_iter(frames.iter().map(|it| it.presented_ns as f64 / 1e6));
        let interval = 1e3 / fps;
        let spans = starts.windows(lag + 1).map(|run| run[lag] - run[0]);
        let errors = spans.map(|span| (span - (span / interval).round() * interval).abs());
        let drift = quantile(errors, 0.2);
        eprintln!("{drift:.4} ms from {fps} fps after {lag} frames");
        (drift < 0.25)
            .then(|| assert_rate(&frames, fps))
            .is_some()
            .into()
    });
    assert_eq!(outcome, Ok(()), "starts do not keep to {fps} fps");
}

#[test]
fn thirty_on_59_97_hz_does_not_drift_against_the_grid() {
    let bed = unaimed();
    let game = bed.run("--source virtual:59.97 --cap 30", "--work 5");
    game.expect("cap=30 gate=vsync");
    // At 30.000 the drift would be 2 ms.
    assert_no_drift(&game, 120, 59.97 / 2.0);
}

#[test]
fn g1_a_cap_that_divides_the_rate_takes_it_and_any_other_keeps_its_own() {
    for (cap, hz, fps, gate) in [
        (60, 120.127, 120.127 / 2.0, "vsync"),
        (60, 121.1, 60.55, "vsync"),
        (45, 60.0, 45.0, "vsync"),
        (59, 60.0, 59.0, "vsync"),
        (90, 60.0, 90.0, "clock"),
    ] {
        let bed = unaimed();
        let game = bed.run(
            &format!("--source virtual:{hz} --cap {cap}"),
            "--mode mailbox --work 2",
        );
        game.expect(&format!("cap={cap} gate={gate}"));
        assert_no_drift(&game, cap, fps);
    }
}

#[test]
fn a_new_cap_takes_effect_within_three_frames() {
    let bed = Bed::new().xvfb(60);
    let game = bed.run(
        "--source virtual:59.97 --cap 30 --log log.csv",
        "--mode mailbox --work 2",
    );
    game.expect("cap=30 gate=vsync");
    game.next_frames(40);
    bed.vpace("cap 45");
    let changed_ms = now().as_ns() as f64 / 1e6;
    let frames = game.next_frames(40);
    game.quit();

    // 45 on 60 has two gaps of one vblank in any three, and 30 has none.
    let gaps = gaps(&grants_ms(&frames[..6]));
    assert!(gaps.iter().any(|&gap| gap < 25.0), "{gaps:?}");
    assert_rate(&frames[3..], 45.0);
    let rows = crate::log::rows(&bed);
    let mut since = rows.iter().filter(|row| row.started_ms > changed_ms);
    assert_eq!(since.nth(2).unwrap().cap, 45.0);
}

#[test]
fn g4_late_wake_ups_and_hitches_leave_the_rate_and_the_cadence() {
    let panel = panel(120.0);
    let bed = Bed::new().panel(&panel);
    // The game inherits it.
    set_timerslack(1_000_000).unwrap();
    let game = bed.run("--cap 20", "--mode mailbox --work 18..25");
    set_timerslack(0).unwrap();
    game.expect("cap=20 gate=vsync");
    game.assert_holds(20.0);

    let mut commits = Vec::new();
    let mut recovers = || {
        game.send_line("stall 80");
        game.next_frames(12);
        let hitch = (game.frames().iter())
            .rposition(|frame| frame.work_ns > 80_000_000)
            .unwrap();
        commits.extend(panel.commits());
        commits.sort_by_key(|commit| commit.committed);
        commits[hitch + 3..hitch + 7].windows(2).all(|pair| {
            let shown = pair[0].shown.zip(pair[1].shown);
            shown.is_some_and(|(this, next)| next.sequence - this.sequence == 6)
        })
    };
    let outcome = whole_run(|| (recovers() && recovers()).into());
    assert_eq!(outcome, Ok(()), "off cadence three frames after a hitch");
    assert_rate(&game.quit(), 20.0);
}

#[test]
fn g6_a_fifo_game_gets_its_cap() {
    let panel = panel(60.0);
    let bed = Bed::new().panel(&panel);
    let game = bed.run("--cap 30", "--mode fifo --work 3");
    game.expect(" cap=30 ");
    for cap in [30, 40, 45] {
        bed.vpace(&format!("cap {cap}"));
        game.expect(&format!(" cap={cap} "));
        game.assert_holds(cap.into());
    }
}

#[test]
fn g9_a_new_cap_ends_a_long_hold_without_a_burst() {
    let bed = Bed::new().xvfb(60);
    let game = bed.run("--source virtual:120 --cap 60", "--mode mailbox --work 2");
    game.expect("cap=60 gate=vsync");
    let delays = [170, 230, 290].map(|pause_ms| {
        bed.vpace("cap 1");
        sleep(Duration::from_millis(pause_ms));
        let held = game.frames().len();
        bed.vpace("cap 60");
        let changed_ms = now().as_ns() as f64 / 1e6;
        game.next_frames(30);
        let frames = &game.frames()[held..];
        assert!(
            frames[0].presented_ns - frames[0].asked_ns > 100_000_000,
            "no hold was under way"
        );
        assert_rate(frames, 60.0);
        grants_ms(frames)[0] - changed_ms
    });
    assert!(median(delays) < 55.0, "the holds ended after {delays:?} ms");
}

#[test]
fn g10_the_gates_wait_never_runs_a_timeout_out() {
    let bed = Bed::new().xvfb(60).driver(Driver::default());
    let _daemon = bed.daemon("--source virtual:60 --cap 30");
    for habit in ["", "--acquire2", "--shape pipelined"] {
        let arguments = format!("--mode mailbox --timeout 0,60,1000000 --frames 36 {habit}");
        let before = acquires_so_far(&bed);
        let frames = bed.run("", &arguments).finish();
        let presents = Vec::from_iter(frames.iter().map(|it| it.presented_ns as f64 / 1e6));
        assert_rate_of(&presents, 30.0);
        // Each acquire went down, so any that ran out did so in the driver.
        let tries = frames.iter().map(|it| 1 + it.not_ready + it.timeouts);
        assert_eq!(
            acquires_so_far(&bed) - before,
            tries.sum::<u32>() as usize,
            "{habit}"
        );
        assert_eq!(
            median(frames.iter().map(|it| (it.not_ready + it.timeouts).into())),
            0.0
        );
    }
}

fn acquires_so_far(bed: &Bed) -> usize {
    let recorded = bed.path("driver.jsonl").exists();
    if recorded {
        timeouts_ms(bed, Call::Acquire).len()
    } else {
        0
    }
}

#[test]
fn time_held_comes_off_the_timeout_that_the_driver_gets() {
    for call in ["", "--acquire2"] {
        let bed = Bed::new().xvfb(60).driver(Driver::default());
        // A translator with no present wait is held in its acquire.
        let game = "--shape dxvk --no-present-wait --mode mailbox --timeout 1000000000 --frames 9";
        bed.guest("VPACE_CAP=20", &format!("{game} {call}"))
            .finish();
        let timeouts = timeouts_ms(&bed, Call::Acquire);
        // It may acquire once more after its last present.
        assert!((9..=10).contains(&timeouts.len()), "{timeouts:?}");
        assert!(
            (940.0..975.0).contains(&median(timeouts.clone())),
            "{timeouts:?}"
        );
    }
}

#[test]
fn g11_the_cap_holds_through_new_swapchains_and_a_late_daemon() {
    for how in ["old", "fresh", "surface", "window"] {
        let bed = Bed::new().xvfb(60);
        let game = bed.guest(
            "VPACE_CAP=30",
            &format!("--mode mailbox --remake-every 3 --remake {how}"),
        );
        game.next_frames(15);
        game.expect("cap=30 gate=clock");
        let _daemon = bed.daemon("--source virtual:60");
        game.expect("cap=30 gate=vsync");
        game.next_frames(15);
        assert!(
            bed.status().clients.len() <= 2,
            "the daemon keeps swapchains that are gone"
        );
        let frames = game.quit();
        assert!(frames.last().unwrap().swapchain >= 9);
        assert_rate(&frames, 30.0);
    }
}

#[test]
fn a_game_below_the_cap_keeps_its_own_rate() {
    let bed = Bed::new().xvfb(60);
    let game = bed.run("--source virtual:120 --cap 60", "--mode mailbox --work 21");
    game.expect("cap=60 gate=vsync");
    // Long enough for aiming to begin.
    game.next_frames(35);
    // The next divisor of the refresh rate is 40.
    let outcome = whole_run(|| (typical_rate(&grants_ms(&game.next_frames(30))) > 42.0).into());
    assert_eq!(outcome, Ok(()), "slower than its own rate");
}
