//! The gate's scenarios. Each must hold with aiming and without.

use super::*;
use vpace_uapi::PresentMode::{Immediate, Mailbox};
use vpace_uapi::census::GateKind;

#[track_caller]
fn assert_shortest_gap(frames: &[Frame], at_least_ms: f64) {
    let shortest = gaps(frames).fold(f64::MAX, f64::min);
    assert!(shortest > at_least_ms, "{shortest} ms");
}

#[test]
fn g1_starts_follow_the_real_grid() {
    let rates = [29.985, 60.0635, 60.55, 45.0, 59.0, 90.0];
    for (setup, rate) in setups::<6>("G1").iter().zip(rates) {
        // Uneven caps are up to a vblank off at either end of the minute.
        let tolerance = if matches!(rate, 45.0 | 59.0) {
            0.02
        } else {
            0.002
        };
        for trace in runs_both_ways(setup) {
            assert_near(trace.score().start_fps, rate, tolerance);
        }
    }
}

#[test]
fn g2_the_grid_takes_over_from_the_clock_at_once() {
    for trace in setups::<2>("G2").iter().flat_map(runs_both_ways) {
        assert_census(trace.during(2.0..2.9), |it| it.gate == GateKind::Clock);
        let after = trace.during(3.0..8.0);
        // Aiming moves a start by a fraction of a millisecond as it learns.
        let tolerance = if after[0].aimed { 1.0 } else { 0.05 };
        gaps(&after[1..]).for_each(|gap| assert_near(gap, 33.333, tolerance));
    }
}

#[test]
fn g3_a_game_that_just_fits_starts_every_vblank() {
    let [setup] = setups("G3");
    for trace in runs_both_ways(&setup) {
        assert_near(trace.score().start_fps, 59.97, 0.002);
        assert_eq!(trace.counters.unwrap().skipped, 0);
    }
}

#[test]
fn g4_late_wake_ups_and_a_hitch_leave_no_debt() {
    let [setup] = setups("G4");
    for trace in runs_both_ways(&setup) {
        // The hitch costs the one slot that it covers.
        assert_near(trace.score().start_fps, 20.0, 0.04);
        assert_near(Score::of(&trace.frames[203..223]).start_fps, 20.0, 0.1);
        if trace.frames[200].aimed {
            assert!(Score::of(&trace.frames[199..203]).off_cadence_percent > 0.0);
            assert_eq!(Score::of(&trace.frames[203..]).off_cadence_percent, 0.0);
        }
    }
}

#[test]
fn g5_waits_for_an_image_never_lift_the_rate() {
    let [setup] = setups("G5");
    for trace in runs_both_ways(&setup) {
        for frames in trace.frames.windows(61) {
            // The first of them may have started up to a slot late, and then waited for its image.
            assert!(gaps(frames).sum::<f64>() > 59.0 * 16.66 - 25.0);
        }
        let counters = trace.counters.unwrap();
        assert!(counters.releases - trace.frames.len() as u64 <= 1);
        assert!(counters.slot_waits > 500);
    }
}

#[test]
fn g6_fifo_games_get_any_cap() {
    for (setup, rate) in (setups::<6>("G6").iter()).zip([30.0, 30.0, 40.0, 40.0, 45.0, 45.0]) {
        for trace in runs_both_ways(setup) {
            assert_near(trace.score().shown_fps, rate, 0.03);
        }
    }
}

#[test]
fn g7_uneven_slots_cost_a_busy_game_nothing() {
    let [setup] = setups("G7");
    for score in runs_both_ways(&setup).iter().map(Trace::score) {
        assert!((79.5..80.05).contains(&score.start_fps), "{score:?}");
    }
}

#[test]
fn g8_a_slow_stretch_leaves_no_trace() {
    let [setup] = setups("G8");
    for trace in runs_both_ways(&setup) {
        let score = |seconds| Score::of(trace.during(seconds));
        assert_near(score(4.1..5.9).start_fps, 20.0, 0.05);
        assert_near(score(6.1..6.45).start_fps, 30.0, 0.1);
        assert_near(score(6.1..9.0).shown_fps, 30.0, 0.4);
        assert_near(score(9.0..12.0).latency_ms, score(2.0..3.9).latency_ms, 0.1);
    }
}

#[test]
fn g9_a_new_cap_ends_a_long_hold() {
    let [setup] = setups("G9");
    for trace in runs_both_ways(&setup) {
        assert_eq!(trace.during(3.05..4.5).len(), 1);
        let after = trace.during(4.5..5.5);
        assert!(after[0].seconds() <= 4.551, "{:?}", after[0]);
        assert_shortest_gap(after, 14.5);
        assert_near(Score::of(&after[1..]).start_fps, 60.0, 0.1);
    }
}

