//! The census as the line that a player reads.

use core::fmt::{self, Display, Formatter};
use vpace_uapi::census::{Counters, Pacing};

/// The second is the running totals now and at the start of the window whose counters to print.
pub struct CensusLine<'a>(pub &'a Pacing, pub Option<(&'a Counters, &'a Counters)>);

impl Display for CensusLine<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self(pacing, window) = self;
        write!(
            f,
            "present mode: declared={} requested={} source={} route={} cap={} gate={} lsfg={}",
            pacing.declared,
            pacing.requested,
            pacing.source,
            pacing.route,
            pacing.cap.map_or(0.0, |rate| rate.hz()),
            pacing.gate,
            pacing.generation.code(),
        )?;
        window.map_or(Ok(()), |(now, then)| write_window(f, now, then))
    }
}

fn write_window(f: &mut Formatter, now: &Counters, then: &Counters) -> fmt::Result {
    let since = |total: fn(&Counters) -> Option<u64>| {
        total(now).map(|count| count.saturating_sub(total(then).unwrap_or(0)))
    };
    let latency_us = (now.commit_latency).map(|span| span.to_duration().as_micros() as u64);
    for (name, value) in [
        ("acquires", since(|all| Some(all.acquires))),
        ("commits", since(|all| Some(all.commits))),
        ("declared_fifo", since(|all| Some(all.declared_fifo))),
        ("declared_other", since(|all| Some(all.declared_other))),
        ("releases", since(|all| Some(all.releases))),
        ("feedback", since(|all| all.feedback)),
        ("presented", since(|all| all.presented)),
        ("discarded", since(|all| all.discarded)),
        ("fallback", since(|all| Some(all.fallback))),
        ("gate_holds", since(|all| Some(all.gate_holds))),
        ("gate_late", since(|all| Some(all.gate_late))),
        ("skipped", since(|all| Some(all.skipped))),
        ("slot_waits", since(|all| Some(all.slot_waits))),
        ("commit_lat_us", latency_us),
    ] {
        match value {
            Some(value) => write!(f, " {name}={value}")?,
            None => write!(f, " {name}=n/a")?,
        }
    }
    let [a, b, c, d, e] =
        core::array::from_fn(|at| now.spacing[at].saturating_sub(then.spacing[at]));
    write!(f, " spacing=[{a},{b},{c},{d},{e}]")
}
