//! Games that read input before they acquire, or on a thread that a shim never sees.

use super::*;
use vpace_rt_tests::sim::{Change, Game, Limiter};
use vpace_uapi::client::{GatePoint, Prefer};
use vpace_uapi::{Cap, PresentMode, Span};

#[track_caller]
fn assert_waits_at(frames: &[Frame], point: GatePoint) {
    assert!(frames.len() > 10);
    assert_eq!(
        frames
            .iter()
            .find(|it| it.gate_point != point)
            .map(Frame::seconds),
        None,
        "{point}"
    );
}

#[test]
fn e1_work_before_the_acquire_costs_no_latency() {
    for (label, setup) in scenarios::cases("E1").unwrap() {
        assert_even_and_near_the_floor(&label, &setup, 1.5);
        assert_waits_at(simulate(&setup).during(1.0..20.0), GatePoint::Present);
    }
}

#[test]
fn e2_a_translator_waits_in_its_present_wait() {
    for (label, setup) in scenarios::cases("E2").unwrap() {
        assert_even_and_near_the_floor(&label, &setup, 1.5);
        assert_waits_at(simulate(&setup).during(1.0..20.0), GatePoint::PresentWait);
    }
}

#[test]
fn e2_a_translator_that_never_waits_is_still_even() {
    for (label, setup) in scenarios::cases("E2").unwrap() {
        let setup = setup.with(|it| it.game.present_waits = false);
        assert!(means(&setup)[1] <= 0.5, "{label}");
        let trace = simulate(&setup);
        match setup.game.shape {
            Shape::Vkd3d => assert_waits_at(trace.during(1.0..20.0), GatePoint::PresentWait),
            _ => assert_waits_at(&trace.frames, GatePoint::Acquire),
        }
    }
}

/// In mailbox the shim answers a present wait itself. The GPU cannot keep up with the cap.
#[test]
fn an_early_answer_queues_no_more_on_the_gpu_than_the_game_alone() {
    let [slow_gpu, ..] = setups::<4>("E5");
    for shape in [Shape::Vkd3d, Shape::Dxvk, Shape::PresentWait] {
        for (cap, mode) in [slow_gpu.cap, Cap::Off]
            .into_iter()
            .flat_map(|cap| [PresentMode::Fifo, PresentMode::Immediate].map(|mode| (cap, mode)))
        {
            let alone = slow_gpu.clone().with(|it| {
                (it.game.shape, it.game.mode, it.game.markers) = (shape, mode, false);
                (it.game.frame_latency, it.game.wait_lag, it.game.images) = (0, 0, 4);
                (it.cap, it.shim.levers) = (Cap::Off, false);
            });
            let paced = alone.clone().with(|it| {
                (it.cap, it.shim.container_mode) = (cap, Some(PresentMode::Mailbox));
            });
            let [ours, theirs] = [&paced, &alone].map(queued_ms);
            assert!(
                ours <= theirs + 0.5,
                "{shape:?} {cap} {mode}: {ours} {theirs}"
            );
            assert!(means(&paced)[0] >= means(&alone)[0] * 0.99);
        }
    }
}

#[test]
fn the_log_counts_from_when_the_game_read_input() {
    for (label, setup) in ["E1", "E2"]
        .iter()
        .flat_map(|id| scenarios::cases(id).unwrap())
    {
        let trace = simulate(&setup);
        assert!(trace.log.len() > 500);
        for (logged, frame) in trace.log.iter().zip(&trace.frames).skip(100) {
            assert_eq!(logged.times.started, frame.started, "{label}");
        }
    }
}

#[test]
fn e3_the_lower_cap_binds_and_a_sleep_is_not_work() {
    for (setup, rate) in setups::<3>("E3").iter().zip([29.985, 29.985, 25.0]) {
        for setup in shaped(setup) {
            let [fps, off, latency] = means(&setup);
            assert_near(fps / rate, 1.0, 0.005);
            // Where the game's own limiter binds, that alone is the best there is.
            let best = match rate < 29.0 {
                true => setup.clone().with(|it| it.cap = Cap::Off),
                false => setup.floor().unwrap(),
            };
            let label = format!("{:?}: {off} %, {latency} ms", setup.game);
            assert!(
                latency <= means(&best)[2] + 1.5 && (rate < 29.0 || off <= 0.5),
                "{label}"
            );
        }
    }
}

