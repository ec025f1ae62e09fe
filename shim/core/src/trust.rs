//! Whether the compositor's feedback is fit to aim by.

use crate::frame::Frame;
use vpace_uapi::{Fate, Grid, Instant, Shown, Span};

/// Feedback has stopped when this many presents, and this long, have gone without a good report.
const SILENCE: (u32, Span) = (3, Span::from_ms(600));
/// A report that takes longer than this, and than six frames, is late. Android keeps each for five.
const DELAY: Span = Span::from_ms(250);
/// Trust is lost at this many bad reports among the last 16, and comes back at that few.
const BAD_REPORTS: (u32, u32) = (5, 1);

#[derive(Clone, Copy, Debug, Default)]
pub struct Trust {
    /// One bit for each report, newest lowest: set if it was bad.
    bad: u16,
    believed: bool,
    /// The compositor has told of some frame's fate.
    pub has_heard: bool,
    /// The presents since the last good report, and when the first of them was.
    unanswered: Option<(u32, Instant)>,
    /// The last frame that was credibly shown: when it was presented, and its vblank.
    last: Option<(Instant, Instant)>,
}

impl Trust {
    pub fn stands(&self, now: Instant) -> bool {
        self.believed && !self.is_silent(now)
    }

    /// False once the compositor seems to give no feedback at all.
    pub fn is_heard(&self, now: Instant) -> bool {
        self.has_heard || !self.is_silent(now)
    }

    fn is_silent(&self, now: Instant) -> bool {
        (self.unanswered)
            .is_some_and(|(presents, since)| presents >= SILENCE.0 && now - since > SILENCE.1)
    }

    pub fn expect_report(&mut self, now: Instant) {
        let (presents, _) = self.unanswered.get_or_insert((0, now));
        *presents = presents.saturating_add(1);
    }

    /// Notes the frame's vblank, if the report on it is credible.
    pub fn judge(&mut self, now: Instant, frame: &mut Frame, grid: Grid, step: Span) {
        let Fate::Shown(Shown { at, .. }) = frame.fate else {
            return;
        };
        let (sent, period, vblank) = (frame.sent, grid.period(), grid.nearest(at));
        let in_order = |last: (Instant, Instant)| last.0 <= sent && vblank - last.1 > period / 2;
        // Some compositors name a vblank once they have latched for it, before it comes.
        let good = (sent - period / 4..now + period * 2).contains(&at)
            && now - sent < DELAY.max(step * 6)
            && (at - vblank).abs() < period / 4
            && self.last.is_none_or(in_order);
        self.bad = self.bad << 1 | u16::from(!good);
        self.believed = match self.bad.count_ones() {
            bad if bad >= BAD_REPORTS.0 => false,
            bad => self.believed || (good && bad <= BAD_REPORTS.1),
        };
        if good {
            let last = self.last.replace((sent, vblank));
            frame.follows_directly = last.is_some_and(|it| vblank - it.1 < period.scaled(1.5));
            (frame.vblank, self.unanswered) = (Some(vblank), None);
        }
    }
}
