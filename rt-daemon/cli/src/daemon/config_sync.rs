//! Keeps the session's settings in step with `config.toml` and with the newest game.

use super::config_watch::ConfigWatch;
use crate::config::Config;
use crate::game::{Environment, Game};
use crate::terminal::say;
use vpace_rt_daemon::{Error, Host, Options};
use vpace_uapi::client::Prefer;
use vpace_uapi::{CapSetting, Generation, PresentMode, env};

pub struct ConfigSync {
    config: Config,
    pub watch: ConfigWatch,
    /// What `vpace run` was asked to start, which may only be the launcher.
    launched: Game,
    game: Game,
    environment: Environment,
    cap_flag: bool,
    mode_flag: bool,
    prefer_flag: bool,
    cap: Setting<CapSetting>,
    mode: Setting<PresentMode>,
    prefer: Setting<Prefer>,
    generation: Setting<Generation>,
}

impl ConfigSync {
    pub fn new(options: &Options, prefer_flag: bool, launched: Game) -> Self {
        Self {
            watch: ConfigWatch::new(),
            config: Config::load_or_do_without(),
            game: launched.clone(),
            launched,
            environment: Environment::default(),
            cap_flag: options.cap_setting().is_some(),
            mode_flag: options.container_mode.is_some(),
            prefer_flag,
            prefer: Setting(None),
            cap: Setting(None),
            mode: Setting(None),
            generation: Setting(None),
        }
    }

    /// The last good one.
    pub fn file(&self) -> &Config {
        &self.config
    }

    /// A game goes by its own name, and then by that of what was launched.
    pub fn identify(&self, game: Option<&vpace_rt_daemon::Game>) -> (Game, Environment) {
        let environment = game.map_or_else(Default::default, |it| Environment::of(it.pid));
        let attached = game.map(|game| Game::of_process(&game.name, &environment));
        let mut game = attached.unwrap_or_default();
        game.names.extend(self.launched.names.clone());
        game.steam_id = game.steam_id.or(self.launched.steam_id);
        (game, environment)
    }

    /// Takes the settings of this game, or with none, those of what was launched.
    pub fn set_game(
        &mut self,
        game: Option<&vpace_rt_daemon::Game>,
        host: &Host,
    ) -> Result<(), Error> {
        (self.game, self.environment) = self.identify(game);
        self.apply(host, Cause::Game)
    }

    /// Reads the file once it has changed and then lain still, so never half-saved.
    pub fn reload(&mut self, host: &Host) -> Result<(), Error> {
        if !self.watch.was_saved() {
            return Ok(());
        }
        match Config::load() {
            Ok(config) => self.config = config,
            Err(mistake) => say!("{mistake:#}; keeping the last good settings"),
        }
        self.apply(host, Cause::Save)
    }

    fn apply(&mut self, host: &Host, cause: Cause) -> Result<(), Error> {
        let (file, now) = (self.config.settings(&self.game), host.record());
        let has = |name| {
            self.environment
                .get(name)
                .is_some_and(|value| !value.is_empty())
        };

        let cap = file.cap.filter(|_| !self.cap_flag && !has(env::CAP));
        if self.cap.follow(cap, host.record().cap_setting(), cause) {
            host.set_cap_setting(cap)?;
        }
        let outranked = self.mode_flag || has(env::PRESENT_MODE) || has(env::MESA_PRESENT_MODE);
        let mode = file.present_mode.filter(|_| !outranked);
        if self.mode.follow(mode, now.container_mode, cause) {
            host.set_container_mode(mode)?;
        }
        let prefer = file
            .prefer
            .filter(|_| !self.prefer_flag && !has(env::PREFER));
        if self.prefer.follow(prefer, host.record().prefer, cause) {
            host.set_prefer(prefer)?;
        }
        let on = |generation: &Generation| *generation != Generation::OFF;
        let generation = file.generation.filter(on);
        if (self.generation).follow(generation, Some(now.generation).filter(on), cause) {
            host.set_generation(generation.unwrap_or_default())?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Save,
    Game,
}

/// What the file last wanted for one key.
struct Setting<T>(Option<T>);

impl<T: Copy + PartialEq> Setting<T> {
    /// Whether to set `wanted`. What a command has set gives way to an edit of that key, but not
    /// to other edits, nor to games coming and going.
    fn follow(&mut self, wanted: Option<T>, current: Option<T>, cause: Cause) -> bool {
        let before = std::mem::replace(&mut self.0, wanted);
        wanted != before && (cause == Cause::Save || current == before)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_stands_until_that_key_is_edited() {
        let mut cap = Setting(None);
        assert!(cap.follow(Some(60), None, Cause::Game));
        assert!(cap.follow(Some(30), Some(60), Cause::Game));
        let commanded = Some(45);
        assert!(!cap.follow(Some(30), commanded, Cause::Save));
        assert!(!cap.follow(Some(60), commanded, Cause::Game));
        assert!(cap.follow(Some(40), commanded, Cause::Save));
        assert!(cap.follow(None, Some(40), Cause::Save));
    }
}
