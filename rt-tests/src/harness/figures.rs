//! Figures that a noisy machine cannot easily spoil.

use crate::guest::Frame;

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    assert!(!values.is_empty(), "the median of nothing");
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// When the game got each image, which is what a limiter decides for every shape of game.
pub fn grants_ms(frames: &[Frame]) -> Vec<f64> {
    Vec::from_iter(frames.iter().map(|frame| frame.acquired_ns as f64 / 1e6))
}

/// The median rate over each run of 6 gaps. That is a whole number of turns of the usual uneven
/// cadences, such as 45 on 60, and a stall of the machine spoils only a few runs.
pub fn typical_rate(times_ms: &[f64]) -> f64 {
    6e3 / median(times_ms.windows(7).map(|run| run[6] - run[0]))
}

/// Asserts that the game was held to `fps`: typically within 3 %, and over the whole stretch never
/// ahead of it by more than the two frames that late starts and aiming can shift.
#[track_caller]
pub fn assert_rate(frames: &[Frame], fps: f64) {
    let times = grants_ms(frames);
    let gaps = Vec::from_iter(times.windows(2).map(|pair| pair[1] - pair[0]));
    let typical = typical_rate(&times);
    assert!(
        (typical / fps - 1.0).abs() < 0.03,
        "{typical:.2} fps, not {fps}; gaps in ms: {gaps:.1?}"
    );
    let allowed = gaps.iter().sum::<f64>() / 1e3 * fps * 1.005 + 2.0;
    assert!(
        gaps.len() as f64 <= allowed,
        "ahead of {fps} fps; gaps in ms: {gaps:.1?}"
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(gaps_ms: impl Iterator<Item = u64>) -> Vec<Frame> {
        let mut frame = Frame::default();
        Vec::from_iter(gaps_ms.map(|gap| {
            frame.acquired_ns += gap * 1_000_000;
            frame
        }))
    }

    #[test]
    fn a_stall_does_not_spoil_the_rate() {
        assert_rate(
            &frames((0..40).map(|n| if n == 20 { 300 } else { 20 })),
            50.0,
        );
    }

    #[test]
    #[should_panic(expected = "ahead of 50 fps")]
    fn a_burst_does() {
        assert_rate(&frames((0..40).map(|n| if n < 6 { 1 } else { 20 })), 50.0);
    }
}
