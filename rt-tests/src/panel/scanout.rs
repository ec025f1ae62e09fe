//! When the panel latches and when its vblanks fall. Pure: a late wake-up moves neither.

use crate::latch_point::{LatchModel, LatchPoint};
use vpace_uapi::{Grid, Instant, Span};

/// From latch to vblank under variable refresh, where the display waits for the compositor.
const VARIABLE_LEAD: Span = Span::from_us(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refresh {
    Fixed,
    /// A vblank follows each commit, at most one a period.
    Variable,
    Blanked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vblank {
    pub latch: Instant,
    pub at: Instant,
    pub sequence: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Latch(Vblank),
    Vblank(Vblank),
}

impl Step {
    pub fn due(self) -> Instant {
        match self {
            Self::Latch(vblank) => vblank.latch,
            Self::Vblank(vblank) => vblank.at,
        }
    }

    pub fn vblank(self) -> Vblank {
        let (Self::Latch(vblank) | Self::Vblank(vblank)) = self;
        vblank
    }
}

pub struct Scanout {
    pub grid: Grid,
    pub refresh: Refresh,
    pub latch_point: LatchPoint,
    last_vblank: Instant,
    sequence: u64,
    next: Option<Step>,
    /// Time has passed without vblanks.
    resting: bool,
}

impl Scanout {
    pub fn new(grid: Grid, model: LatchModel, seed: u64) -> Self {
        Self {
            grid,
            refresh: Refresh::Fixed,
            latch_point: LatchPoint::new(model, seed),
            last_vblank: Instant::default(),
            sequence: 0,
            next: None,
            resting: true,
        }
    }

    /// The next step, which stays the same until [`Self::complete`]. `None` while there is none to
    /// wait for. A change of grid or refresh takes effect after the vblank under way.
    pub fn next(&mut self, now: Instant, commit_waits: bool) -> Option<Step> {
        if self.next.is_none() {
            self.next = self.plan(now, commit_waits).map(Step::Latch);
            self.resting = self.next.is_none();
        }
        self.next
    }

    pub fn complete(&mut self) {
        self.next = match self.next {
            Some(Step::Latch(vblank)) => Some(Step::Vblank(vblank)),
            Some(Step::Vblank(vblank)) => {
                (self.last_vblank, self.sequence) = (vblank.at, vblank.sequence);
                None
            }
            None => None,
        };
    }

    fn plan(&mut self, now: Instant, commit_waits: bool) -> Option<Vblank> {
        let period = self.grid.period();
        let earliest = self.last_vblank + period;
        let (at, lead) = match self.refresh {
            Refresh::Fixed => {
                // A stall's vblanks are caught up and counted, as a display's would be.
                let from = if self.resting { now + period } else { earliest };
                let lead = self.latch_point.next_lead(period);
                (self.grid.at_or_after(from), lead)
            }
            Refresh::Variable if commit_waits => (earliest.max(now + VARIABLE_LEAD), VARIABLE_LEAD),
            Refresh::Variable | Refresh::Blanked => return None,
        };
        Some(Vblank {
            latch: at - lead,
            at,
            sequence: self.sequence + 1,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(ms: u64) -> Instant {
        Instant::from_ns(ms * 1_000_000)
    }

    fn grid(period_ms: i64) -> Grid {
        Grid::new(ms(0), Span::from_ms(period_ms)).unwrap()
    }

    fn next_vblank(scanout: &mut Scanout, now: Instant) -> (Instant, u64) {
        let vblank = scanout.next(now, true).unwrap().vblank();
        scanout.complete();
        assert_eq!(scanout.next(now, true), Some(Step::Vblank(vblank)));
        scanout.complete();
        (vblank.at, vblank.sequence)
    }

    #[test]
    fn vblanks_stay_on_the_grid_through_a_stall_and_a_mode_change() {
        let mut scanout = Scanout::new(grid(10), LatchModel::Moving, 1);
        assert_eq!(next_vblank(&mut scanout, ms(5_003)), (ms(5_020), 1));
        assert_eq!(next_vblank(&mut scanout, ms(5_077)), (ms(5_030), 2));
        scanout.grid = grid(25);
        assert_eq!(next_vblank(&mut scanout, ms(5_077)), (ms(5_075), 3));
    }

    #[test]
    fn variable_refresh_waits_for_a_commit_and_a_blank_screen_for_nothing() {
        let mut scanout = Scanout::new(grid(10), LatchModel::Moving, 1);
        scanout.refresh = Refresh::Variable;
        assert_eq!(scanout.next(ms(5_000), false), None);
        let first = ms(5_003) + VARIABLE_LEAD;
        assert_eq!(next_vblank(&mut scanout, ms(5_003)).0, first);
        let second = next_vblank(&mut scanout, ms(5_004)).0;
        assert_eq!(second - first, Span::from_ms(10));
        scanout.refresh = Refresh::Blanked;
        assert_eq!(scanout.next(ms(5_100), true), None);
    }
}
