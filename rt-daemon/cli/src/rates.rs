//! The display's rate and the cap, as a session's status gives them.

use crate::commands::session;
use crate::even;
use crate::game::Environment;
use vpace_rt_daemon::{Client, Game, Status};
use vpace_uapi::controls::Ceilings;
use vpace_uapi::{Cap, CapSetting, Rate, Span, env};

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

/// The session's cap, else the game's own.
pub fn cap_in_force(status: &Status) -> CapSetting {
    let games_own = || {
        let game = session::game(status)?;
        let client = status.clients.iter().rfind(|it| it.pid == game.pid)?;
        // What it keeps to may be a cap that applies only for now.
        let environment = Environment::of(game.pid);
        if has_ceilings(client) && environment.get(env::ENABLE).is_some() {
            return environment.get(env::CAP)?.parse().ok();
        }
        let cap = Cap::Rate(Rate::from_hz(client.cap)?);
        Some(CapSetting::of(cap, client.auto_need_us.is_some()))
    };
    let sessions = (status.cap_setting).map(|cap| CapSetting::of(cap, status.auto_cap));
    sessions.or_else(games_own).unwrap_or(Cap::Off.into())
}

/// The first release's layer knows none, and one that only observes keeps to none.
fn has_ceilings(client: &Client) -> bool {
    client.api.is_some() && client.row != 0
}

/// The game's background or battery cap, by name and rate, if that is lower than `usual`.
fn ceiling(status: &Status, game: &Game, usual: Cap) -> Option<(&'static str, Span)> {
    let ceilings = Ceilings {
        background: game.background_cap,
        battery: game.battery_cap,
    };
    (status.clients.iter()).find(|it| it.pid == game.pid && has_ceilings(it))?;
    let (name, cap) = ceilings.below(usual, period(status))?;
    Some((name, cap.interval(period(status))?))
}

/// `background` or `battery`, if that is the cap that the client says it keeps to.
pub fn binding_ceiling(status: &Status, client: &Client) -> Option<&'static str> {
    let game = status.games.iter().find(|game| game.pid == client.pid)?;
    let (name, interval) = ceiling(status, game, status.cap_setting.unwrap_or(Cap::Off))?;
    ((interval.as_hz() / client.cap - 1.0).abs() < 0.01).then_some(name)
}

/// While the cap is `auto`, what the newest game has picked.
pub fn auto_pick(status: &Status) -> Option<Rate> {
    let picking = (status.clients.iter())
        .filter(|it| it.auto_need_us.is_some() && binding_ceiling(status, it).is_none());
    Rate::from_hz(picking.max_by_key(|client| client.fps.is_some())?.cap)
        .filter(|_| cap_in_force(status) == CapSetting::Auto)
}

/// The cap, and any lower one that binds for now.
pub fn caps(status: &Status) -> String {
    let usual = auto_pick(status).map_or(cap_in_force(status).ceiling(), Cap::Rate);
    let lower = session::game(status).and_then(|game| ceiling(status, game, usual));
    let lower = lower.map_or(String::new(), |(name, interval)| {
        format!(
            ", but for now the {name} cap of {} binds",
            even::hz(interval)
        )
    });
    cap(status) + &lower
}

fn cap(status: &Status) -> String {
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
