//! The game, the display's rate and the cap, as a status gives them.

use super::{Client, Game, Status};
use crate::policy::even;
use vpace_uapi::client::GatePoint;
use vpace_uapi::controls::KeyAction;
use vpace_uapi::{Cap, CapSetting, Rate, Span};

impl Game {
    /// The highest is "the game": the one that has the focus or last had it, else the newest.
    pub fn rank(&self) -> impl Ord + use<> {
        let (is_game, focused) = (!self.decided.launcher, self.focused == Some(true));
        (is_game, focused, self.focused_ns, self.attached_ns)
    }
}

impl Client {
    /// Whether its frames are timed from before the game reads input.
    pub fn sees_input(&self) -> bool {
        self.gate_point.is_some_and(|it| it != GatePoint::Acquire)
    }
}

/// It is a launcher only if that is named.
pub fn the_game<'a>(all: impl Iterator<Item = &'a Game>, named: Option<u32>) -> Option<&'a Game> {
    let games = all.filter(|it| Some(it.pid) == named || !it.decided.launcher);
    games.max_by_key(|it| (Some(it.pid) == named, it.rank()))
}

impl Status {
    /// The game whose settings the status gives.
    pub fn the_game(&self) -> Option<&Game> {
        the_game(self.games.iter(), self.game)
    }

    /// The period that decides what a cap divides: the mode's own until the fit has settled.
    pub fn period(&self) -> Option<Span> {
        let ns = match &self.grid {
            Some(grid) if grid.settled => grid.period_ns,
            grid => (self.nominal_period_ns).or(grid.as_ref().map(|grid| grid.period_ns))?,
        };
        Some(Span::from_ns(ns as i64))
    }

    /// The same, but only on a grid: under variable refresh no cap is uneven.
    pub fn grid_period(&self) -> Option<Span> {
        self.grid.as_ref().and(self.period())
    }

    pub fn cap_in_force(&self) -> CapSetting {
        CapSetting::of(self.cap_setting.unwrap_or(Cap::Off), self.auto_cap)
    }

    /// The cap that this key leads to.
    pub fn stepped(&self, key: KeyAction) -> CapSetting {
        let list = self.decided.settings.caps.as_ref().map(|it| &it.0[..]);
        // Where `auto` is not a step of its own, go on from the cap that it picked.
        let picked =
            (self.auto_pick()).filter(|_| list.is_none_or(|it| !it.contains(&CapSetting::Auto)));
        let from = picked.map_or(self.cap_in_force(), |rate| Cap::Rate(rate).into());
        let period = self.period().unwrap_or(Cap::ASSUMED_PERIOD);
        match key {
            KeyAction::Next => even::next(from, list, period),
            KeyAction::Previous => even::previous(from, list, period),
            KeyAction::Toggle => (self.decided.toggles_to).unwrap_or(Cap::RefreshOver(1).into()),
            _ => self.cap_in_force(),
        }
    }

    /// The game's background or battery cap, by name and interval, if that is lower than `usual`.
    fn ceiling(&self, game: &Game, usual: Cap) -> Option<(&'static str, Span)> {
        let caps = [game.background_cap, game.battery_cap];
        (["background", "battery"].into_iter().zip(caps))
            .filter_map(|(name, cap)| Some((name, cap?.interval(self.period())?)))
            .filter(|(_, interval)| Some(*interval) > usual.interval(self.period()))
            .max_by_key(|(_, interval)| *interval)
    }

    /// `background` or `battery`, if that is the cap that the client says it keeps to.
    pub fn binding_ceiling(&self, client: &Client) -> Option<&'static str> {
        let game = self.games.iter().find(|game| game.pid == client.pid)?;
        let usual = game.decided.settings.cap.map(CapSetting::ceiling);
        let (name, interval) = self.ceiling(game, usual.unwrap_or(Cap::Off))?;
        ((interval.as_hz() / client.cap - 1.0).abs() < 0.01).then_some(name)
    }

    /// While the cap is `auto`, what the game has picked.
    fn auto_pick(&self) -> Option<Rate> {
        let pid = self.the_game().filter(|_| self.auto_cap)?.pid;
        let picking = (self.clients.iter().filter(|it| it.pid == pid))
            .filter(|it| it.auto_need_us.is_some() && self.binding_ceiling(it).is_none());
        Rate::from_hz(picking.max_by_key(|client| client.fps.is_some())?.cap)
    }

    /// The cap in words, with any lower one that binds for now.
    pub fn cap_text(&self) -> String {
        let (setting, picked) = (self.cap_in_force(), self.auto_pick());
        let usual = picked.map_or(setting.ceiling(), Cap::Rate);
        let is_plain = matches!(setting, CapSetting::Fixed(Cap::Rate(_)) | CapSetting::Auto);
        let text = match usual.interval(self.period()) {
            Some(it) if picked.is_some() || !is_plain => format!("{} ({setting})", even::hz(it)),
            _ => setting.to_string(),
        };
        let Some((name, lower)) = self.the_game().and_then(|it| self.ceiling(it, usual)) else {
            return text;
        };
        let hz = even::hz(lower);
        format!("{text}, but for now the {name} cap of {hz} binds")
    }

    /// What to tell someone whose cap cannot be even.
    pub fn advice(&self) -> Option<String> {
        let settled = self.grid.as_ref()?.settled;
        even::advice(self.cap_setting?, self.period()?, settled)
    }
}
