//! Reflex and Anti-Lag, from the layer and from a driver that has them.

use crate::{log::rows, starts_ms, unaimed};
use vpace_rt_tests::guest::Frame;
use vpace_rt_tests::harness::{Bed, Driver, Event, Process, assert_rate_of, median};

const KINDS: [&str; 2] = ["reflex", "anti-lag"];

/// From reading input to the return of the present, so for games that are not aimed.
fn typical_latency_ms(frames: &[Frame]) -> f64 {
    median((frames.iter()).map(|it| (it.presented_ns - it.start_ns) as f64 / 1e6))
}

#[test]
fn vulkaninfo_lists_what_is_on_offer() {
    let reflex = [
        "VK_NV_low_latency2 : extension revision 2",
        "presentId = true",
    ];
    for (setting, offered) in [
        ("", [true, true]),
        ("0", [false, false]),
        ("anti-lag", [false, true]),
    ] {
        let bed = Bed::new().xvfb(60).env("VPACE_LOW_LATENCY", setting);
        let output = Process::spawn(bed.launcher("").arg("vulkaninfo"))
            .succeeds()
            .stdout();
        let output = Vec::from_iter(output.split_whitespace()).join(" ");
        assert_eq!(
            reflex.map(|it| output.contains(it)),
            [offered[0]; 2],
            "{setting}"
        );
        assert_eq!(
            output.contains("VK_AMD_anti_lag : "),
            offered[1],
            "{setting}"
        );
        assert!(!output.contains("VK_KHR_present_wait"));
    }
}

#[test]
fn the_game_waits_before_it_reads_input_even_on_a_thread_that_runs_ahead() {
    let bed = unaimed().driver(Driver::default());
    let _daemon = bed.daemon("--source virtual:120 --cap 30");
    for game in [
        "reflex --before-acquire 50",
        "anti-lag --before-acquire 50",
        "anti-lag --shape pipelined",
        "anti-lag --shape vkd3d",
    ] {
        let arguments = format!("--latency {game} --mode immediate --work 4 --frames 30");
        let frames = bed.run("--log log.csv", &arguments).finish();
        assert_rate_of(&starts_ms(&frames[8..]), 30.0);
        let latency = typical_latency_ms(&frames);
        assert!(latency < 20.0, "{game}: {latency} ms");
        assert!(
            rows(&bed)[8..].iter().all(|row| row.gate_point == "marker"),
            "{game}"
        );
        // The guest has checked each report's times.
        assert_eq!(frames[29].timings > 25, game.starts_with("reflex"));
    }
    for event in bed.driver_events() {
        if let Event::Device { extensions, .. } = event {
            assert!(
                !extensions
                    .iter()
                    .any(|it| it.contains("_NV_") || it.contains("_AMD_"))
            );
        }
    }
}

#[test]
fn the_lower_of_the_games_cap_and_the_players_binds() {
    let bed = Bed::new().xvfb(60);
    for kind in KINDS {
        for (players, games, fps) in [("off", 50, 50.0), ("100", 50, 50.0), ("50", 100, 50.0)] {
            let arguments =
                format!("--latency {kind} --latency-cap {games} --mode mailbox --frames 30");
            let frames = bed
                .guest(&format!("VPACE_CAP={players}"), &arguments)
                .finish();
            assert_rate_of(&starts_ms(&frames[5..]), fps);
        }
    }
}

#[test]
fn bad_markers_neither_hang_a_game_nor_lift_its_cap() {
    let bed = Bed::new().xvfb(60);
    for kind in KINDS {
        // The guest fails on a sleep that does not end.
        let arguments = format!("--latency {kind} --bad-markers --mode mailbox --frames 48");
        let frames = bed.guest("VPACE_CAP=100", &arguments).finish();
        let seconds = (frames[47].presented_ns - frames[0].presented_ns) as f64 / 1e9;
        assert!((0.43..4.0).contains(&seconds), "{kind}: {seconds}");
    }
}

#[test]
fn a_driver_that_has_them_gets_every_call_and_the_cap_holds() {
    for (kind, calls) in [
        (
            "reflex",
            &[("mode", 1), ("sleep", 30), ("marker", 180), ("timings", 60)][..],
        ),
        ("anti-lag", &[("anti-lag", 60)]),
    ] {
        let bed = unaimed().driver(Driver {
            low_latency: true,
            ..Driver::default()
        });
        let arguments =
            format!("--latency {kind} --before-acquire 50 --mode mailbox --work 2 --frames 30");
        let frames = bed.guest("VPACE_CAP=40", &arguments).finish();
        assert_rate_of(&starts_ms(&frames[5..]), 40.0);
        assert!(typical_latency_ms(&frames) < 15.0, "{kind}");
        for &(name, count) in calls {
            let call = Event::LowLatency { call: name.into() };
            assert_eq!(
                bed.driver_events().iter().filter(|it| **it == call).count(),
                count,
                "{name}"
            );
        }
    }
}
