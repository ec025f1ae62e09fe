//! Decides each game's settings, and says where each came from. Nothing else ranks one source over
//! another. It reads no clock, file or variable. `docs/reference/settings.md` has the order.

mod choices;
pub mod even;
mod program;
#[cfg(test)]
mod tests;

pub use choices::{Choice, Origin};
pub use program::{Launch, Program};

use crate::config::{Config, Section, Settings, Switch, optional_text};
use choices::{Choices, Layer};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vpace_uapi::controls::{Controls, GameSettings};
use vpace_uapi::{Cap, CapSetting, Span};

const OFF: CapSetting = CapSetting::Fixed(Cap::Off);

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// `None` where the player's settings are off.
    config: Option<Config>,
    pub on_battery: bool,
    /// Stands in for a game in the session's default: what `vpace run` was asked to start, if any.
    session: Program,
    /// By their connections.
    pub programs: BTreeMap<u64, Program>,
    pub(crate) choices: Choices,
}

/// What one game gets, or the session by default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Decided {
    pub settings: Settings,
    /// By the keys of those that are set.
    pub settings_from: BTreeMap<String, Origin>,
    /// It is no game, and gets nothing that is meant for one.
    pub launcher: bool,
    /// The cap that a toggle would give.
    #[serde(with = "optional_text")]
    pub toggles_to: Option<CapSetting>,
}

impl Policy {
    pub fn new(config: Option<Config>, session: Program) -> Self {
        Self {
            config,
            session,
            ..Self::default()
        }
    }

    pub fn decide(&self, program: &Program) -> Decided {
        let chosen = self.choices.in_force(program.pid);
        self.merge(program, self.is_launcher(program), &chosen)
    }

    pub fn session_default(&self) -> Decided {
        self.merge(&self.session, false, &self.choices.in_force(0))
    }

    fn merge(&self, program: &Program, launcher: bool, chosen: &[Choice]) -> Decided {
        let layers = self.layers(program, launcher, chosen);
        let (mut settings, mut settings_from) = (Settings::default(), BTreeMap::new());
        for (origin, layer) in &layers {
            settings.fill_from(layer);
            for (key, _) in layer.entries() {
                settings_from.entry(key.into()).or_insert(*origin);
            }
        }
        let replaced = chosen.iter().filter(|it| it.key() == "cap");
        let earlier = (replaced.map(|it| it.replaced)).chain(layers.iter().map(|it| it.1.cap));
        let toggles_to = match settings.cap.unwrap_or(OFF) {
            OFF => earlier.flatten().find(|cap| *cap != OFF),
            _ => Some(OFF),
        };
        Decided {
            settings,
            settings_from,
            launcher,
            toggles_to,
        }
    }

    /// Every source that speaks of this program, the strongest first.
    fn layers(&self, program: &Program, launcher: bool, chosen: &[Choice]) -> Vec<Layer> {
        let is_newer = |choice: &&Choice| choice.at.as_ns() > program.launch.at_ns;
        let file = |origin, section: Section| Some((origin, self.config.as_ref()?.get(&section)));
        let by_name = |name| file(Origin::Game, Section::new("game", name));
        let own = [true, false].map(|is_engine| program.own_section(is_engine));
        let saved = own.into_iter().filter(|section| section.table == "saved");
        let steam = program.steam_id.map(|id| Section::new("steam", id));
        let mut first_run = self.session.launch.flags.clone();
        first_run.fill_from(&self.session.variables);

        // A command with no game sets a default, unless it changes a flag of one that is starting.
        let (defaults, others): (Vec<_>, Vec<_>) = chosen.iter().partition(|it| {
            let changes_flag = is_newer(it) && program.launch.flags.get(it.key()).is_some();
            (it.origin, it.game) == (Origin::Command, None) && !changes_flag
        });
        let (newer, older): (Vec<_>, Vec<_>) = others.into_iter().partition(is_newer);
        let started_by = (program.launch.names.iter().filter_map(by_name))
            .filter(|(_, it)| it.launcher != Some(Switch(true)));

        let mut layers = Vec::from_iter(newer.into_iter().map(Choice::layer));
        layers.push((Origin::Flag, program.launch.flags.clone()));
        layers.extend(older.into_iter().map(Choice::layer));
        layers.push((Origin::Variable, program.variables.clone()));
        layers.extend(saved.filter_map(|section| file(Origin::Saved, section)));
        layers.extend(by_name(&program.name));
        layers.extend(started_by);
        layers.extend(steam.and_then(|section| file(Origin::Steam, section)));
        layers.extend(defaults.into_iter().map(Choice::layer));
        layers.push((Origin::Session, first_run));
        if launcher {
            // The rest is meant for its game.
            layers = Vec::from_iter(chosen.iter().map(Choice::layer));
            layers.extend(by_name(&program.name));
        }
        layers.extend((self.config.iter()).map(|it| (Origin::Defaults, it.defaults.clone())));
        layers
    }

