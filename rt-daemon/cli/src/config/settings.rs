//! What the file says, and which of it applies to a game.

use super::keys;
use crate::game::Game;
use crate::variable::Switch;
use std::collections::BTreeMap;
use vpace_uapi::client::Prefer;
use vpace_uapi::controls::Bindings;
use vpace_uapi::{Cap, CapSetting, Generation, PresentMode};

/// What one section says. `None` leaves the choice to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    pub cap: Option<CapSetting>,
    /// What `vpace cap next` steps through.
    pub caps: Option<Vec<CapSetting>>,
    pub background_cap: Option<Cap>,
    pub battery_cap: Option<Cap>,
    pub present_mode: Option<PresentMode>,
    pub prefer: Option<Prefer>,
    pub generation: Option<Generation>,
    pub translator_settings: Option<Switch>,
}

impl Settings {
    fn or(self, other: &Self) -> Self {
        Self {
            cap: self.cap.or(other.cap),
            caps: self.caps.or_else(|| other.caps.clone()),
            background_cap: self.background_cap.or(other.background_cap),
            battery_cap: self.battery_cap.or(other.battery_cap),
            present_mode: self.present_mode.or(other.present_mode),
            prefer: self.prefer.or(other.prefer),
            generation: self.generation.or(other.generation),
            translator_settings: self.translator_settings.or(other.translator_settings),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    pub(super) defaults: Settings,
    /// By name in lower case.
    pub(super) games: BTreeMap<String, Settings>,
    pub(super) steam: BTreeMap<u64, Settings>,
    pub(super) keys: Option<Bindings>,
}

impl Config {
    pub(crate) fn bindings(&self) -> Bindings {
        self.keys.unwrap_or_else(keys::default_bindings)
    }

    /// Key by key: the executable's section, else the Steam app's, else the defaults.
    pub(crate) fn settings(&self, game: &Game) -> Settings {
        let by_name = game.names.iter().flat_map(|name| {
            let name = name.to_lowercase();
            [Some(name.as_str()), name.strip_suffix(".exe")].map(|name| self.games.get(name?))
        });
        let by_id = game.steam_id.and_then(|id| self.steam.get(&id));
        (by_name.chain([by_id, Some(&self.defaults)]).flatten())
            .fold(Settings::default(), Settings::or)
    }
}
