//! A source that is sampled only as often as the fit asks.

use super::*;

/// Gives the samples that it took.
fn follow_stride(display: &mut Display, secs: i64) -> u64 {
    let (end, before) = (display.now + Span::from_secs(secs), display.fit.counts());
    while display.now < end {
        display.run(1, display.fit.stride().into());
    }
    display.fit.counts().samples - before.samples
}

#[test]
fn a_clean_source_is_sampled_under_six_times_a_second_and_any_keeps_its_accuracy() {
    for (hz, noise_ns) in [
        (60.0, 5e3),
        (144.0, 50e3),
        (500.0, 5e3),
        (60.0, 150e3),
        (60.0, 300e3),
    ] {
        for mut display in displays(Kind::Vblanks, hz) {
            display.noise_ns = noise_ns;
            follow_stride(&mut display, 10);
            display.assert_within(20.0, 100);
            let samples = follow_stride(&mut display, 10);
            display.assert_within(20.0, 100);
            assert!(noise_ns > 50e3 || samples < 60, "{samples} at {hz} Hz");
        }
    }
}

#[test]
fn a_display_that_moves_unannounced_is_found_again_within_half_a_second() {
    for mut display in displays(Kind::Vblanks, 60.0) {
        follow_stride(&mut display, 5);
        display.now += Span::from_ms(5);
        let end = display.now + Span::from_ms(500);
        while display.now < end {
            display.run(1, display.fit.stride().into());
        }
        display.assert_exact();
    }
}
