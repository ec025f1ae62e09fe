//! The simulator must give the picture that a real handheld gave.

use super::*;
use vpace_uapi::PresentMode::{Fifo, Mailbox};
use vpace_uapi::census::{GateKind, ModeSource};

#[test]
fn r1_vsync_at_the_cap_shows_every_vblank() {
    let [setup] = setups("R1");
    for score in runs(&setup).map(|trace| trace.score()) {
        assert_near(score.shown_fps, 59.98, 0.001);
        assert_eq!(score.off_cadence_percent, 0.0);
    }
}

#[test]
fn r2_fifo_shows_all_of_a_self_paced_game() {
    let [setup] = setups("R2");
    for score in runs(&setup).map(|trace| trace.score()) {
        assert!((59.2..59.35).contains(&score.shown_fps), "{score:?}");
        assert_eq!(score.discarded, 0);
        assert_near(score.off_cadence_percent, 1.2, 0.15);
    }
}

#[test]
fn r3_plain_mailbox_loses_a_frame_a_second() {
    let [setup] = setups("R3");
    for score in runs(&setup).map(|trace| trace.score()) {
        assert!((57.0..58.8).contains(&score.shown_fps), "{score:?}");
    }
}

#[test]
fn r4_the_hold_wins_it_back() {
    let [setup] = setups("R4");
    for trace in runs(&setup) {
        assert!(trace.score().shown_fps >= 59.2, "{:?}", trace.score());
        assert_eq!(trace.hold.replaced, 0);
    }
}

#[test]
fn r5_only_a_bounded_carry_ends() {
    let [bounded, unbounded] = setups("R5");
    let added_latency = |trace: &Trace| {
        let latency = |seconds| Score::of(trace.during(seconds)).latency_ms;
        latency(10.0..60.0) - latency(2.0..2.9)
    };
    for trace in runs(&bounded) {
        assert_eq!((trace.hold.collapsed, trace.hold.carried_paints), (1, 8));
        assert_near(added_latency(&trace), 0.0, 0.1);
    }
    for trace in runs(&unbounded) {
        assert_eq!(trace.hold.collapsed, 0);
        assert!(trace.hold.carried_paints as usize >= trace.frames.len() - 185);
        assert_near(added_latency(&trace), 16.67, 0.1);
    }
}

#[test]
fn r6_a_slow_game_keeps_its_rate_except_under_the_fifo_limiter() {
    let [mailbox, fifo] = setups("R6");
    for trace in runs(&mailbox) {
        assert!(trace.score().shown_fps >= 32.4, "{:?}", trace.score());
        let vblanks: Vec<_> = (trace.frames.iter())
            .filter_map(|frame| frame.shown()?.sequence)
            .collect();
        let usual = (vblanks.windows(2)).filter(|pair| matches!(pair[1] - pair[0], 3 | 4));
        assert!(usual.count() * 100 >= vblanks.len() * 98);
    }
    assert_near(mean(&fifo, |score| score.shown_fps), 30.0, 0.5);
}

#[test]
fn r7_the_gate_costs_fifo_no_frames() {
    for trace in setups::<2>("R7").iter().flat_map(runs_both_ways) {
        // An unaimed gate on top of FIFO would cost a third of the frames.
        let gate = if trace.frames[200].aimed {
            GateKind::Vsync
        } else {
            GateKind::Off
        };
        assert_census(trace.during(6.0..9.9), |it| {
            (it.declared, it.source, it.gate) == (Fifo, ModeSource::CapRate, gate)
        });
        assert_census(trace.during(11.0..15.0), |it| {
            (it.declared, it.gate) == (Mailbox, GateKind::Vsync)
        });
        for seconds in [1.0..4.9, 6.0..9.9, 11.0..15.0] {
            assert_near(Score::of(trace.during(seconds)).shown_fps, 60.0, 0.3);
        }
        assert_eq!(trace.counters.unwrap().fallback, 0);
    }
}
