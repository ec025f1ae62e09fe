//! What keys, commands and hosts have set, for whom, and for how long each choice stands.

use crate::config::Settings;
use serde::{Deserialize, Serialize};
use vpace_uapi::control::Request;
use vpace_uapi::{CapSetting, Instant};

/// Where a setting came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    Key,
    Command,
    Host,
    Flag,
    Daemon,
    Variable,
    Saved,
    Game,
    Steam,
    Session,
    Defaults,
    #[serde(other)]
    Unknown,
}

/// What one source says.
pub type Layer = (Origin, Settings);

#[derive(Clone, Debug)]
pub struct Choice {
    /// One that sets `None` hands the setting back to each game's flags, variables and config.
    pub request: Request,
    pub origin: Origin,
    pub at: Instant,
    /// The pid of the one game that it is for.
    pub game: Option<u32>,
    /// The connection that it ends with.
    pub scope: Option<u64>,
    /// The cap that it replaced, for a toggle to come back to.
    pub replaced: Option<CapSetting>,
    /// It sets nothing, and only hides the choices before it.
    pub undone: bool,
}

impl Choice {
    pub fn new(request: Request, origin: Origin, at: Instant) -> Self {
        Self {
            request,
            origin,
            at,
            game: None,
            scope: None,
            replaced: None,
            undone: false,
        }
    }

    /// Its key in [`Settings`], and its value there. `None` for a request that sets nothing.
    pub fn entry(&self) -> Option<(&'static str, Option<String>)> {
        Some(match self.request {
            Request::SetCap { cap } => ("cap", cap.map(|it| it.to_string())),
            Request::SetAutoCap => ("cap", Some(CapSetting::Auto.to_string())),
            Request::SetContainerMode { mode } => ("present_mode", mode.map(|it| it.to_string())),
            Request::SetPrefer { prefer } => ("prefer", prefer.map(|it| it.to_string())),
            Request::SetGeneration { generation } => ("generation", Some(generation.to_string())),
            Request::SetGenerationLead { .. } => ("generation_lead", None),
            Request::Pause | Request::Resume => ("paused", None),
            _ => return None,
        })
    }

    pub fn key(&self) -> &'static str {
        self.entry().unwrap_or_default().0
    }

    pub fn layer(&self) -> Layer {
        let mut settings = Settings::default();
        if let Some((key, Some(text))) = self.entry().filter(|_| !self.undone) {
            settings.set(key, &text).ok();
        }
        (self.origin, settings)
    }
}

/// Oldest first.
#[derive(Clone, Debug, Default)]
pub struct Choices(pub Vec<Choice>);

impl Choices {
    pub fn add(&mut self, new: Choice) {
        // Those that could never count again go. The daemon's own stay, as no edit undoes them.
        self.0.retain(|old| {
            (old.key() != new.key() || old.origin == Origin::Daemon)
                || new.scope.is_some() && old.scope != new.scope
                || new.game.is_some() && old.game != new.game
        });
        self.0.push(new);
    }

    /// The newest for each key, of those for this game and those for the whole session.
    pub fn in_force(&self, pid: u32) -> Vec<Choice> {
        let mut newest = Vec::<Choice>::new();
        for choice in self.0.iter().rev() {
            let is_hidden = newest.iter().any(|it| it.key() == choice.key());
            if choice.game.is_none_or(|game| game == pid) && !is_hidden {
                newest.push(choice.clone());
            }
        }
        newest
    }
}
