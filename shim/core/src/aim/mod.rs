//! Aiming: start each frame just in time for its vblank, and keep it from showing at another.

mod band;
mod budget;
mod trust;

use crate::decision::Decision;
use crate::frame::{Frame, Scanout};
use crate::gate::Cadence;
use crate::rule::waits_for_vblank;
use band::{Band, Edges};
use budget::{Budget, Estimate, Goal};
use trust::Trust;
use vpace_uapi::{Fate, Grid, Instant, Shown, Span};

/// What has been learnt about the game and the compositor.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    /// Fates are asked for.
    pub feedback: bool,
    pub under_gamescope: bool,
    budget: Budget,
    band: Band,
    trust: Trust,
}

impl Aim {
    /// `None` while there is too little to go by.
    pub fn take(&self, now: Instant, decision: &Decision) -> Option<Aiming> {
        let cadence = decision.aimable?;
        let step = cadence.step();
        let mut costs = self.budget.estimate()?;
        costs.budget = costs.budget.min(step * 2);
        let heard = self.feedback && !self.trust.never_reports(now);
        let latch = match cadence.vblanks() {
            None => None,
            Some(grid) if heard => Some((grid, self.trust.stands(now).then(|| self.band.edges())?)),
            // Only feedback shows whether a FIFO that holds the cap has filled its queue.
            Some(_) if decision.cadence.is_none() => return None,
            Some(grid) if self.under_gamescope => Some((grid, Edges::usual(grid.period()))),
            Some(grid) => Some((grid, Edges::unknown(grid.period()))),
        };
        let early = latch.map_or(Span::ZERO, |(_, edges)| edges.early);
        Some(Aiming {
            cadence: (cadence.aimed(early + costs.budget, early + costs.usual))
                .steady(!costs.holdable),
            latch,
            costs,
            queues: (heard || self.under_gamescope) && !decision.carries,
        })
    }

    /// Whether frames are about to be aimed by feedback, once a few have been timed.
    pub fn is_warming_up(&self) -> bool {
        self.feedback && self.budget.estimate().is_none()
    }

    /// How long a frame may be expected to take, once enough have been timed.
    pub fn allowance(&self) -> Option<Span> {
        (self.budget.estimate()).map(|costs| costs.budget.max(costs.usual))
    }

    pub fn heard(&mut self, fate: Fate) {
        self.trust.has_heard |= fate != Fate::Unknown;
    }

    pub fn committed(&mut self, now: Instant) {
        self.trust.expect_report(now);
    }

    pub fn learn_cost(&mut self, frame: &Frame, decision: &Decision) {
        let (Some(cost), Some(target)) = (frame.cost(), decision.target) else {
            return;
        };
        let interval = decision.aimable.map_or(target.interval, |it| it.step());
        let period = decision.vblanks.map(Grid::period);
        let goal = Goal {
            prefer: decision.prefer,
            interval,
            period,
            window: period.map_or(Span::ZERO, |it| it - Edges::usual(it).width()),
        };
        self.budget.learn(frame.start.at, cost, goal);
    }

    pub fn judge(
        &mut self,
        now: Instant,
        sent: Instant,
        shown: Shown,
        vblanks: Grid,
        interval: Span,
    ) -> Option<Scanout> {
        if (vblanks.period() - self.band.period).abs() > vblanks.period() / 50 {
            self.band = Band::new(vblanks.period());
        }
        self.trust.judge(now, sent, shown, vblanks, interval)
    }

    /// `before` is the frame presented just before `frame`; `carries` says that the compositor has
    /// the mailbox hold.
    pub fn learn_band(&mut self, frame: &Frame, before: Option<&Frame>, carries: bool) {
        let Some((scanout, arrived)) = frame.scanout.zip(frame.arrived()) else {
            return;
        };
        let period = self.band.period;
        self.band.hit(scanout.vblank - arrived);
        // A frame that waited its turn behind another says nothing about the latch.
        if scanout.follows_directly && (carries || waits_for_vblank(frame.mode)) {
            return;
        }
        let first_there = (before.filter(|before| before.fate == Fate::Discarded))
            .and_then(Frame::arrived)
            .map_or(arrived, |earlier| earlier.min(arrived));
        let missed_by = scanout.vblank - period - first_there;
        // No compositor latches this early on purpose.
        if missed_by < period * 2 {
            self.band.miss(missed_by);
        }
    }
}

/// The figures by which frames are aimed right now.
#[derive(Clone, Copy, Debug)]
pub struct Aiming {
    pub cadence: Cadence,
    /// `None` under variable refresh, where a frame is shown when it arrives.
    latch: Option<(Grid, Edges)>,
    costs: Estimate,
    /// It is known when a frame is latched, and nothing else keeps the next from replacing it.
    queues: bool,
}

impl Aiming {
    pub fn has_time_to_spare(&self) -> bool {
        self.costs.usual < self.cadence.step()
    }

    /// The first vblank that a frame starting now can make, if it is like the spike before it.
    pub fn after_spike(&self, now: Instant) -> Option<Instant> {
        let (vblanks, edges) = self.latch?;
        Some(vblanks.at_or_after(now + self.costs.spike? + edges.late))
    }

    /// Until when to hold a present so that it cannot show before `slot`.
    pub fn hold_for_slot(&self, slot: Instant) -> Instant {
        (self.latch).map_or(slot, |(vblanks, edges)| {
            slot - (vblanks.period() + edges.late).max(edges.early)
        })
    }

    /// Until when to hold the present of `frame` so that it cannot replace `before`.
    pub fn hold_behind(&self, frame: &Frame, before: &Frame, blocks_game: bool) -> Option<Instant> {
        let (vblanks, edges) = self.latch?;
        let step = self.cadence.step();
        // With a free vblank between slots, a queue only turns one uneven frame into three.
        let adjacent = step < vblanks.period() * 2;
        let replaces = !waits_for_vblank(frame.mode) && before.fate == Fate::Unknown;
        if !(self.queues && adjacent && replaces) {
            return None;
        }
        let expected = before.start.at + self.costs.usual;
        let arrived = before.arrived().or(before.presented.max(Some(expected)))?;
        let latched = vblanks.at_or_after(arrived + edges.early) - edges.late;
        // A busy game needs the time, and the GPU may keep the frame that long anyway.
        let affordable = self.has_time_to_spare() && frame.start.at + self.costs.least < latched;
        (affordable || !blocks_game).then_some(latched)
    }
}
