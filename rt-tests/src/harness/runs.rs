//! Judging whole runs on a machine that sometimes spoils one.

use super::awake::Awake;
use super::patience::{SPOILT_STEAL_PERCENT, Ticks};
use std::time::Duration;

const MOST_RUNS: usize = 6;
/// How many seconds to wait, before a repeat, for the hypervisor to leave the machine alone.
const LONGEST_REST: usize = 45;

/// What one run showed.
pub enum Verdict<T> {
    Good(T),
    Bad,
    /// A floor beside it was bad too.
    Spoilt,
}

impl From<bool> for Verdict<()> {
    fn from(good: bool) -> Self {
        if good { Self::Good(()) } else { Self::Bad }
    }
}

/// Plays `run`, which scores all that it played. Two bad runs on a calm machine fail, as one may
/// be a rare draw of work and latch. Runs that the machine or their floor spoilt are repeated, up to
/// six runs in all.
pub fn whole_run<T>(run: impl FnMut() -> Verdict<T>) -> Result<T, &'static str> {
    let awake = Awake::keep();
    judge(run, || awake.stalls(), rest)
}

fn judge<T>(
    mut run: impl FnMut() -> Verdict<T>,
    stalls: impl Fn() -> u64,
    rest: impl Fn(),
) -> Result<T, &'static str> {
    let mut failed_once = false;
    for runs in 1..=MOST_RUNS {
        let before = stalls();
        match (run(), stalls() - before) {
            (Verdict::Good(found), _) => return Ok(found),
            (Verdict::Bad, 0) if failed_once => return Err("two runs were bad on a calm machine"),
            (Verdict::Bad, 0) => failed_once = true,
            (_, stalls) => eprintln!("run {runs} is spoilt; the machine stalled {stalls} times"),
        }
        if runs < MOST_RUNS {
            rest();
        }
    }
    Err("no run was good, and the machine was seldom calm")
}

fn rest() {
    for _ in 0..LONGEST_REST * 2 {
        let before = Ticks::read();
        std::thread::sleep(Duration::from_millis(500));
        if Ticks::read().steal_percent_since(before) <= SPOILT_STEAL_PERCENT {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    /// Each letter is a run: good, bad, bad while the machine stalls, or beside a spoilt floor.
    fn passes_after(script: &str) -> (bool, usize) {
        let (mut runs, stalls) = (script.chars(), Cell::new(0));
        let run = || match runs.next().unwrap() {
            'g' => Verdict::Good(()),
            's' => Verdict::Spoilt,
            letter => {
                stalls.set(stalls.get() + u64::from(letter == 'B'));
                Verdict::Bad
            }
        };
        let passed = judge(run, || stalls.get(), || ()).is_ok();
        (passed, script.len() - runs.count())
    }

    #[test]
    fn two_bad_runs_fail_and_spoilt_ones_are_not_repeated_for_ever() {
        assert_eq!(passes_after("bbg"), (false, 2));
        assert_eq!(passes_after("sBg"), (true, 3));
        assert_eq!(passes_after("bsbg"), (false, 3));
        assert_eq!(passes_after("sssBBBg"), (false, 6));
    }
}
