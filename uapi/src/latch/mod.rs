//! The compositor's half of pacing: which of a window's commits each paint shows.
//!
//! Every call takes constant time, allocates nothing and reads no clock. Every commit that the
//! latch accepts comes back exactly once: from [`Latch::paint`] to be shown, in order, or from
//! [`Latch::commit`] to be discarded.
//!
//! ```
//! use vpace_uapi::latch::{Hold, Latch};
//! use vpace_uapi::{Limiter, PresentMode::Mailbox};
//!
//! let mut latch = Latch::new(Hold::ON);
//! latch.set_limiter(Limiter::Engaged { target_fps: 60 });
//! // Two commits fall before one paint, and neither is lost.
//! assert_eq!(latch.commit("first", Mailbox), Ok(None));
//! assert_eq!(latch.commit("second", Mailbox), Ok(None));
//! assert_eq!(latch.paint(), Some("first"));
//! assert_eq!(latch.paint(), Some("second"));
//! ```

mod counters;
mod switches;
#[cfg(feature = "os")]
mod system;
#[cfg(test)]
mod tests;

pub use counters::HoldCounters;
pub use switches::{BadSwitch, Hold, Origin};

use crate::{Cap, Limiter, PresentMode, Span, limiter_divisor};
use heapless::Deque;

/// How many commits can wait in one latch. Only FIFO commits pile up.
pub const CAPACITY: usize = 16;

/// The latch was full, and hands the new commit back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{CAPACITY} commits already wait for a paint, which is the limit")]
pub struct Full<C>(pub C);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Fifo,
    /// Shown by the first paint that can, unless a newer commit replaces it.
    Fresh,
    /// Came second for a paint. Once that paint has passed, it is the carried commit.
    Held,
}

/// One window's waiting commits. `C` is whatever the compositor knows a commit by.
#[derive(Debug)]
pub struct Latch<C> {
    /// The front is the latched commit.
    waiting: Deque<(C, Kind), CAPACITY>,
    hold: Hold,
    period: Span,
    variable_refresh: bool,
    limiter: Limiter,
    /// Paints in a row that showed a carried commit.
    run: u32,
    totals: HoldCounters,
    since_report: HoldCounters,
}

impl<C> Latch<C> {
    /// A latch on a 60 Hz display, with no limiter.
    pub fn new(hold: Hold) -> Self {
        Self {
            waiting: Deque::new(),
            hold,
            period: Cap::ASSUMED_PERIOD,
            variable_refresh: false,
            limiter: Limiter::Absent,
            run: 0,
            totals: HoldCounters::default(),
            since_report: HoldCounters::default(),
        }
    }

    pub fn set_display(&mut self, period: Span, variable_refresh: bool) {
        (self.period, self.variable_refresh) = (period, variable_refresh);
    }

    /// An engaged limiter restrains FIFO commits, and lets the hold act on the others.
    pub fn set_limiter(&mut self, limiter: Limiter) {
        self.limiter = limiter;
    }

    /// Takes a commit whose buffer is ready. Returns the one it replaces, which the compositor
    /// releases and reports as discarded.
    pub fn commit(&mut self, commit: C, mode: PresentMode) -> Result<Option<C>, Full<C>> {
        let newest = self.waiting.back().map(|&(_, kind)| kind);
        let newest_is_latched = self.waiting.len() == 1;
        let (kind, replaces) = match (mode, newest) {
            (PresentMode::Fifo | PresentMode::Relaxed, _) => (Kind::Fifo, false),
            (_, None | Some(Kind::Fifo)) => (Kind::Fresh, false),
            (_, Some(_)) if !self.holds() => (Kind::Fresh, true),
            (_, Some(Kind::Held)) if !newest_is_latched => {
                self.count(|counters| counters.replaced += 1);
                (Kind::Held, true)
            }
            (_, Some(Kind::Held)) if self.carry_is_spent() => {
                self.count(|counters| counters.collapsed += 1);
                (Kind::Fresh, true)
            }
            (_, Some(_)) if newest_is_latched => (Kind::Held, false),
            (_, Some(_)) => (Kind::Fresh, true),
        };
        if kind == Kind::Held {
            self.count(|counters| counters.deferred += 1);
        }
        let replaced = replaces.then(|| self.waiting.pop_back()).flatten();
        match self.waiting.push_back((commit, kind)) {
            Ok(()) => Ok(replaced.map(|(commit, _)| commit)),
            Err((commit, _)) => Err(Full(commit)),
        }
    }

    /// Call once for each vblank, at the last moment that can still reach it. Returns the commit
    /// to show there. Frame callbacks are due when it returns one, so at most once a vblank.
    pub fn paint(&mut self) -> Option<C> {
        let restrained = matches!(self.waiting.front(), Some((_, Kind::Fifo)))
            && !self.totals.vblanks.is_multiple_of(self.divisor());
        let shown = (!restrained).then(|| self.waiting.pop_front()).flatten();
        let carried = matches!(shown, Some((_, Kind::Held)));
        // A spent carry that nothing came to replace is the newest commit, and ends the run.
        self.run = if carried && !self.carry_is_spent() {
            self.run.saturating_add(1)
        } else {
            0
        };
        let run = self.run;
        self.count(|counters| {
            counters.vblanks += 1;
            counters.carried_paints += u64::from(carried);
            counters.max_run = counters.max_run.max(run);
        });
        shown.map(|(commit, _)| commit)
    }

    /// Hands back the oldest waiting commit unshown, for when the window goes away.
    pub fn withdraw(&mut self) -> Option<C> {
        self.waiting.pop_front().map(|(commit, _)| commit)
    }

    /// How many commits wait for a paint.
    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// What the hold has done since the latch was made.
    pub fn totals(&self) -> HoldCounters {
        self.totals
    }

    /// Ask after each paint: gives a line for the log every 600 vblanks, if the hold acted in them.
    pub fn take_report(&mut self) -> Option<HoldCounters> {
        (self.since_report.vblanks >= HoldCounters::VBLANKS_PER_REPORT)
            .then(|| core::mem::take(&mut self.since_report))
            .filter(HoldCounters::acted)
    }

    fn holds(&self) -> bool {
        self.hold.enabled
            && !self.variable_refresh
            && matches!(self.limiter, Limiter::Engaged { .. })
    }

    fn carry_is_spent(&self) -> bool {
        self.hold.max_carry != 0 && self.run >= self.hold.max_carry
    }

    fn divisor(&self) -> u64 {
        match self.limiter {
            Limiter::Engaged { target_fps } => limiter_divisor(self.period, target_fps).into(),
            Limiter::Absent | Limiter::Idle => 1,
        }
    }

    fn count(&mut self, change: impl Fn(&mut HoldCounters)) {
        change(&mut self.totals);
        change(&mut self.since_report);
    }
}