#[test]
fn g10_a_game_that_polls_gets_the_cap() {
    for setup in setups::<3>("G10").iter().flat_map(shaped) {
        for trace in [simulate(&setup), simulate(&unaimed(&setup))] {
            assert_near(trace.score().start_fps, 30.0, 0.01);
            assert!(trace.longest_acquire <= setup.game.timeout.unwrap());
            // The last present may have booked the next frame's slot.
            assert!(
                trace
                    .counters
                    .unwrap()
                    .releases
                    .abs_diff(trace.frames.len() as u64)
                    <= 1
            );
        }
    }
}

#[test]
fn g11_the_cap_outlasts_daemons_and_swapchains() {
    let [setup] = setups("G11");
    for trace in runs_both_ways(&setup) {
        assert!(gaps(&trace.frames).all(|gap| gap > 31.0));
        assert_near(Score::of(&trace.frames).start_fps, 30.0, 0.1);
        assert_census(trace.during(0.0..4.0), |it| it.gate == GateKind::Clock);
        assert_census(trace.during(4.5..9.0), |it| it.gate == GateKind::Vsync);
        assert_census(trace.during(10.1..14.0), |it| it.gate == GateKind::Clock);
    }
}

#[test]
fn g12_the_rate_follows_the_display() {
    let [slower, ..] = setups::<3>("G12");
    for trace in runs_both_ways(&slower) {
        for (seconds, rate) in [(1.0..3.9, 60.0), (5.0..8.9, 50.0), (10.0..14.0, 60.0)] {
            assert_near(Score::of(trace.during(seconds)).shown_fps, rate, 0.05);
        }
    }
}

#[test]
fn g12_the_clock_holds_the_cap_with_no_grid() {
    for trace in setups::<3>("G12")[1..].iter().flat_map(runs_both_ways) {
        assert!(gaps(&trace.frames).all(|gap| gap < 50.0));
        assert_census(trace.during(5.1..8.9), |it| it.gate == GateKind::Clock);
        assert_near(Score::of(trace.during(5.1..8.9)).start_fps, 60.0, 0.3);
        assert_census(trace.during(10.0..14.0), |it| it.gate == GateKind::Vsync);
    }
}

#[test]
fn g13_a_phase_push_never_doubles_a_vblank() {
    let [setup] = setups("G13");
    for trace in runs(&setup) {
        // A push of under an eighth of a period is followed; a greater one waits a vblank.
        assert!(gaps(&trace.frames).all(|gap| (14.5..33.4).contains(&gap)));
        assert!(gaps(&trace.frames).any(|gap| gap > 24.0));
    }
}

#[test]
fn g14_generation_never_lets_a_frame_through() {
    let [setup] = setups("G14");
    for trace in runs_both_ways(&setup) {
        assert_census(&trace.frames, |it| it.gate != GateKind::Off);
        assert_census(trace.during(2.0..2.95), |it| it.row == 1);
        assert_near(Score::of(trace.during(2.05..2.95)).start_fps, 40.0, 0.01);
        assert_shortest_gap(&trace.frames, 15.5);
        assert!((39.5..40.05).contains(&trace.score().start_fps));
    }
}

#[test]
fn g15_a_hidden_game_with_vsync_off_keeps_running() {
    // Alone, a game that waits for its presents to be shown would stop too.
    let setups = setups::<4>("G15");
    let games = setups.iter().flat_map(shaped);
    for setup in games.filter(|it| it.game.shape != Shape::PresentWait) {
        let interval = setup.cap.interval(None).unwrap();
        for (mode, hosted) in [(Mailbox, false), (Immediate, false), (Mailbox, true)] {
            // A host that has no grid but the game's own frames loses it with them.
            let trace = simulate(&setup.clone().with(|it| {
                it.game.mode = mode;
                (it.compositor.limiter, it.compositor.counts_frames) = (hosted, hosted);
            }));
            let label = format!("{:?}, {mode}, {interval:?}", setup.game.shape);
            let longest = gaps(&trace.frames).fold(0.0, f64::max);
            assert!(longest < interval.as_ms_f64() * 3.0, "{label}: {longest}");
            let score = |seconds| Score::of(trace.during(seconds));
            assert_eq!(score(3.1..4.9).shown_fps, 0.0, "{label}");
            assert_near(score(3.1..4.9).start_fps / interval.as_hz(), 1.0, 0.02);
            // Above the display's rate that follows the phase of the cap's own clock.
            if interval >= setup.period() {
                assert_near(score(6.0..12.0).latency_ms, score(2.0..2.9).latency_ms, 1.0);
            }
        }
    }
}
