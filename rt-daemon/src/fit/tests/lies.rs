//! Sources whose claims are false give a true grid or none.

use super::*;

/// Steps by `gap` 500 times, with no grid at any of them, and gives the last reason.
#[track_caller]
fn never_locks(mut display: Display, gap: impl Fn(&mut SmallRng, u32) -> Span) -> NoGrid {
    for step in 0..500 {
        display.period = gap(&mut display.rng, step);
        display.run(1, 1);
        assert!(display.state().is_err(), "locked at sample {step}");
    }
    display.state().unwrap_err()
}

fn some(kind: Kind, hz: f64) -> impl Iterator<Item = Display> {
    displays(kind, hz).take(10)
}

#[test]
fn a_rate_over_2_percent_off_its_claim_is_no_grid() {
    for real_us in [8_333, 16_300, 17_050, 20_000, 25_000] {
        for display in some(Kind::Feedback, 60.0) {
            let reason = never_locks(display, |_, _| Span::from_us(real_us));
            let (measured, nominal) = (Span::from_us(real_us), Span::from_hz(60.0));
            assert_eq!(reason, NoGrid::OffNominal { measured, nominal });
        }
    }
}

#[test]
fn a_timer_that_restarts_with_each_commit_is_no_grid() {
    // Headless weston, under a game at 30 fps.
    for mut display in some(Kind::Feedback, 60.0).map(Display::noisy) {
        display.counted = false;
        let gap = |_: &mut SmallRng, step| Span::from_us([25_700, 40_967][step as usize % 2]);
        assert_eq!(never_locks(display, gap), NoGrid::Unsteady);
    }
}

#[test]
fn variable_refresh_is_no_grid() {
    for hz in [60.0, 144.0, 240.0] {
        for display in some(Kind::Feedback, hz) {
            let shortest = display.period;
            let gap = |rng: &mut SmallRng, _| shortest.scaled(rng.random_range(1.0..3.0));
            assert_eq!(never_locks(display, gap), NoGrid::Unsteady);
        }
    }
}

#[test]
fn a_grid_that_turns_false_is_given_up() {
    for mut display in displays(Kind::Feedback, 60.0) {
        display.run(100, 1);
        display.period = display.period.scaled(1.5);
        display.run(32, 1);
        assert!(display.state().is_err());
    }
}

#[test]
fn only_an_x_server_may_name_no_rate() {
    for mut display in some(Kind::Feedback, 60.0) {
        display.nominal = None;
        let reason = never_locks(display, |_, _| Span::from_hz(60.0));
        assert_eq!(reason, NoGrid::NoNominal);
    }
}

#[test]
fn a_counter_that_answers_at_once_or_under_20_hz_is_no_grid() {
    for gap_us in [60, 60_000] {
        for mut display in some(Kind::X11, 60.0) {
            display.nominal = None;
            let reason = never_locks(display, |_, _| Span::from_us(gap_us));
            assert_eq!(reason, NoGrid::NoSteadyCounter);
        }
    }
}

#[test]
fn a_counter_that_stands_still_is_ignored() {
    for mut display in some(Kind::Feedback, 60.0) {
        display.counted = true;
        for _ in 0..8 {
            display.now += display.period * 2;
            display.report(Span::ZERO);
        }
        display.assert_exact();
    }
}

#[test]
fn times_on_another_clock_are_no_grid() {
    for mut display in some(Kind::Feedback, 60.0) {
        display.run(20, 1);
        let offset = Span::from_secs(5);
        assert_eq!(display.fit.state(display.now - offset), Err(NoGrid::Future));
        assert_eq!(display.fit.state(display.now + offset), Err(NoGrid::Silent));
    }
}
