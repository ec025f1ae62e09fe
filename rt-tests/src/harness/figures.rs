//! Figures that a noisy machine cannot easily spoil.

use crate::guest::Frame;

pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    assert!(!values.is_empty(), "there is nothing to measure");
    values.sort_by(f64::total_cmp);
    values[(values.len() as f64 * share) as usize]
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// When the game got each image.
pub fn grants_ms(frames: &[Frame]) -> Vec<f64> {
    Vec::from_iter(frames.iter().map(|frame| frame.acquired_ns as f64 / 1e6))
}

/// When the call that held the game returned. Its other calls bunch up after a stall, since a frame
/// that has passed the gate is not held again.
pub(super) fn releases_ms(frames: &[Frame], fps: f64) -> Vec<f64> {
    let calls: [fn(&Frame) -> u64; 3] = [
        |it| it.acquired_ns,
        |it| it.presented_ns,
        |it| it.waited_ns.unwrap_or(it.presented_ns),
    ];
    let returns = calls.map(|call| Vec::from_iter(frames.iter().map(|it| call(it) as f64 / 1e6)));
    let hurry = |times: &[f64]| -> f64 {
        let early = gaps(times).into_iter().map(|gap| 1e3 / fps - gap);
        early.map(|ms| ms.max(0.0).powi(2)).sum()
    };
    let least_hurried = (returns.into_iter()).min_by(|a, b| hurry(a).total_cmp(&hurry(b)));
    least_hurried.unwrap_or_default()
}

/// The rate over each run of 6 gaps. That is a whole number of turns of the usual uneven cadences,
/// such as 45 on 60, and a stall of the machine spoils only a few runs.
fn rates(times_ms: &[f64]) -> impl Iterator<Item = f64> {
    times_ms.windows(7).map(|run| 6e3 / (run[6] - run[0]))
}

pub fn typical_rate(times_ms: &[f64]) -> f64 {
    median(rates(times_ms))
}

/// Whether the typical rate is within 2 % of `fps`, and the whole run lost at most the two frames
/// that a late start and aiming can shift.
pub(super) fn keeps_to(times_ms: &[f64], fps: f64) -> bool {
    let due = (times_ms[times_ms.len() - 1] - times_ms[0]) / 1e3 * fps;
    let lost = due - (times_ms.len() - 1) as f64;
    (typical_rate(times_ms) / fps - 1.0).abs() < 0.02 && lost <= 2.0
}

/// Asserts that the game was held to `fps`; see [`assert_rate_of`].
#[track_caller]
pub fn assert_rate(frames: &[Frame], fps: f64) {
    assert_rate_of(&releases_ms(frames, fps), fps);
}

/// A busy machine only ever costs frames, so the two bounds differ. The run's typical rate must
/// come within 7 % of `fps`, which a game that fell to a divisor of it does not. No part may be
/// ahead of `fps` by more than three frames: one for a late start, and two for a budget that grows.
#[track_caller]
pub fn assert_rate_of(times_ms: &[f64], fps: f64) {
    assert_never_ahead(times_ms, fps);
    let reached = typical_rate(times_ms);
    assert!(
        reached > fps * 0.93,
        "only {reached:.2} of {fps} fps; gaps in ms: {:.1?}",
        gaps(times_ms)
    );
}

#[track_caller]
pub(super) fn assert_never_ahead(times_ms: &[f64], fps: f64) {
    let (gaps, mut frames_ahead) = (gaps(times_ms), 0f64);
    for gap in &gaps {
        // A cap within 1 % of a divisor of the refresh rate takes that rate.
        frames_ahead = (frames_ahead + 1.0 - gap / 1e3 * fps * 1.01).max(0.0);
        assert!(
            frames_ahead <= 3.0,
            "ahead of {fps} fps; gaps in ms: {gaps:.1?}"
        );
    }
}

pub fn gaps(times: &[f64]) -> Vec<f64> {
    Vec::from_iter(times.windows(2).map(|pair| pair[1] - pair[0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(gaps_ms: impl Iterator<Item = u64>) -> Vec<Frame> {
        let mut frame = Frame::default();
        Vec::from_iter(gaps_ms.map(|gap| {
            frame.acquired_ns += gap * 1_000_000;
            frame.presented_ns = frame.acquired_ns;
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

    #[test]
    #[should_panic(expected = "only 25.00 of 50 fps")]
    fn so_does_a_run_that_is_good_only_in_part() {
        assert_rate(&frames((0..40).map(|n| if n < 14 { 20 } else { 40 })), 50.0);
    }

    #[test]
    fn a_run_that_loses_frames_does_not_keep_to_its_rate() {
        let with_gap = |ms| grants_ms(&frames((0..30).map(|n| if n == 9 { ms } else { 20 })));
        assert!(keeps_to(&with_gap(50), 50.0));
        assert!(!keeps_to(&with_gap(70), 50.0));
    }

    #[test]
    #[should_panic(expected = "only 45.45 of 50 fps")]
    fn so_does_a_steady_shortfall() {
        assert_rate(&frames((0..40).map(|_| 22)), 50.0);
    }
}
