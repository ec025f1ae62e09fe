//! What a player would have seen: the photodiode's record, matched with when the game read input.

use crate::harness::quantile;
use crate::panel::{Flash, score::off_cadence};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;
use vpace_uapi::{Instant, Span, cadence::animation_error};

/// One frame of a game, and its first showing if it had one.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub number: u32,
    pub input: Instant,
    pub flash: Option<Flash>,
}

/// `printed` is the game's standard output.
pub(super) fn frames(printed: &str, flashes: &[Flash]) -> Vec<Frame> {
    let first = BTreeMap::from_iter(flashes.iter().rev().map(|flash| (flash.frame, *flash)));
    let frame = |line: &str| {
        let (number, input) = line
            .strip_suffix('\n')?
            .trim_end()
            .strip_prefix("input ")?
            .split_once(' ')?;
        let number = number.parse().ok()?;
        Some(Frame {
            number,
            input: Instant::from_ns(input.parse().ok()?),
            flash: first.get(&number).copied(),
        })
    };
    printed.split_inclusive('\n').filter_map(frame).collect()
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// Frames that the game made, shown or not.
    pub game_fps: f64,
    pub shown_fps: f64,
    /// Of the gaps between shown frames; 0 without a cap.
    pub off_cadence_percent: f64,
    pub animation_error_ms: f64,
    /// From input to vblank: the mean, and the 99th percentile.
    pub latency_ms: f64,
    pub latency_p99_ms: f64,
    /// The median from input to the commit.
    pub commit_ms: f64,
}

impl Score {
    /// Of equal turns.
    pub(super) fn mean(parts: &[Self]) -> Self {
        let mean =
            |figure: fn(&Self) -> f64| parts.iter().map(figure).sum::<f64>() / parts.len() as f64;
        Self {
            game_fps: mean(|it| it.game_fps),
            shown_fps: mean(|it| it.shown_fps),
            off_cadence_percent: mean(|it| it.off_cadence_percent),
            animation_error_ms: mean(|it| it.animation_error_ms),
            latency_ms: mean(|it| it.latency_ms),
            latency_p99_ms: mean(|it| it.latency_p99_ms),
            commit_ms: mean(|it| it.commit_ms),
        }
    }

    /// Of the frames whose input was read in `window`. The first shown frame after it ends the last
    /// interval, so a stall cannot hide at the end.
    pub(crate) fn of(
        frames: &[Frame],
        window: Range<Instant>,
        cap: Option<Span>,
        period: Span,
    ) -> Result<Self> {
        let shown_by = |time| move |frame: &Frame| frame.flash.is_some() && frame.input <= time;
        let first = frames.iter().rposition(shown_by(window.start));
        let last =
            (frames.iter()).position(|frame| frame.flash.is_some() && frame.input >= window.end);
        let (Some(first), Some(last)) = (first, last) else {
            anyhow::bail!("the game stopped showing frames");
        };
        let frames = &frames[first..=last];
        let shown = Vec::from_iter(
            frames
                .iter()
                .filter_map(|frame| Some((frame.input, frame.flash?))),
        );
        let in_order = shown
            .windows(2)
            .all(|two| two[0].1.shown.at < two[1].1.shown.at);
        ensure!(in_order, "frames were shown out of order");
        ensure!(
            shown.iter().all(|(input, flash)| *input < flash.committed),
            "a frame was shown before its input"
        );

        let intervals = Vec::from_iter(
            shown
                .windows(2)
                .map(|two| two[1].1.shown.sequence - two[0].1.shown.sequence),
        );
        let off = cap.map_or(0, |cap| off_cadence(&intervals, cap, period));
        let since_input = |time: fn(&Flash) -> Instant| {
            shown
                .iter()
                .map(move |(input, flash)| (time(flash) - *input).as_ms_f64())
        };
        let latencies = || since_input(|flash| flash.shown.at);
        let lags = shown.iter().map(|(input, flash)| flash.shown.at - *input);
        let ((began, opening), (ended, closing)) = (shown[0], shown[shown.len() - 1]);
        Ok(Self {
            game_fps: (ended - began).as_hz() * (frames.len() - 1) as f64,
            shown_fps: (closing.shown.at - opening.shown.at).as_hz() * intervals.len() as f64,
            off_cadence_percent: 100.0 * off as f64 / intervals.len() as f64,
            animation_error_ms: animation_error(lags).map_or(0.0, Span::as_ms_f64),
            latency_ms: latencies().sum::<f64>() / shown.len() as f64,
            latency_p99_ms: quantile(latencies(), 0.99),
            commit_ms: quantile(since_input(|flash| flash.committed), 0.5),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{compare::engines::Rate, panel::Vblank};

    fn at(vblank: u64) -> Instant {
        Instant::default() + Rate::Thirty.period() * vblank as i64
    }

    /// Frame N reads input at vblank 2 N. Each of `shown` is a frame and its vblank.
    fn score(shown: &[(u32, u64)]) -> Result<Score> {
        let line = |frame: u64| format!("input {frame} {}\r\n", at(2 * frame).as_ns());
        let printed = String::from_iter((1..=7).map(line)) + "noise\ninput 8 1";
        let flash = |&(frame, sequence)| {
            let at = at(sequence);
            let shown = Vblank {
                latch: at,
                at,
                sequence,
            };
            Flash {
                frame,
                committed: at,
                shown,
            }
        };
        let frames = frames(&printed, &Vec::from_iter(shown.iter().map(flash)));
        assert_eq!(frames.len(), 7);
        Score::of(
            &frames,
            at(3)..at(11),
            Some(Span::from_hz(30.0)),
            Rate::Thirty.period(),
        )
    }

    #[test]
    fn a_late_frame_spoils_two_intervals_a_lost_one_one_and_a_repeated_one_none() {
        let shown = [(1, 3), (2, 6), (3, 7), (3, 8), (4, 9), (6, 13), (7, 20)];
        let score = score(&shown).unwrap();
        assert_eq!(score.off_cadence_percent, 75.0);
        assert!((score.latency_ms - 1.2e3 / 60.1).abs() < 1e-3, "{score:?}");
        // Two of the four steps are a vblank out.
        assert!(
            (score.animation_error_ms - 500.0 / 60.1).abs() < 1e-3,
            "{score:?}"
        );
        assert!((score.game_fps - 30.05).abs() < 1e-3, "{score:?}");
        assert!((score.shown_fps - 24.04).abs() < 1e-3, "{score:?}");
    }

    #[test]
    fn a_game_that_hangs_or_is_shown_before_its_input_has_no_score() {
        assert!(score(&[(1, 3), (2, 5), (3, 7), (4, 9), (5, 11)]).is_err());
        assert!(score(&[(1, 3), (3, 5), (6, 13)]).is_err());
    }
}
