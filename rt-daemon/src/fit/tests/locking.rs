//! How soon and how closely the fit finds a grid.

use super::*;

#[test]
fn takes_at_most_8_samples() {
    for hz in [24.0, 60.0, 120.0, 240.0, 500.0, 1000.0] {
        for mut display in displays(Kind::Vblanks, hz) {
            display.run(8, 1);
            display.assert_exact();
        }
    }
    for hz in [30.0, 60.0, 90.0] {
        for mut display in displays(Kind::Vblanks, hz).map(Display::noisy) {
            display.run(8, 1);
            display.assert_within(20_000.0, 700);
        }
    }
}

#[test]
fn tightens_to_20_ppm_and_100_us_in_10_s() {
    for hz in [60.0, 144.0, 500.0] {
        for mut display in displays(Kind::Vblanks, hz).map(Display::noisy) {
            // At 500 Hz this much noise is a sixth of the period, which takes a counter.
            display.counted |= hz > 240.0;
            display.run_secs(10, 1);
            display.assert_within(20.0, 100);
            assert_eq!(display.fit.counts().locks, 1);
        }
    }
}

#[test]
fn is_settled_from_64_samples() {
    for mut display in displays(Kind::Vblanks, 60.0) {
        display.run(63, 1);
        assert!(!display.state().unwrap().settled);
        display.run(1, 1);
        assert!(display.state().unwrap().settled);
    }
}

#[test]
fn forgets_what_is_older_than_its_history() {
    for (kind, secs) in [(Kind::Vblanks, 10), (Kind::Feedback, 30)] {
        for mut display in displays(kind, 60.0) {
            display.run_secs(40, 1);
            display.now += Span::from_us(200);
            display.run_secs(secs - 1, 1);
            let grid = display.state().unwrap().grid;
            assert!((grid.anchor() - display.now).abs() > Span::from_us(10));
            display.run_secs(secs / 5 + 1, 1);
            display.assert_exact();
        }
    }
}

#[test]
fn a_steady_counter_gives_an_x_servers_nominal_period() {
    for hz in [20.3, 60.0, 72.0, 240.0] {
        for mut display in displays(Kind::X11, hz).map(Display::noisy) {
            (display.nominal, display.counted) = (None, true);
            display.run(8, 1);
            assert!(display.state().is_ok());
            display.run_secs(20, 1);
            display.assert_within(30.0, 150);
            let nominal = display.fit.nominal_period().unwrap();
            assert!((nominal - display.period).abs() < Span::from_us(2));
        }
    }
}
