//! Aiming's scenarios, for every shape of game, and what it does with bad feedback.

use super::*;
use vpace_rt_tests::guest::Work;
use vpace_rt_tests::latch_point::LatchModel;
use vpace_rt_tests::sim::scenarios::{game_like_costs, normal, replayed};
use vpace_rt_tests::sim::{Change, Feedback};
use vpace_uapi::{PresentMode, Span};

fn off_cadence(score: Score) -> f64 {
    score.off_cadence_percent
}

/// Each case of a sweep, shortened: its 20 seeds together make 5 minutes.
fn sweep(id: &str) -> impl Iterator<Item = (String, Setup)> {
    let cases = scenarios::cases(id).unwrap().into_iter();
    cases.map(|(label, setup)| (label, setup.with(|it| it.seconds = it.warm_up + 15.0)))
}

fn assert_even_for_every_shape(cases: impl Iterator<Item = (String, Setup)>) {
    let mut worst = (0.0, String::new());
    for (label, setup) in cases {
        for setup in shaped(&setup) {
            let off = mean(&setup, off_cadence);
            if off >= worst.0 {
                worst = (off, format!("{label}, {:?}", setup.game.shape));
            }
        }
    }
    println!("worst off cadence: {worst:.2?}");
    assert!(worst.0 <= 0.5, "{worst:?}");
}

fn assert_quick(cases: impl Iterator<Item = (String, Setup)>) {
    let mut worst = (f64::MIN, String::new());
    for (label, setup) in cases {
        // The slowest beat takes 33 s.
        let long = setup.clone().with(|it| it.seconds = it.warm_up + 34.0);
        let peer = long.sleeping_after_present().unwrap();
        let added = mean(&setup, |it| it.latency_ms) - mean(&peer, |it| it.latency_ms);
        if added > worst.0 {
            worst = (added, label);
        }
    }
    println!("most ms above sleep-after-present: {worst:.2?}");
    assert!(worst.0 <= 3.0, "{worst:?}");
}

/// The other reading of "6 %": of the interval, whatever the mean.
fn widened((label, mut setup): (String, Setup)) -> (String, Setup) {
    if let Work::Normal { deviation, .. } = &mut setup.game.work {
        *deviation = setup.cap.interval(None).unwrap().as_ms_f64() * 0.06;
    }
    (label, setup)
}

#[test]
fn a1_every_mean_is_on_cadence() {
    assert_even_for_every_shape(sweep("A1"));
}

#[test]
fn a1_every_mean_is_on_cadence_with_a_wider_spread() {
    assert_even_for_every_shape(sweep("A1").map(widened));
}

#[test]
fn a1_costs_little_latency() {
    assert_quick(sweep("A1").chain(sweep("A1").map(widened)));
}

#[test]
fn a1_judders_unaimed() {
    let off = |(_, setup)| simulate(&unaimed(&setup)).score().off_cadence_percent;
    assert!(sweep("A1").map(off).any(|percent| percent > 30.0));
}

#[test]
fn a2_a_self_paced_game_needs_no_help_from_the_compositor() {
    let [setup] = setups("A2");
    for setup in shaped(&setup) {
        for score in runs(&setup).map(|trace| trace.score()) {
            // A translator hides its game's own sleep, so now and then the gate adds to it.
            let is_translated = matches!(setup.game.shape, Shape::Dxvk | Shape::Vkd3d);
            let least = if is_translated { 59.1 } else { 59.2 };
            let kept = score.shown_fps >= least && score.discarded * 1_000 <= score.frames;
            assert!(kept, "{:?}: {score:?}", setup.game.shape);
        }
    }
}

#[test]
fn a3_an_uneven_cap_shows_every_frame() {
    let [aimed, no_lead] = setups("A3");
    for setup in shaped(&aimed) {
        for score in runs(&setup).map(|trace| trace.score()) {
            assert_eq!(score.discarded, 0, "{:?}", setup.game.shape);
            assert_near(score.shown_fps, 45.0, 0.03);
        }
    }
    assert_near(mean(&no_lead, |score| score.shown_fps), 41.0, 0.5);
}

#[test]
fn a4_other_latches_are_learnt_within_5_s() {
    assert_even_for_every_shape(sweep("A4"));
}

#[test]
fn a4_costs_little_latency() {
    assert_quick(sweep("A4"));
}

#[test]
fn a5_aiming_costs_no_frame_rate() {
    let [slow, _, late, _, busy, _] = setups("A5");
    let just_too_slow =
        (Setup::new(60.0, 60.0, normal(17.5, 0.5))).with(|it| it.shim.pinned = true);
    let gpu_bound = Setup::new(60.0, 120.0, normal(40.0, 3.0));
    for setup in [slow, late, busy, just_too_slow, gpu_bound]
        .iter()
        .flat_map(shaped)
    {
        let [with, without] = [&setup, &unaimed(&setup)].map(|it| mean(it, |it| it.shown_fps));
        assert!(with >= without * 0.999, "{with} < {without}: {setup:?}");
    }
}