    /// What the section under a program's own name says of it.
    fn declared(&self, program: &Program, key: fn(Settings) -> Option<Switch>) -> Option<bool> {
        let section = Section::new("game", &program.name);
        Some(key(self.config.as_ref()?.get(&section))?.0)
    }

    /// Some games are built on a browser, so one is a launcher only beside a program that is not.
    fn is_launcher(&self, program: &Program) -> bool {
        let known = |it: &Program| {
            let declared = self.declared(it, |it| it.launcher);
            declared.or(it.is_named_for_a_job().then_some(true))
        };
        let is_its_game = |it: &Program| {
            let started_together = (&it.launch, it.steam_id) == (&program.launch, program.steam_id);
            started_together && it.launch.at_ns != 0 && !known(it).unwrap_or(it.is_browser)
        };
        known(program)
            .unwrap_or_else(|| program.is_browser && self.programs.values().any(is_its_game))
    }

    /// Where a save for this game goes.
    pub fn section(&self, program: &Program) -> Section {
        if self.is_launcher(program) {
            return Section::new("game", &program.name);
        }
        let is_engine = self.declared(program, |it| it.engine);
        program.own_section(is_engine.unwrap_or_else(|| program.is_named_as_an_engine()))
    }

    /// A choice for a game that has gone is dropped.
    pub fn choose(&mut self, mut choice: Choice) {
        let before = match (self.programs.values()).find(|it| Some(it.pid) == choice.game) {
            Some(program) => self.decide(program),
            None if choice.game.is_none() => self.session_default(),
            None => return,
        };
        choice.replaced = before.settings.cap;
        self.choices.add(choice);
    }

    /// A connection has ended, and with it a game's choices or a host's scoped ones.
    pub fn leave(&mut self, connection: u64) {
        self.programs.remove(&connection);
        for program in self.programs.values_mut() {
            program.trial.take_if(|(by, _)| *by == connection);
        }
        let is_here = |pid| self.programs.values().any(|it| it.pid == pid);
        (self.choices.0).retain(|it| it.scope != Some(connection) && it.game.is_none_or(is_here));
    }

    /// A choice gives way to an edit that changes what its game would have without it.
    pub fn edit(&mut self, config: Config) {
        let before = self.clone();
        self.config = Some(config);
        let mut options = before.choices.0.clone();
        options.retain(|it| it.origin == Origin::Daemon);
        let session = before.programs.is_empty().then_some(&before.session);
        for program in before.programs.values().chain(session) {
            let untouched = |it: &Self| it.merge(program, it.is_launcher(program), &options);
            let (old, new) = (untouched(&before).settings, untouched(self).settings);
            for mut choice in before.choices.in_force(program.pid) {
                if old.get(choice.key()) != new.get(choice.key()) {
                    choice.game = Some(program.pid).filter(|pid| *pid != 0);
                    (choice.scope, choice.undone) = (None, true);
                    self.choices.add(choice);
                }
            }
        }
    }

    /// The background cap and the battery cap, each only while it applies.
    pub fn ceilings(&self, program: &Program, own: &Settings) -> [Option<Cap>; 2] {
        let hosts = program.controls.unwrap_or_default();
        let background = hosts.background_cap.or(own.background_cap);
        [
            background.filter(|_| program.focused == Some(false)),
            (hosts.ceiling).or(own.battery_cap.filter(|_| self.on_battery)),
        ]
    }

    /// What this program's shim is told, on a display of this period.
    pub fn controls(&self, program: &Program, decided: &Decided, period: Option<Span>) -> Controls {
        let (own, launcher) = (&decided.settings, decided.launcher);
        let keys = self.config.as_ref().map(Config::bindings);
        let hosts_keys = program.controls.map(|it| it.keys.unwrap_or_default());
        let caps = self.ceilings(program, own).into_iter();
        let caps = caps.chain([own.cap.map(CapSetting::ceiling)]).flatten();
        Controls {
            keys: hosts_keys.or(keys.map(|it| if launcher { Default::default() } else { it })),
            background_cap: None,
            ceiling: caps.max_by_key(|cap| cap.interval(period)),
            plain: program.trial.and_then(|(_, phase)| phase),
            settings: Some(GameSettings {
                // Told nothing, a launcher would go by the game's variable.
                cap: own.cap.or(launcher.then_some(OFF)),
                container_mode: own.present_mode,
                prefer: own.prefer,
                generation: own.generation,
                launcher: Some(launcher),
            }),
        }
    }
}
