//! Whether the compositor's feedback is fit to aim by.

use vpace_uapi::{Grid, Instant, Shown, Span};

/// Feedback has stopped when this many presents, and this long, have gone without a good word.
const SILENCE: (u32, Span) = (3, Span::from_ms(600));
/// A word that takes longer than this, and than six frames, is late. Android keeps each for five.
const DELAY: Span = Span::from_ms(250);
/// Trust is lost at this many bad words among the last 16, and comes back at that few.
const BAD_WORDS: (u32, u32) = (5, 1);

#[derive(Clone, Copy, Debug, Default)]
pub struct Trust {
    /// One bit for each word, newest lowest: set if it was bad.
    bad: u16,
    believed: bool,
    /// The compositor has told of some frame's fate.
    pub has_heard: bool,
    /// The presents since the last good word, and when the first of them was.
    unanswered: Option<(u32, Instant)>,
    /// The last frame that was credibly shown: when it was presented, and its vblank.
    last: Option<(Instant, Instant)>,
}

/// A credible word.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub vblank: Instant,
    /// The frame before had the vblank before.
    pub follows_directly: bool,
}

impl Trust {
    pub fn holds(&self, now: Instant) -> bool {
        self.believed && !self.is_silent(now)
    }

    /// Whether the compositor seems to give no feedback at all.
    pub fn is_mute(&self, now: Instant) -> bool {
        !self.has_heard && self.is_silent(now)
    }

    fn is_silent(&self, now: Instant) -> bool {
        (self.unanswered)
            .is_some_and(|(presents, since)| presents >= SILENCE.0 && now - since > SILENCE.1)
    }

    pub fn expect_word(&mut self, now: Instant) {
        let (presents, _) = self.unanswered.get_or_insert((0, now));
        *presents = presents.saturating_add(1);
    }

    /// Judges the word on a frame that went to the driver at `sent`.
    pub fn judge(
        &mut self,
        now: Instant,
        sent: Instant,
        shown: Shown,
        vblanks: Grid,
        interval: Span,
    ) -> Option<Sighting> {
        let period = vblanks.period();
        let vblank = vblanks.nearest(shown.at);
        let in_order = |(last_sent, last_vblank): (Instant, Instant)| {
            last_sent <= sent && vblank - last_vblank > period / 2
        };
        // Some compositors name a vblank once they have latched for it, before it comes.
        let good = (sent - period / 4..now + period * 2).contains(&shown.at)
            && now - sent < DELAY.max(interval * 6)
            && (shown.at - vblank).abs() < period / 4
            && self.last.is_none_or(in_order);
        self.bad = self.bad << 1 | u16::from(!good);
        self.believed = match self.bad.count_ones() {
            bad if bad >= BAD_WORDS.0 => false,
            bad => self.believed || (good && bad <= BAD_WORDS.1),
        };
        if !good {
            return None;
        }
        self.unanswered = None;
        let last = self.last.replace((sent, vblank));
        Some(Sighting {
            vblank,
            follows_directly: last.is_some_and(|(_, last)| vblank - last < period.scaled(1.5)),
        })
    }
}
