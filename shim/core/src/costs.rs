//! What the latest frames cost. The lead, the wait for the GPU, `auto` and the search for a game's
//! own limiter all read this one record.

use heapless::{HistoryBuf, Vec};
use vpace_uapi::{Instant, Span};

pub(crate) const WINDOW: usize = 256;
/// What is usual is judged over this many frames.
pub(crate) const RECENT: usize = 31;
/// Fewer frames say too little.
pub(crate) const ENOUGH: usize = 10;
/// A frame that takes longer is a hitch or a loading screen, and says nothing about the game.
pub(crate) const LOADING: Span = Span::from_ms(100);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    /// When the game asked for the frame's image, and how long after the present before.
    pub at: Instant,
    pub pause: Span,
    /// It had to wait for its slot.
    pub gated: bool,
    /// From its release until it could be shown, less what vpace or the display held it for.
    pub whole: Span,
    /// The part of that before its present, and how long the GPU had it to itself after.
    pub cpu: Span,
    pub gpu: Span,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Costs {
    ring: HistoryBuf<Cost, WINDOW>,
    /// The game sleeps between its frames, in a limiter of its own.
    pub limits_itself: bool,
}

impl Costs {
    pub fn add(&mut self, cost: Cost) {
        self.ring.write(cost);
        // While the gate sets the pace, steady frames are its own doing.
        let ungated = self.latest(RECENT).take_while(|it| !it.gated).count();
        self.limits_itself = match self.limits_itself {
            _ if ungated > ENOUGH + 2 => self.pauses_steady_the_pace(ungated - 1),
            was => was && self.latest(3).any(|it| !it.gated) && self.pauses_steady_the_pace(RECENT),
        };
    }

    pub fn count(&self) -> usize {
        self.ring.len()
    }

    /// Newest first.
    pub fn latest(&self, frames: usize) -> impl Iterator<Item = &Cost> {
        self.ring.oldest_ordered().rev().take(frames)
    }

    /// Each of them with the frame before it.
    pub fn pairs(&self, frames: usize) -> impl Iterator<Item = (&Cost, &Cost)> {
        self.latest(frames).zip(self.latest(WINDOW).skip(1))
    }

    pub fn quantile(&self, frames: usize, share: f64, part: impl Fn(&Cost) -> Span) -> Span {
        quantile(self.latest(frames).map(part), share)
    }

    /// The usual time from one of the last few frames to the next.
    pub fn pace(&self) -> Span {
        quantile(self.pairs(5).map(|(it, before)| it.at - before.at), 0.5)
    }

    /// A limiter's sleep shrinks when the rest of the frame takes longer, and work does not.
    fn pauses_steady_the_pace(&self, frames: usize) -> bool {
        let lengths = || (self.pairs(frames)).map(|(it, before)| (it.at - before.at, it.pause));
        let changes = || (lengths().zip(lengths().skip(1))).map(|(a, b)| (a.0 - b.0, a.1 - b.1));
        let rest = quantile(changes().map(|(whole, pause)| (whole - pause).abs()), 0.5);
        let clearly = rest.scaled(if self.limits_itself { 0.8 } else { 0.5 });
        quantile(changes().map(|(whole, _)| whole.abs()), 0.5) < clearly
    }
}

/// The value that this share of them lies below. Zero of none.
pub(crate) fn quantile(spans: impl Iterator<Item = Span>, share: f64) -> Span {
    let mut spans = Vec::<_, WINDOW>::from_iter(spans);
    match spans.len() {
        0 => Span::ZERO,
        count => *(spans.select_nth_unstable(((count as f64 * share) as usize).min(count - 1))).1,
    }
}
