//! The latch, with commits known by number.

use crate::arguments::{TextFn, invalid, present_mode, required, text_sink};
use crate::result::{Code, fail, guard};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use vpace_rt_daemon::{Error, FeedError};
use vpace_uapi::latch::{Hold, Latch};
use vpace_uapi::{Grid, Limiter, Span};

/// One window's waiting commits. It needs no daemon, and belongs to one thread at a time. Its
/// setters, commit and paint never block or allocate.
pub struct WindowLatch(Latch<u64>);

#[repr(C)]
pub struct HoldSettings {
    pub enabled: bool,
    /// How many paints in a row may show a carried commit; 0 is no bound.
    pub max_carry: u32,
}

/// The counters of the hold's log line, since the latch was made.
#[repr(C)]
pub struct HoldTotals {
    pub deferred: u64,
    pub carried_paints: u64,
    pub max_run: u64,
    pub collapsed: u64,
    pub replaced: u64,
    pub vblanks: u64,
}

/// Reads the hold's variables and properties; call it once. `log` gets a line for each bad value,
/// then one with the outcome.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_hold_resolve(
    daemon_attached: bool,
    hold: Option<&mut MaybeUninit<HoldSettings>>,
    log: TextFn,
    user: *mut c_void,
) -> Code {
    guard(|| {
        let (out, log) = (required("hold", hold)?, text_sink("log", log, user)?);
        let hold = Hold::from_system(daemon_attached, |bad| log(&bad));
        log(&hold);
        out.write(HoldSettings {
            enabled: hold.enabled,
            max_carry: hold.max_carry,
        });
        Ok(())
    })
}

/// A latch on a 60 Hz display, with an idle limiter. On failure `*latch` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_latch_new(
    hold: Option<&HoldSettings>,
    latch: Option<&mut MaybeUninit<Option<Box<WindowLatch>>>>,
) -> Code {
    guard(|| {
        let latch = required("latch", latch)?.write(None);
        let given = required("hold", hold)?;
        let hold = if given.enabled { Hold::ON } else { Hold::OFF };
        let hold = hold.with_max_carry(given.max_carry);
        *latch = Some(Box::new(WindowLatch(Latch::new(hold))));
        Ok(())
    })
}

/// `period_ns` is the mode's own, even under variable refresh.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_latch_set_display(
    latch: Option<&mut WindowLatch>,
    period_ns: i64,
    variable_refresh: bool,
) -> Code {
    guard(|| {
        let (latch, period) = (required("latch", latch)?, Span::from_ns(period_ns));
        if !Grid::PERIODS.contains(&period) {
            return Err(Error::from(FeedError::Period { period_ns }).into());
        }
        latch.0.set_display(period, variable_refresh);
        Ok(())
    })
}

/// Engages the limiter for this window, which also lets the hold act. 0 leaves it unlimited.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_latch_set_limiter(
    latch: Option<&mut WindowLatch>,
    target_fps: u32,
) -> Code {
    guard(|| {
        required("latch", latch)?.0.set_limiter(match target_fps {
            0 => Limiter::Idle,
            _ => Limiter::Engaged { target_fps },
        });
        Ok(())
    })
}

/// Takes a commit whose buffer is ready; `commit` is any number but 0, such as an address.
/// `*discarded` is the one that it replaces, to be released and reported as discarded, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_latch_commit(
    latch: Option<&mut WindowLatch>,
    commit: u64,
    mode: u32,
    discarded: Option<&mut MaybeUninit<u64>>,
) -> Code {
    guard(|| {
        let (latch, discarded) = (required("latch", latch)?, required("discarded", discarded)?);
        let mode = present_mode(mode)?
            .ok_or_else(|| invalid("mode", mode, "a commit's mode cannot be unset"))?;
        if commit == 0 {
            return Err(invalid("commit", commit, "give any other number"));
        }
        let replaced = latch.0.commit(commit, mode);
        let replaced = replaced.map_err(|full| fail(Code::VPACE_ERROR_FULL, full))?;
        discarded.write(replaced.unwrap_or(0));
        Ok(())
    })
}

/// Call once for each vblank, at the last moment that can still reach it. `*shown` is the commit to
/// show there, or 0. Frame callbacks are due when there is one.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_latch_paint(
    latch: Option<&mut WindowLatch>,
    shown: Option<&mut MaybeUninit<u64>>,
) -> Code {
    guard(|| {
        let (latch, shown) = (required("latch", latch)?, required("shown", shown)?);
        shown.write(latch.0.paint().unwrap_or(0));
        Ok(())
    })
}

/// For when the window goes away: `*discarded` is the oldest waiting commit, or 0 once none is left.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_latch_withdraw(
    latch: Option<&mut WindowLatch>,
    discarded: Option<&mut MaybeUninit<u64>>,
) -> Code {
    guard(|| {
        let (latch, discarded) = (required("latch", latch)?, required("discarded", discarded)?);
        discarded.write(latch.0.withdraw().unwrap_or(0));
        Ok(())
    })
}

/// Call after each paint: `log` gets a line every 600 vblanks, if the hold acted in them.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_latch_report(
    latch: Option<&mut WindowLatch>,
    log: TextFn,
    user: *mut c_void,
) -> Code {
    guard(|| {
        let (latch, log) = (required("latch", latch)?, text_sink("log", log, user)?);
        if let Some(report) = latch.0.take_report() {
            log(&report);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn vpace_latch_get_totals(
    latch: Option<&WindowLatch>,
    totals: Option<&mut MaybeUninit<HoldTotals>>,
) -> Code {
    guard(|| {
        let counted = required("latch", latch)?.0.totals();
        required("totals", totals)?.write(HoldTotals {
            deferred: counted.deferred,
            carried_paints: counted.carried_paints,
            max_run: counted.max_run.into(),
            collapsed: counted.collapsed,
            replaced: counted.replaced,
            vblanks: counted.vblanks,
        });
        Ok(())
    })
}

/// NULL is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_latch_free(latch: Option<Box<WindowLatch>>) {
    drop(latch);
}
