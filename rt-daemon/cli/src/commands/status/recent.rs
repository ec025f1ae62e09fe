//! What one swapchain's frames of the last seconds show. Pure.

use vpace_uapi::cadence::Cadence;
use vpace_uapi::{Fate, FrameTimes, Instant, Span};

pub const WINDOW: Span = Span::from_secs(4);
/// Short enough to follow a new cap, or a window that has just gone.
const LATEST: Span = Span::from_secs(1);
const FEWEST_INTERVALS: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Recent {
    /// Frames started in the window.
    pub frames: usize,
    /// The rate, and the fates, of the last second's frames.
    pub latest_fps: Option<f64>,
    pub shown: usize,
    pub discarded: usize,
    pub off_cadence_percent: Option<f64>,
    /// The window's rate, which a few missed frames do not move.
    pub usual_fps: Option<f64>,
}

impl Recent {
    /// `frames` are oldest first. `period` is the grid's, and `interval` the cap's.
    pub fn of(
        frames: &[FrameTimes],
        now: Instant,
        interval: Option<Span>,
        period: Option<Span>,
    ) -> Self {
        let since = |from: Instant| &frames[frames.partition_point(|it| it.started < from)..];
        let window = since(now - WINDOW);
        let latest = window
            .last()
            .map_or(window, |last| since(last.started - LATEST));
        let count = |is: fn(Fate) -> bool| latest.iter().filter(|it| is(it.fate)).count();
        Self {
            frames: window.len(),
            latest_fps: fps(latest),
            usual_fps: usual_fps(window),
            shown: count(|fate| matches!(fate, Fate::Shown(_))),
            discarded: count(|fate| fate == Fate::Discarded),
            off_cadence_percent: interval.and_then(|cap| off_cadence_percent(window, cap, period)),
        }
    }
}

fn fps(frames: &[FrameTimes]) -> Option<f64> {
    let (first, last) = frames.first().zip(frames.last())?;
    let count = last.number.saturating_sub(first.number);
    (last.started > first.started).then(|| count as f64 * (last.started - first.started).as_hz())
}

/// The median over every stretch that is an eighth of `frames`.
fn usual_fps(frames: &[FrameTimes]) -> Option<f64> {
    let stretches = frames.windows((frames.len() / 8).max(FEWEST_INTERVALS) + 1);
    let mut rates = Vec::from_iter(stretches.filter_map(fps));
    rates.sort_by(f64::total_cmp);
    rates.get(rates.len() / 2).copied()
}

/// The times between shown frames, each with whether it is off cadence. One is only taken across
/// frames whose fates are all known.
pub fn shown_steps(
    frames: &[FrameTimes],
    interval: Span,
    period: Option<Span>,
) -> Vec<(Span, bool)> {
    let mut steps = Vec::new();
    for run in frames.chunk_by(|one, next| next.number.wrapping_sub(one.number) == 1) {
        let mut last = None;
        for frame in run {
            match frame.fate {
                Fate::Discarded => {}
                Fate::Unknown => last = None,
                Fate::Shown(shown) => {
                    let cadence = Cadence::new(interval, period.or(shown.refresh));
                    let step = last.replace(shown.at).map(|last| shown.at - last);
                    steps.extend(step.map(|step| (step, cadence.is_off(step))));
                }
            }
        }
    }
    steps
}

fn off_cadence_percent(frames: &[FrameTimes], interval: Span, period: Option<Span>) -> Option<f64> {
    let steps = shown_steps(frames, interval, period);
    let off = steps.iter().filter(|step| step.1).count();
    (steps.len() >= FEWEST_INTERVALS)
        .then(|| (1e3 * off as f64 / steps.len() as f64).round() / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use vpace_uapi::Shown;

    const PERIOD: Span = Span::from_ms(10);

    fn frame(number: u64, vblank: i64) -> FrameTimes {
        let at = Instant::default() + PERIOD * vblank;
        let shown = Shown {
            at,
            refresh: None,
            sequence: None,
        };
        FrameTimes {
            number,
            started: at,
            fate: Fate::Shown(shown),
            ..FrameTimes::default()
        }
    }

    #[test]
    fn only_the_last_seconds_count_and_a_lost_report_is_no_long_frame() {
        let slow = (0..100).map(|n| frame(n, n as i64 * 5));
        let mut frames =
            Vec::from_iter(slow.chain((100..400).map(|n| frame(n, 300 + n as i64 * 2))));
        frames[300].fate = Fate::Discarded;
        frames[310].fate = Fate::Unknown;
        frames.remove(380);
        let now = frames.last().unwrap().started;
        let recent = Recent::of(&frames, now, Some(PERIOD * 2), Some(PERIOD));
        assert_eq!((recent.latest_fps, recent.shown), (Some(50.0), 50));
        // One of 195 intervals.
        assert_eq!(recent.off_cadence_percent, Some(0.5));
        assert_eq!(
            Recent::of(&frames, now + WINDOW * 2, Some(PERIOD), None),
            Recent::default()
        );
    }

    #[test]
    fn the_usual_rate_is_exact_through_jitter_and_a_missed_frame() {
        let frames = Vec::from_iter((0..390).map(|n| {
            let mut frame = frame(n, n as i64 + i64::from(n > 200));
            frame.started += Span::from_us(n as i64 * n as i64 * 7919 % 1009);
            frame
        }));
        let recent = Recent::of(&frames, frames[389].started, None, Some(PERIOD));
        let usual = recent.usual_fps.unwrap();
        assert!((usual - 100.0).abs() < 0.04, "{usual}");
    }
}
