//! What the hold did, and its line in the log.

use core::fmt;

/// Displays as the hold's periodic log line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HoldCounters {
    /// Commits held, each counted once.
    pub deferred: u64,
    /// Paints that showed a commit one paint late.
    pub carried_paints: u64,
    /// The longest run of those.
    pub max_run: u32,
    /// Carries ended by the bound.
    pub collapsed: u64,
    /// Held commits dropped for a newer one, collapses aside.
    pub replaced: u64,
    pub vblanks: u64,
}

impl HoldCounters {
    pub(super) const VBLANKS_PER_REPORT: u64 = 600;

    pub(super) fn acted(&self) -> bool {
        self.deferred + self.carried_paints + self.collapsed > 0
    }
}

impl fmt::Display for HoldCounters {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            deferred,
            carried_paints,
            max_run,
            collapsed,
            replaced,
            vblanks,
        } = self;
        write!(
            f,
            "mailbox_hold: deferred={deferred} carried_paints={carried_paints} max_run={max_run} \
             collapsed={collapsed} replaced={replaced} over {vblanks} vblanks"
        )
    }
}
