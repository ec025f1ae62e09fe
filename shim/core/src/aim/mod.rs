//! Aiming: start each frame just in time for its vblank, and keep it from showing at another.

mod band;
mod budget;
mod trust;

pub use trust::Sighting;

use super::frames::Frame;
use band::{Band, Edges};
use budget::{Budget, Estimate};
use trust::Trust;
use vpace_uapi::{Fate, Grid, Instant, PresentMode, Shown, Span};

/// After this many presents in a row have waited for the frame before, one is let go. That costs a
/// frame, and sheds a vblank of delay that would otherwise stay.
const LONGEST_QUEUE: u32 = 32;

/// Where the band comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    Feedback,
    Gamescope,
    Blind,
}

/// What has been learnt about the game and the compositor.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    budget: Budget,
    band: Band,
    /// The period of the display that `band` describes.
    band_period: Span,
    trust: Trust,
    /// What the game does between a present and its next acquire, peak-held.
    pause: Span,
    queued_in_a_row: u32,
}

impl Aim {
    /// `None` while there is too little to go by.
    pub fn take(&self, now: Instant, sight: Sight, vblanks: Grid, step: Span) -> Option<Aiming> {
        let edges = match sight {
            Sight::Feedback => self.trust.holds(now).then(|| self.band.edges())?,
            Sight::Gamescope => Edges::GAMESCOPE,
            Sight::Blind => Edges::blind(vblanks.period()),
        };
        let mut costs = self.budget.estimate()?;
        costs.budget = costs.budget.min(step * 2);
        Some(Aiming {
            vblanks,
            edges,
            costs,
            pause: self.pause,
            // With a free vblank between slots, a queue only turns one uneven frame into three.
            queues: sight != Sight::Blind
                && step < vblanks.period() * 2
                && costs.median < step
                && self.queued_in_a_row < LONGEST_QUEUE,
        })
    }

    /// Where the band comes from, for a swapchain on which `feedback` was asked for or not.
    pub fn sight(&self, now: Instant, feedback: bool, under_gamescope: bool) -> Sight {
        match (feedback && !self.trust.is_mute(now), under_gamescope) {
            (true, _) => Sight::Feedback,
            (false, true) => Sight::Gamescope,
            (false, false) => Sight::Blind,
        }
    }

    pub fn heard(&mut self, fate: Fate) {
        self.trust.has_heard |= fate != Fate::Unknown;
    }

    pub fn paused(&mut self, pause: Span, interval: Span) {
        self.pause = pause.min(interval).max(self.pause / 2);
    }

    pub fn committed(&mut self, now: Instant, queued: bool) {
        self.trust.expect_word(now);
        self.queued_in_a_row = if queued { self.queued_in_a_row + 1 } else { 0 };
    }

    pub fn learn_cost(&mut self, frame: &Frame, interval: Span) {
        if let Some(cost) = frame.cost() {
            self.budget.learn(frame.start.at, cost, interval);
        }
    }

    pub fn judge(
        &mut self,
        now: Instant,
        sent: Instant,
        shown: Shown,
        vblanks: Grid,
        interval: Span,
    ) -> Option<Sighting> {
        if (vblanks.period() - self.band_period).abs() > vblanks.period() / 50 {
            (self.band, self.band_period) = (Band::default(), vblanks.period());
        }
        self.trust.judge(now, sent, shown, vblanks, interval)
    }

    /// `before` is the frame presented just before `frame`; `carries` says that the compositor has
    /// the mailbox hold.
    pub fn learn_band(&mut self, frame: &Frame, before: Option<&Frame>, carries: bool) {
        let Some((sighting, arrived)) = frame.sighting.zip(frame.arrived()) else {
            return;
        };
        if frame.mode == PresentMode::Immediate {
            return;
        }
        let period = self.band_period;
        self.band.hit(sighting.vblank - arrived);
        // A frame that waited its turn behind another says nothing about the latch.
        if sighting.follows_directly && (carries || frame.mode != PresentMode::Mailbox) {
            return;
        }
        let first_there = (before.filter(|before| before.fate == Fate::Discarded))
            .and_then(Frame::arrived)
            .map_or(arrived, |earlier| earlier.min(arrived));
        let missed_by = sighting.vblank - period - first_there;
        // No compositor latches this early on purpose.
        if missed_by < period * 2 {
            self.band.miss(missed_by);
        }
    }
}

/// The figures by which frames are aimed right now.
#[derive(Clone, Copy, Debug)]
pub struct Aiming {
    vblanks: Grid,
    edges: Edges,
    costs: Estimate,
    pause: Span,
    queues: bool,
}

impl Aiming {
    /// How long before its vblank a frame is released.
    pub fn advance(&self) -> Span {
        self.edges.early + self.costs.budget
    }

    /// Until when to hold a present so that it cannot show before `vblank`. It leaves the game the
    /// time to be back for `next_release`.
    pub fn hold_for_vblank(&self, vblank: Instant, next_release: Instant) -> Instant {
        (vblank - self.vblanks.period() - self.edges.late)
            .min(vblank - self.edges.early)
            .min(next_release - self.pause)
    }

    /// Until when to hold the present of `frame` so that it cannot replace `before`.
    pub fn hold_behind(&self, frame: &Frame, before: &Frame) -> Option<Instant> {
        if !self.queues || before.fate != Fate::Unknown {
            return None;
        }
        let arrived = (before.arrived()).or(before
            .presented
            .max(Some(before.start.at + self.costs.median)))?;
        let latched = self.vblanks.at_or_after(arrived + self.edges.early) - self.edges.late;
        // The GPU may keep the frame that long anyway.
        (frame.start.at + self.costs.least < latched).then_some(latched)
    }
}