#[test]
fn e3_a_game_that_its_own_limiter_holds_is_logged_from_after_its_sleep() {
    let [.., slower] = setups::<3>("E3");
    let trace = simulate(&slower.with(|it| it.game.before_acquire = Some(0.0)));
    for (logged, frame) in trace.log.iter().zip(&trace.frames).skip(100) {
        assert_eq!(logged.times.started, frame.started);
    }
}

#[test]
fn e4_the_wait_follows_a_change_of_habit_within_a_second() {
    use GatePoint::*;
    let points = [
        [Present; 2],
        [Present, Acquire],
        [PresentWait, Acquire],
        [PresentWait, Marker],
    ];
    for (setup, [usual, meanwhile]) in setups::<4>("E4").iter().zip(points) {
        for trace in runs(setup) {
            assert_waits_at(trace.during(1.0..3.9), usual);
            assert_waits_at(trace.during(5.0..7.9), meanwhile);
            assert_waits_at(trace.during(9.0..14.0), usual);
            assert_near(trace.score().shown_fps, 29.985, 0.3);
            let latency = |seconds| Score::of(trace.during(seconds)).latency_ms;
            assert_near(latency(10.0..14.0), latency(2.0..3.9), 2.0);
        }
    }
}

/// How long a frame's work waits for the GPU.
fn queued_ms(setup: &Setup) -> f64 {
    let queued = runs(setup).flat_map(|trace| trace.during(2.0..12.0).to_vec());
    let (sum, count) = queued.fold((Span::ZERO, 0), |(sum, n), it| (sum + it.queued, n + 1));
    (sum / count).as_ms_f64()
}

#[test]
fn e5_a_busy_gpu_keeps_its_rate_with_an_empty_queue() {
    for setup in setups::<4>("E5") {
        let unpaced = (setup.clone()).with(|it| {
            (it.cap, it.shim.prefer) = (Cap::Off, Prefer::Balanced);
            (it.game.markers, it.game.limiter) = (false, Limiter::None);
        });
        assert!(queued_ms(&unpaced) > 10.0);
        for shape in [Shape::Pipelined, Shape::Dxvk, Shape::Vkd3d] {
            let setup = setup.clone().with(|it| it.game.shape = shape);
            assert!(means(&setup)[0] >= means(&unpaced)[0] * 0.95, "{setup:?}");
            assert!(queued_ms(&setup) < 3.0, "{setup:?}");
        }
    }
}

#[test]
fn e5_the_queue_before_a_present_that_waits_for_the_gpu_empties_too() {
    for setup in setups::<4>("E5") {
        let setup = setup.with(|it| {
            (it.game.shape, it.game.present_blocks, it.warm_up) = (Shape::Dxvk, true, 4.0)
        });
        let unpaced = (setup.clone()).with(|it| {
            (it.cap, it.shim.prefer, it.game.markers) = (Cap::Off, Prefer::Balanced, false);
        });
        let ([fps, _, latency], [unpaced_fps, _, queued]) = (means(&setup), means(&unpaced));
        assert!(
            fps >= unpaced_fps * 0.95 && latency < queued - 8.0,
            "{fps} {unpaced_fps} {latency} {queued}"
        );
    }
}

/// As while a game loads. The frames after them are not made to wait for work that is long done.
#[test]
fn e5_frames_that_took_the_gpu_seconds_leave_no_long_wait() {
    let work = |ms| Change::Work(scenarios::normal(ms, 0.2));
    let [setup, ..] = setups::<4>("E5");
    let trace = simulate(&setup.with(|it| {
        (it.cap, it.shim.prefer) = (Cap::Off, Prefer::Latency);
        (it.script, it.seconds) = (vec![(0.0, work(2000.0)), (40.0, work(10.0))], 60.0);
    }));
    let longest = gaps(trace.during(46.0..60.0)).fold(0.0, f64::max);
    assert!(longest < 150.0, "{longest} ms");
}

