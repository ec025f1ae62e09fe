//! Missed, doubled and wrong samples.

use super::*;

#[test]
fn every_second_vblank_missed_is_not_half_the_rate() {
    for mut display in displays(Kind::Vblanks, 120.0).map(Display::noisy) {
        display.run_secs(10, 2);
        display.assert_within(20.0, 100);
    }
}

#[test]
fn misses_duplicates_and_outliers_leave_the_grid_alone() {
    for mut display in displays(Kind::Vblanks, 60.0).map(Display::noisy) {
        for vblank in 0..700 {
            display.pass(1);
            let late = Span::from_us(display.rng.random_range(2_000..14_000));
            match display.rng.random_range(0..20) {
                0 => {}
                1 => display.report(late),
                2 => (0..2).for_each(|n| display.report(Span::from_ms(2) * n)),
                _ => display.report(Span::ZERO),
            }
            assert!(vblank < 30 || display.state().is_ok());
        }
        display.assert_within(20.0, 100);
    }
}

#[test]
fn doubled_events_are_one_vblank() {
    for mut display in displays(Kind::Vblanks, 60.0) {
        for _ in 0..20 {
            display.run(1, 1);
            display.report(Span::from_us(400));
        }
        display.assert_exact();
    }
}

#[test]
fn a_bad_start_is_left_out() {
    for mut display in displays(Kind::Vblanks, 60.0) {
        display.run(3, 1);
        display.now += Span::from_ms(4);
        display.run(10, 1);
        display.assert_exact();
    }
}

#[test]
fn no_values_panic_or_make_a_grid() {
    let edges = [0, 1, 16_666_667, 1 << 40, 1 << 63, u64::MAX - 1, u64::MAX];
    for kind in [Kind::Vblanks, Kind::X11, Kind::Feedback] {
        for Display { mut rng, .. } in displays(kind, 60.0) {
            let mut pick = || edges[rng.random_range(0..edges.len())];
            let (mut fit, nominal) = (Fit::new(kind), Span::from_ns(pick() as i64));
            let base = Instant::from_ns(pick());
            for _ in 0..200 {
                let at = base + Span::from_ns((pick() % 1_000_000_007) as i64);
                fit.push(Sample {
                    at: if pick() == 0 {
                        Instant::from_ns(pick())
                    } else {
                        at
                    },
                    sequence: Some(pick()),
                    nominal: Some(nominal),
                });
                assert!(fit.state(at).is_err());
            }
        }
    }
}
