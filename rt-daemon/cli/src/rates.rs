//! The display's rate and the cap, as a session's status gives them.

use crate::even;
use vpace_rt_daemon::Status;
use vpace_uapi::{Cap, Rate, Span};

/// The period that decides what a cap divides: the mode's own until the fit has settled.
pub fn period(status: &Status) -> Option<Span> {
    let ns = match &status.grid {
        Some(grid) if grid.settled => grid.period_ns,
        grid => (status.nominal_period_ns).or(grid.as_ref().map(|grid| grid.period_ns))?,
    };
    Some(Span::from_ns(ns as i64))
}

/// The same, but only on a grid: under variable refresh no cap is uneven.
pub fn grid_period(status: &Status) -> Option<Span> {
    status.grid.as_ref().and(period(status))
}

/// The session's cap, else the newest game's own.
pub fn cap_in_force(status: &Status) -> Cap {
    let games_own = || Rate::from_hz(status.clients.last()?.cap).map(Cap::Rate);
    status.cap_setting.or_else(games_own).unwrap_or(Cap::Off)
}

pub fn cap(status: &Status) -> String {
    let cap = cap_in_force(status);
    match (cap, cap.interval(period(status))) {
        (Cap::Rate(_), _) | (_, None) => cap.to_string(),
        (_, Some(interval)) => format!("{} ({cap})", even::hz(interval)),
    }
}

pub fn advice(status: &Status, cap: Cap) -> Option<String> {
    let period = grid_period(status)?;
    even::advice(cap, period).filter(|_| {
        even::is_certain(
            cap,
            period,
            status.grid.as_ref().is_some_and(|grid| grid.settled),
        )
    })
}