#[test]
fn a_hitch_in_a_translated_game_brings_no_burst_and_leaves_no_latency() {
    for (label, setup) in scenarios::cases("E2").unwrap() {
        for trace in runs(
            &setup.with(|it| (it.game.hitch, it.game.gpu_share) = ("300:100".parse().ok(), 0.0)),
        ) {
            let [before, around, after] =
                [200..300, 295..315, 315..415].map(|at| Score::of(&trace.frames[at]));
            assert!(
                around.off_cadence_percent <= 100.0 * 3.0 / 19.0,
                "{label}: {around:?}"
            );
            assert_near(after.latency_ms, before.latency_ms, 1.5);
            let start = |frame: usize| trace.frames[frame].started;
            let interval = (start(300) - start(200)) / 100;
            assert!(start(321) - start(301) > interval * 19, "{label}: a burst");
        }
    }
}

#[test]
fn a_translator_whose_frame_latency_changes_is_back_at_the_floor_within_a_second() {
    let [setup, ..] = setups::<8>("E2");
    let changes: [fn(&mut Game); 2] = [|it| it.frame_latency = 1, |it| it.frame_latency = 3];
    let script = [4.0, 10.0].into_iter().zip(changes.map(Change::Habit));
    for trace in runs(&setup.with(|it| it.script = script.collect())) {
        let before = Score::of(trace.during(2.0..3.9));
        for seconds in [5.0..9.9, 11.0..16.0] {
            let after = Score::of(trace.during(seconds));
            assert_near(after.shown_fps, before.shown_fps, 0.3);
            assert_near(after.latency_ms, before.latency_ms, 2.0);
        }
    }
}

#[test]
fn e6_a_translator_that_remakes_its_swapchain_does_not_stall() {
    for (label, setup) in scenarios::cases("E6").unwrap() {
        let interval_ms = setup.cap.interval(None).unwrap().as_ms_f64();
        let alone = simulate(&setup.clone().with(|it| it.cap = Cap::Off));
        let steady = simulate(&setup.clone().with(|it| it.game.remake_every = None));
        let trace = simulate(&setup);
        for remake in (120..600).step_by(40) {
            let longest = |trace: &Trace| gaps(&trace.frames[remake..][..40]).fold(0.0, f64::max);
            let (took, own) = (longest(&trace), longest(&alone));
            assert!(took <= own + interval_ms, "{label}: {took}, alone {own}");
            let latency = |trace: &Trace| Score::of(&trace.frames[remake + 24..][..16]).latency_ms;
            assert!(latency(&trace) <= latency(&steady) + 1.5, "{label}");
        }
    }
}

#[test]
fn e6_the_cap_holds_however_often_it_does() {
    for (label, setup) in scenarios::cases("E6").unwrap() {
        let interval_ms = setup.cap.interval(None).unwrap().as_ms_f64();
        for every in 1..6 {
            let trace = simulate(&setup.clone().with(|it| it.game.remake_every = Some(every)));
            let share = trace.score().start_fps * interval_ms / 1e3;
            let longest = gaps(trace.during(2.0..20.0)).fold(0.0, f64::max) / interval_ms;
            let label = format!("{label}, every {every}: {share}, {longest}");
            assert!((0.75..1.01).contains(&share) && longest < 3.5, "{label}");
        }
    }
}

/// As while a player drags the window's edge, from the game's first frame on.
#[test]
fn e6_dxvk_does_not_stall_however_often_it_does() {
    let cases = scenarios::cases("E6").unwrap().into_iter();
    for (label, setup) in cases.filter(|it| it.1.game.shape == Shape::Dxvk) {
        let interval_ms = setup.cap.interval(None).unwrap().as_ms_f64();
        for every in [3, 4, 6, 9, 13] {
            let setup = setup.clone().with(|it| it.game.remake_every = Some(every));
            let longest = |it: &Setup| gaps(simulate(it).during(2.0..20.0)).fold(0.0, f64::max);
            let (took, own) = (
                longest(&setup),
                longest(&setup.with(|it| it.cap = Cap::Off)),
            );
            assert!(
                took <= own + interval_ms,
                "{label}, every {every}: {took}, alone {own}"
            );
        }
    }
}
