//! Samples that come only with a game's frames.

use super::*;

#[test]
fn a_game_on_every_nth_vblank_gives_the_displays_period() {
    for (hz, every) in [
        (60.0, 2),
        (60.0, 3),
        (120.0, 4),
        (144.0, 6),
        (60.0, 12),
        (500.0, 17),
    ] {
        for mut display in displays(Kind::Feedback, hz) {
            display.noise_ns = 20e3;
            display.run(8, every);
            display.assert_within(500.0, 100);
            display.run_secs(10, every);
            display.assert_within(5.0, 30);
        }
    }
}

#[test]
fn a_game_on_its_own_clock_gives_the_displays_period() {
    for (hz, fps) in [
        (60.0, 30.0),
        (60.0, 23.7),
        (60.0, 9.0),
        (144.0, 30.0),
        (240.0, 17.0),
    ] {
        for mut display in displays(Kind::Feedback, hz) {
            display.noise_ns = 100e3;
            let mut started = display.now;
            for frame in 1..=10 * fps as u32 {
                started += Span::from_hz(fps);
                let ready = started + Span::from_us(display.rng.random_range(0..6_000));
                display.run(1, (ready - display.now).ratio(display.period).ceil() as i64);
                assert!(frame < 8 || display.state().is_ok(), "{fps} on {hz}");
            }
            display.assert_within(50.0, 100);
        }
    }
}

#[test]
fn a_slow_game_keeps_the_grid_for_three_of_its_frames() {
    for mut display in displays(Kind::Feedback, 60.0) {
        display.run(30, 2);
        display.run(1, 300);
        let patience = |display: &Display| display.state().unwrap().expires - display.now;
        assert_eq!(patience(&display), Span::from_secs(1));
        display.run(100, 60);
        assert_eq!(patience(&display), display.period * 180);
        display.assert_exact();
    }
}

#[test]
fn frames_too_far_apart_to_count_need_a_counter() {
    for mut display in displays(Kind::Feedback, 60.0) {
        display.run(20, 60);
        match display.counted {
            true => display.assert_exact(),
            false => assert_eq!(display.state(), Err(NoGrid::TooSparse)),
        }
    }
}

#[test]
fn two_games_may_report_out_of_order() {
    for mut display in displays(Kind::Feedback, 120.0) {
        for _ in 0..30 {
            display.run(3, 2);
            display.pass(-5);
            display.report(Span::ZERO);
            display.run(2, 2);
            display.pass(1);
        }
        display.assert_exact();
    }
}

#[test]
fn a_sequence_that_counts_frames_gives_a_grid_within_2_s_that_outlasts_hitches() {
    for every in [1, 2, 3] {
        for mut display in displays(Kind::Feedback, 60.0) {
            (display.counted, display.noise_ns) = (true, 50e3);
            for frame in 1..=300 {
                let vblanks = every + i64::from(frame % 25 == 0);
                display.now += display.period * vblanks;
                display.sequence = display.sequence.wrapping_add(1);
                display.report(Span::ZERO);
                assert!(frame < 20 || display.state().is_ok(), "frame {frame}");
            }
            display.assert_within(20.0, 100);
            assert_eq!(display.fit.counts().locks, 1);
        }
    }
}