#[test]
fn a6_a_real_games_costs_stay_on_cadence() {
    for shape in Shape::value_variants() {
        let off = (1..=SEEDS).map(|seed| {
            let setup = replayed(game_like_costs(seed))
                .with(|it| (it.seed, it.game.shape) = (seed, *shape));
            let score = simulate(&setup).score();
            assert!(
                score.frames > 1_000 && score.off_cadence_percent <= 1.2,
                "{score:?}"
            );
            score.off_cadence_percent
        });
        let mean = off.sum::<f64>() / SEEDS as f64;
        assert!(mean <= 0.7, "{shape:?}: {mean} %");
    }
}

fn steady() -> Setup {
    Setup::new(60.0, 120.127, normal(8.0, 0.5)).with(|it| it.seconds = 12.0)
}

#[test]
fn bad_feedback_falls_back_within_a_second_and_the_cap_holds() {
    let late = Feedback::Delayed(Span::from_ms(400));
    for bad in [
        Feedback::Silent,
        late,
        Feedback::Swapped,
        Feedback::Nonsense,
    ] {
        let script = [(4.0, bad), (8.0, Feedback::Honest)];
        let script = script.map(|(at, feedback)| (at, Change::Feedback(feedback)));
        for trace in runs(&steady().with(|it| it.script = script.into())) {
            assert!(trace.during(1.0..4.0).iter().all(|frame| frame.aimed));
            let plain = |frame: &Frame| !frame.aimed && frame.held == Span::ZERO;
            assert!(trace.during(5.0..7.95).iter().all(plain), "{bad:?}");
            assert!(gaps(&trace.frames).all(|gap| gap > 15.0));
            assert_near(trace.score().start_fps, 60.0, 0.15);
            if bad != Feedback::Swapped {
                assert!(trace.during(9.0..12.0).iter().all(|it| it.aimed), "{bad:?}");
            }
        }
    }
}

#[test]
fn with_no_feedback_at_all_the_default_bands_serve() {
    let latches = [LatchModel::Moving, LatchModel::Before(Span::from_ms(7))];
    for latch in latches {
        let setup = (steady())
            .with(|it| (it.compositor.feedback, it.compositor.latch) = (Feedback::Absent, latch));
        assert!(mean(&setup, off_cadence) <= 0.5);
        assert_eq!(simulate(&setup).counters.unwrap().feedback, None);
    }
}

#[test]
fn feedback_that_is_offered_and_never_comes_counts_as_none() {
    let trace = simulate(&steady().with(|it| it.compositor.feedback = Feedback::Silent));
    assert!(trace.during(2.0..12.0).iter().all(|frame| frame.aimed));
}

#[test]
fn a_compositor_that_latches_at_the_last_moment_is_learnt_too() {
    let latch = LatchModel::Before(Span::from_us(500));
    let setup = Setup::new(48.0, 143.9, normal(14.0, 1.3)).with(|it| it.compositor.latch = latch);
    assert!(mean(&setup, off_cadence) <= 0.1);
}

#[test]
fn stalls_cost_their_own_frames_and_little_latency() {
    let calm = steady().with(|it| it.seconds = 32.0);
    let noisy = calm.clone().with(|it| it.stalls = 0.01);
    let added = mean(&noisy, |it| it.latency_ms) - mean(&calm, |it| it.latency_ms);
    assert!(added < 1.0, "{added} ms");
    // A stalled frame or paint that misses makes two uneven intervals.
    assert!(mean(&noisy, off_cadence) < 3.0);
}

#[test]
fn presents_are_held_in_every_mode_and_never_beyond_an_interval() {
    let wild = Work::Uniform {
        low: 0.0,
        high: 30.0,
    };
    for (mode, cap) in PresentMode::ALL
        .iter()
        .flat_map(|&mode| [(mode, 45.0), (mode, 30.0)])
    {
        let setup = Setup::new(cap, 60.0, wild.clone()).with(|it| it.game.mode = mode);
        let longest = simulate(&setup)
            .frames
            .iter()
            .map(|it| it.held)
            .max()
            .unwrap();
        assert!(longest > Span::ZERO, "{mode}");
        assert!(longest <= Span::from_hz(cap) + setup.shim.wakes_late);
    }
}

#[test]
fn a_queue_of_held_presents_is_shed() {
    let setup = Setup::new(60.0, 60.0, normal(6.0, 0.0))
        .with(|it| (it.shim.pinned, it.game.hitch) = (true, "180:8".parse().ok()));
    for trace in runs(&setup) {
        let latency = |frames| Score::of(frames).latency_ms;
        let usual = latency(&trace.frames[100..180]);
        assert!(latency(&trace.frames[181..195]) > usual + 10.0);
        assert_near(latency(&trace.frames[220..]), usual, 0.1);
    }
}
