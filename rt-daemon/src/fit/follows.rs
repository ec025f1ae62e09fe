//! Whether shown times follow the commits, as under variable refresh. A steady game gives even
//! vblanks there too, so the times alone would pass for a grid.
//!
//! Where a game's commits jitter, a fixed display moves its frames by whole periods or not at all,
//! and a variable one by just that jitter. Where they do not, the last verdict stands.

use super::Sample;
use vpace_uapi::{Instant, Span};

/// Less than this may be the noise of a timestamp.
const NOTABLE: Span = Span::from_us(300);
const VOTES_NEEDED: u32 = 6;
const MOST_VOTES: u32 = 10;

#[derive(Clone, Copy, Debug)]
struct Frame {
    shown: Instant,
    /// From its commit.
    delay: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Follows {
    /// The newest first.
    frames: [Option<Frame>; 2],
    /// The delay of the last frame that followed its commit.
    delay: Span,
    votes: u32,
    is_so: bool,
}

impl Follows {
    pub fn is_so(&self) -> bool {
        self.is_so
    }

    pub fn push(&mut self, sample: Sample, committed: Instant) {
        let (shown, delay) = (sample.at, sample.at - committed);
        let earlier = self.frames;
        self.frames = [Some(Frame { shown, delay }), earlier[0]];
        let ([Some(last), Some(before)], Some(period)) = (earlier, sample.nominal) else {
            return;
        };
        // Differences of gaps, so that it does not matter that the true period is a little off.
        let change = (shown - last.shown) - (last.shown - before.shown);
        let off_grid = (change - period * change.ratio(period).round() as i64).abs();
        let not_followed = ((delay - last.delay) - (last.delay - before.delay)).abs();
        let is_off_grid = off_grid > NOTABLE + change.abs() / 50;
        if is_off_grid && not_followed < off_grid / 3 {
            (self.votes, self.delay) = ((self.votes + 1).min(MOST_VOTES), delay);
        } else if not_followed > NOTABLE || (delay - self.delay).abs() > NOTABLE * 3 {
            self.votes = self.votes.saturating_sub(1);
        }
        self.is_so = self.votes >= if self.is_so { 1 } else { VOTES_NEEDED };
    }
}
