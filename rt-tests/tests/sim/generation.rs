//! Frame generators: the cap counts the game's own frames, wherever the others are added.

use super::*;
use std::ops::Range;
use vpace_rt_tests::guest::{Uneven, Work};
use vpace_rt_tests::sim::{Change, Generator};
use vpace_uapi::PresentMode::{Fifo, Mailbox};
use vpace_uapi::{Cap, Generation, Span};

/// Every shape in both modes, but for a game that waits for each image before it draws the next.
fn games(id: &str) -> impl Iterator<Item = (String, Setup)> {
    let cases = scenarios::cases(id).unwrap().into_iter();
    cases.flat_map(|(label, setup)| {
        let shapes = shaped(&setup).filter(|it| it.game.shape != Shape::PresentWait);
        let games = shapes.flat_map(|it| {
            [Mailbox, Fifo].map(|mode| {
                let label = format!("{label}, {:?}, {mode}", it.game.shape);
                (label, it.clone().with(|it| it.game.mode = mode))
            })
        });
        Vec::from_iter(games)
    })
}

fn with_no_flag(setup: Setup) -> Setup {
    setup.with(|it| (it.script, it.cap) = (Vec::new(), "30".parse().unwrap()))
}

/// Their mean rate is within 1 %, and no gap is off by as much as a vblank.
#[track_caller]
fn assert_draws_at(label: &str, setup: &Setup, seconds: Range<f64>, fps: f64) {
    let frames = simulate(setup).frames.into_iter();
    let own = frames.step_by(setup.game.presents_a_frame());
    let own = Vec::from_iter(own.filter(|it| seconds.contains(&it.seconds())));
    let rate = Score::of(&own).start_fps;
    let off = gaps(&own).map(|gap| (gap - 1e3 / fps).abs());
    let off_ms = off.fold(0.0, f64::max);
    let even = off_ms <= setup.period().as_ms_f64() * 0.85;
    assert!(
        (rate / fps - 1.0).abs() <= 0.01 && even,
        "{label}: {rate} fps, {off_ms} ms off"
    );
}

#[test]
fn g16_a_generator_above_takes_no_slots() {
    for (label, setup) in games("G16") {
        assert_draws_at(&label, &setup, 3.0..10.0, 30.0);
        let mode = setup.game.mode;
        assert_census(simulate(&setup).during(3.0..10.0), |it| it.declared == mode);
    }
}

#[test]
fn g16_a_games_sleeps_show_one_with_no_flag() {
    let inside = |it: &Setup| it.game.generator.unwrap().0 == Generator::Inside;
    for (label, setup) in games("G16").filter(|it| inside(&it.1)) {
        let setup = with_no_flag(setup).with(|it| it.game.markers = true);
        assert_draws_at(&label, &setup, 3.0..10.0, 30.0);
    }
}

#[test]
fn g16_the_cap_binds_again_when_the_game_turns_it_off() {
    // With no sign but its pauses, a game that runs ahead looks the same either way.
    let tells = |it: &Setup| match it.game.generator.unwrap().0 {
        Generator::Marked => true,
        Generator::Inside => it.game.shape == Shape::Serial,
        _ => false,
    };
    for (label, mut setup) in games("G16").filter(|it| tells(&it.1)) {
        let off = Change::Habit(|it| it.generator = it.generator.map(|(kind, _)| (kind, 1)));
        setup.script.push((4.0, off));
        let fps = Score::of(simulate(&setup).during(6.0..10.0)).start_fps;
        assert!((fps - 30.0).abs() <= 0.3, "{label}: {fps}");
    }
}

#[test]
fn g17_a_generator_below_that_forces_fifo_costs_no_frames() {
    for (label, setup) in games("G17") {
        assert_draws_at(&label, &setup, 1.0..10.0, 30.0);
        assert_draws_at(&label, &with_no_flag(setup.clone()), 2.0..10.0, 30.0);
        // Above what FIFO lets through, it is as fast as alone.
        let fast = with_no_flag(setup).with(|it| it.cap = Cap::RefreshOver(1));
        let multiplier = fast.game.generator.unwrap().1 as f64;
        assert_draws_at(&label, &fast, 2.0..10.0, fast.refresh_hz / multiplier);
    }
}

#[test]
fn uneven_work_is_never_taken_for_a_generator() {
    let flag = Change::Generation(Generation::from_code(2).unwrap());
    for &kind in Uneven::value_variants() {
        let setup = Setup::new(30.0, 60.0, Work::uneven(kind, Span::from_hz(30.0)))
            .with(|it| (it.script, it.seconds) = (vec![(0.0, flag.clone())], 30.0));
        for setup in shaped(&setup) {
            let fps = simulate(&setup).score().start_fps;
            assert!(fps < 30.3, "{kind:?}, {:?}: {fps}", setup.game.shape);
        }
    }
}

#[test]
fn a_game_that_is_known_by_its_sleeps_is_capped_again_when_it_turns_its_generator_off() {
    let inside = |it: &Setup| it.game.generator.unwrap().0 == Generator::Inside;
    for (label, setup) in games("G16").filter(|it| inside(&it.1)) {
        let off = Change::Habit(|it| it.generator = it.generator.map(|(kind, _)| (kind, 1)));
        let setup =
            with_no_flag(setup).with(|it| (it.game.markers, it.script) = (true, vec![(4.0, off)]));
        let fps = Score::of(simulate(&setup).during(6.0..10.0)).start_fps;
        assert!((fps - 30.0).abs() <= 0.3, "{label}: {fps}");
    }
}
