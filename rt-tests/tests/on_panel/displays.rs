//! Fast displays, a cap at the display's rate, and FIFO.

use crate::stage::Stage;
use vpace_rt_tests::harness::Driver;

#[test]
fn d1_a_fast_display_shows_as_many_frames_as_under_a_plain_limiter() {
    // Its lead is longer than a fast display's period, so it gets a slower one.
    let floor = Stage::plain(120.0).light_floor(60.0);
    for (cap, hz) in [
        (324.0, 360.0),
        (450.0, 500.0),
        (240.0, 240.0),
        (120.0, 240.0),
    ] {
        let stage = Stage::plain(hz);
        let arguments = format!("--mode mailbox --work {}", f64::min(2.5, 600.0 / cap));
        let plain = stage.plain_limiter(cap, &arguments);
        let game = stage.bed.run(&format!("--cap {cap}"), &arguments);
        game.expect("gate=vsync");
        stage.next(cap as usize / 2);
        stage.shows(
            &format!("D1, {cap} on {hz}"),
            cap as usize,
            &floor,
            |run, _| {
                let plain = plain.during(run);
                // One stall of 20 ms is 2 % of such a run; the simulator checks 99.5 %.
                run.fps() >= 0.98 * plain.fps()
            },
        );
    }
}

#[test]
fn d2_a_cap_at_the_displays_rate_keeps_the_queue_empty() {
    for mode in ["mailbox", "fifo"] {
        let stage = Stage::plain(60.0);
        let floor = stage.floor(60.0, "--mode mailbox --work 5");
        let game = stage
            .bed
            .run("--cap 60", &format!("--mode {mode} --work 5"));
        game.expect("gate=vsync");
        stage.next(75);
        stage.shows_the_floor(&format!("D2, {mode}"), 90, &game, &floor, 2.0);
    }
}

#[test]
fn d3_fifo_is_as_even_as_mailbox() {
    let stage = Stage::plain(120.0);
    let floor = stage.floor(40.0, "--mode mailbox --work 18+-1.5");
    let game = stage.bed.run("--cap 40", "--mode fifo --work 18+-1.5");
    game.expect("gate=vsync");
    stage.next(60);
    stage.shows("D3", 120, &floor, |run, floor| {
        run.is_as_even_as(floor, 40.0)
    });
}

#[test]
fn d7_low_latency_with_vsync_and_no_cap_is_a_cap_at_the_displays_rate() {
    let work = "--mode fifo --work 5 --before-acquire 50";
    let capped = Stage::plain(60.0).capped_peer("refresh", 60.0, work);
    for (options, asks, drivers) in [
        ("--prefer latency", "", false),
        ("", "--latency reflex", false),
        ("", "--latency anti-lag", false),
        ("", "--latency reflex", true),
        ("", "--latency anti-lag", true),
    ] {
        let mut stage = Stage::plain(60.0);
        if drivers {
            stage.bed = stage.bed.driver(Driver {
                low_latency: true,
                ..Driver::default()
            });
        }
        let game = stage.bed.run(options, &format!("{work} {asks}"));
        game.expect("declared=fifo requested=fifo source=guest route=direct cap=0 gate=vsync");
        stage.next(60);
        let what = format!(
            "D7, {options}{asks}{}",
            if drivers { ", the driver's" } else { "" }
        );
        stage.shows_the_floor(&what, 60, &game, &capped, 1.5);
    }
}
