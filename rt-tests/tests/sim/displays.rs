//! Fast displays, a cap at the display's rate, the other modes, and variable refresh.

use super::*;
use vpace_rt_tests::latch_point::LatchModel;
use vpace_rt_tests::sim::Limiter;
use vpace_uapi::census::GateKind;
use vpace_uapi::client::Prefer;
use vpace_uapi::{Cap, PresentMode, Span};

#[test]
fn d1_a_fast_display_shows_the_cap() {
    for setup in setups::<5>("D1").iter().flat_map(shaped) {
        let cap = setup.cap.interval(None).unwrap().as_hz();
        let plain = means(&setup.sleeping_after_present().unwrap())[0];
        assert!(means(&setup)[0] >= plain.min(cap) * 0.9995, "{setup:?}");
        let steady = setup.with(|it| it.compositor.latch = LatchModel::Before(Span::from_ms(1)));
        assert!(means(&steady)[0] >= cap * 0.99, "{steady:?}");
    }
}

#[test]
fn d2_a_cap_at_the_displays_rate_keeps_the_queue_empty() {
    for (label, setup) in scenarios::cases("D2").unwrap() {
        shaped(&setup).for_each(|setup| assert_even_and_near_the_floor(&label, &setup, 2.0));
    }
}

#[test]
fn d2_a_queue_that_a_hitch_leaves_in_fifo_is_shed() {
    let [_, fifo] = setups("D2");
    for trace in runs(&fifo.with(|it| it.game.hitch = "180:8".parse().ok())) {
        let latency = |frames| Score::of(frames).latency_ms;
        assert!(latency(&trace.frames[181..190]) > latency(&trace.frames[100..180]) + 10.0);
        assert_near(
            latency(&trace.frames[220..]),
            latency(&trace.frames[100..180]),
            0.5,
        );
        assert_census(trace.during(1.0..20.0), |it| {
            (it.declared, it.gate) == (PresentMode::Fifo, GateKind::Vsync)
        });
    }
}

#[test]
fn d3_every_mode_is_as_even_as_mailbox() {
    for (label, setup) in scenarios::cases("D3").unwrap() {
        shaped(&setup).for_each(|setup| assert_even_and_near_the_floor(&label, &setup, 1.5));
    }
}

#[test]
fn d4_presents_are_even_under_variable_refresh() {
    let [setup] = setups("D4");
    for setup in shaped(&setup) {
        assert!(mean(&setup, |it| it.deviation_ms) < 0.5, "{setup:?}");
        assert!(mean(&unaimed(&setup), |it| it.deviation_ms) > 1.0);
    }
    let early = Limiter::Early(Span::from_hz(60.0));
    let early = (setup.clone()).with(|it| (it.cap, it.game.limiter) = (Cap::Off, early));
    let [ours, theirs] = [setup, early].map(|setup| means(&setup)[2]);
    assert!(ours < theirs * 0.8, "{ours} ms against {theirs}");
}

#[test]
fn d5_a_sequence_that_counts_frames_gives_a_grid() {
    let [setup] = setups("D5");
    for trace in shaped(&setup).flat_map(|setup| Vec::from_iter(runs(&setup))) {
        assert_census(trace.during(2.0..12.0), |it| it.gate == GateKind::Vsync);
    }
}

#[test]
fn d7_low_latency_with_vsync_and_no_cap_is_a_cap_at_the_displays_rate() {
    for setup in setups::<2>("D7").iter().flat_map(shaped) {
        let plain = |cap| {
            let setup = setup.clone().with(|it| {
                (it.cap, it.game.markers, it.shim.prefer) = (cap, false, Prefer::Balanced)
            });
            means_of(&setup, 4)[2]
        };
        let ([fps, _, latency], capped) = (means_of(&setup, 4), plain(Cap::RefreshOver(1)));
        let label = format!("{fps} fps, {latency} ms against {capped}: {setup:?}");
        assert!(fps > 59.4 && latency <= capped + 1.5, "{label}");
        let queues = setup.game.shape != Shape::PresentWait;
        assert!(!queues || plain(Cap::Off) > capped + 10.0, "{label}");
    }
}

#[test]
fn d7_it_holds_no_game_that_vsync_would_not() {
    let changes: [fn(&mut Setup); 2] = [
        |it| it.game.mode = PresentMode::Mailbox,
        // With no daemon, the display's rate is unknown.
        |it| (it.shim.late_daemon, it.refresh_hz) = (true, 75.0),
    ];
    for setup in setups::<2>("D7") {
        for change in changes {
            assert!(simulate(&setup.clone().with(change)).score().start_fps > 74.0);
        }
    }
}
