//! The display's rate and the cap, as a session's status gives them.

use crate::even;
use vpace_rt_daemon::Status;
use vpace_uapi::{Cap, CapSetting, Rate, Span};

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
pub fn cap_in_force(status: &Status) -> CapSetting {
    let games_own = || {
        let client = status.clients.last()?;
        let cap = Cap::Rate(Rate::from_hz(client.cap)?);
        Some(CapSetting::of(cap, client.auto_need_us.is_some()))
    };
    let sessions = (status.cap_setting).map(|cap| CapSetting::of(cap, status.auto_cap));
    sessions.or_else(games_own).unwrap_or(Cap::Off.into())
}

/// While the cap is `auto`, what the newest game has picked.
pub fn auto_pick(status: &Status) -> Option<Rate> {
    let picking = status.clients.iter().filter(|it| it.auto_need_us.is_some());
    Rate::from_hz(picking.max_by_key(|client| client.fps.is_some())?.cap)
        .filter(|_| cap_in_force(status) == CapSetting::Auto)
}

pub fn cap(status: &Status) -> String {
    let setting = cap_in_force(status);
    let CapSetting::Fixed(cap) = setting else {
        let picked = |rate: Rate| format!("{} ({setting})", even::hz(rate.interval()));
        return auto_pick(status).map_or(setting.to_string(), picked);
    };
    match (cap, cap.interval(period(status))) {
        (Cap::Rate(_), _) | (_, None) => cap.to_string(),
        (_, Some(interval)) => format!("{} ({cap})", even::hz(interval)),
    }
}

pub fn advice(status: &Status, setting: CapSetting) -> Option<String> {
    let (cap, period) = (setting.ceiling(), grid_period(status)?);
    even::advice(cap, period).filter(|_| {
        even::is_certain(
            cap,
            period,
            status.grid.as_ref().is_some_and(|grid| grid.settled),
        )
    })
}
