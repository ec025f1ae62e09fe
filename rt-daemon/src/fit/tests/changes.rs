//! Displays that change mode, jump, fall silent or blank.

use super::*;

#[test]
fn a_new_mode_relocks_within_20_samples() {
    for (seed, mut display) in displays(Kind::X11, 120.0).map(Display::noisy).enumerate() {
        if seed % 4 == 0 {
            display.nominal = None;
        }
        for hz in [60.0, 50.0, 60.0, 120.0] {
            display.run_secs(3, 1);
            display.switch_mode(hz);
            display.run(20, 1);
            display.assert_within(6_000.0, 600);
        }
    }
}

#[test]
fn a_jump_in_phase_or_counter_is_followed_without_a_gap() {
    for mut display in displays(Kind::Vblanks, 60.0) {
        display.run(100, 1);
        for (jump_us, sequence) in [(500, display.sequence), (8_000, 0), (0, 1 << 50)] {
            display.now += Span::from_us(jump_us);
            display.sequence = sequence;
            for _ in 0..20 {
                display.run(1, 1);
                assert!(display.state().is_ok());
            }
            display.assert_exact();
        }
    }
}

#[test]
fn a_silent_source_expires_after_1_s_and_comes_back() {
    for mut display in displays(Kind::Vblanks, 60.0) {
        display.run(100, 1);
        let expires = display.now + Span::from_secs(1);
        assert_eq!(display.state().unwrap().expires, expires);
        assert_eq!(display.fit.state(expires), Err(NoGrid::Silent));
        for secs in [2, 5, 600] {
            display.now += Span::from_secs(secs);
            display.run(8, 1);
            display.assert_within(100.0, 300);
        }
    }
}

#[test]
fn a_blanked_screen_has_no_grid_but_keeps_its_nominal_period() {
    for mut display in displays(Kind::X11, 60.0) {
        display.counted = true;
        display.run(100, 1);
        let lit = std::mem::replace(&mut display.period, Span::from_secs(1));
        for _ in 0..20 {
            display.run(1, 1);
            assert_eq!(display.state(), Err(NoGrid::Blanked));
        }
        assert_eq!(display.fit.nominal_period(), display.nominal);
        display.period = lit;
        display.run(8, 1);
        display.assert_exact();
    }
}
