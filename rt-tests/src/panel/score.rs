//! What a player would have seen: the panel's record, matched with the game's own.

use super::Commit;
use crate::guest::Frame;
use anyhow::{Result, ensure};
use vpace_uapi::cadence::{self, Cadence};
use vpace_uapi::{Instant, Span};

/// One frame, from the game's start of it to the screen.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub frame: Frame,
    pub commit: Commit,
}

/// Pairs each present with its commit. They come in the same order, which their times confirm.
pub fn match_frames(frames: &[Frame], commits: &[Commit]) -> Result<Vec<Seen>> {
    ensure!(
        frames.len().abs_diff(commits.len()) <= 1,
        "the game presented {} frames and the panel got {}",
        frames.len(),
        commits.len()
    );
    let pair = |(&frame, &commit): (&Frame, &Commit)| {
        let in_order = commit.committed.as_ns() >= frame.submitted_ns;
        ensure!(in_order, "frame {} came before its present", frame.frame);
        Ok(Seen { frame, commit })
    };
    frames.iter().zip(commits).map(pair).collect()
}

/// The gaps between the vblanks that showed something new, in vblanks.
pub fn intervals(commits: impl IntoIterator<Item = Commit>) -> Vec<u64> {
    let shown = Vec::from_iter(commits.into_iter().filter_map(|commit| commit.shown));
    let gaps = shown
        .windows(2)
        .map(|two| two[1].sequence - two[0].sequence);
    gaps.collect()
}

/// Frames shown a second, from the first to the last.
pub fn shown_fps(commits: impl IntoIterator<Item = Commit>) -> f64 {
    let shown = Vec::from_iter(commits.into_iter().filter_map(|commit| commit.shown));
    match shown[..] {
        [first, .., last] => (last.at - first.at).as_hz() * (shown.len() - 1) as f64,
        _ => 0.0,
    }
}

/// How many of `intervals`, in vblanks of a fixed rate, are off the cap's [`Cadence`].
pub fn off_cadence(intervals: &[u64], cap_interval: Span, period: Span) -> usize {
    let cadence = Cadence::new(cap_interval, Some(period));
    let is_off = |&&vblanks: &&u64| cadence.is_off(period * vblanks as i64);
    intervals.iter().filter(is_off).count()
}

/// The same under variable refresh, where each vblank shows a frame and only their times tell.
pub fn off_variable_cadence(
    commits: impl IntoIterator<Item = Commit>,
    cap_interval: Span,
) -> usize {
    let cadence = Cadence::new(cap_interval, None);
    let shown = Vec::from_iter(commits.into_iter().filter_map(|commit| commit.shown));
    (shown.windows(2))
        .filter(|two| cadence.is_off(two[1].at - two[0].at))
        .count()
}

/// The [`cadence::animation_error`] of those frames that were shown.
pub fn animation_error(seen: &[Seen]) -> Option<Span> {
    cadence::animation_error(seen.iter().filter_map(Seen::start_to_vblank))
}

impl Seen {
    pub fn start_to_vblank(&self) -> Option<Span> {
        Some(self.commit.shown?.at - Instant::from_ns(self.frame.start_ns))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::panel::Vblank;

    const PERIOD: Span = Span::from_ms(10);

    fn commit(sequence: Option<u64>) -> Commit {
        let vblank = |sequence| {
            let at = Instant::default() + PERIOD * sequence as i64;
            Vblank {
                latch: at,
                at,
                sequence,
            }
        };
        Commit {
            pid: 1,
            mode: vpace_uapi::PresentMode::Mailbox,
            committed: Instant::from_ns(5),
            shown: sequence.map(vblank),
            hold: Default::default(),
        }
    }

    #[test]
    fn a_discarded_frame_shows_as_a_long_interval() {
        let commits = [Some(2), Some(4), None, Some(8), Some(9), Some(12)].map(commit);
        let intervals = intervals(commits);
        assert_eq!(intervals, [2, 4, 1, 3]);
        assert_eq!(shown_fps(commits), 40.0);
        assert_eq!(off_cadence(&intervals, Span::from_hz(50.1), PERIOD), 3);
        assert_eq!(off_cadence(&intervals, Span::from_hz(75.0), PERIOD), 2);
        assert_eq!(off_variable_cadence(commits, Span::from_ms(33)), 3);
    }

    #[test]
    fn animation_error_steps_over_a_discarded_frame() {
        let seen = [(0, Some(2)), (13, Some(3)), (17, None), (22, Some(4))].map(|(ms, at)| Seen {
            frame: Frame {
                start_ns: ms * 1_000_000,
                ..Frame::default()
            },
            commit: commit(at),
        });
        assert_eq!(animation_error(&seen), Some(Span::from_ms(2)));
    }

    #[test]
    fn records_that_do_not_belong_together_are_refused() {
        let frame = |submitted_ns| Frame {
            submitted_ns,
            ..Frame::default()
        };
        let commits = [commit(Some(1))];
        let seen = match_frames(&[frame(4)], &commits).unwrap();
        assert_eq!(seen[0].start_to_vblank(), Some(PERIOD));
        assert!(match_frames(&[frame(6)], &commits).is_err());
        assert!(match_frames(&[frame(4); 3], &commits).is_err());
    }
}
