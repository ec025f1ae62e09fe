//! Acts for a player who has no terminal: gives each game its keys and its background and battery
//! caps, and does what the keys ask.

use super::config_sync::ConfigSync;
use crate::commands::cap::{self, Choice};
use crate::commands::frame_log;
use crate::desktop::notify::Notifier;
use crate::desktop::power;
use crate::game::Game;
use crate::rates;
use crate::terminal::say;
use anyhow::Context;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::time::Duration;
use vpace_rt_daemon::internals::Presses;
use vpace_rt_daemon::{Error, Host};
use vpace_uapi::controls::{Controls, KeyAction};

/// The kernel's own notice of a change does not reach a container.
const POWER_CHECK: Duration = Duration::from_secs(2);

pub struct Player {
    presses: Presses,
    games: Vec<Playing>,
    supplies: PathBuf,
    watches_power: bool,
    notifier: Option<Notifier>,
}

struct Playing {
    pid: u32,
    game: Game,
    told: Option<Controls>,
}

impl Player {
    pub fn new(host: &Host) -> Result<Self, Error> {
        Ok(Self {
            presses: host.presses()?,
            games: Vec::new(),
            supplies: power::folder(),
            watches_power: false,
            notifier: None,
        })
    }

    /// Call [`Self::step`] when this is readable, or after [`Self::timeout`].
    pub fn fd(&self) -> BorrowedFd<'_> {
        self.presses.as_fd()
    }

    pub fn timeout(&self) -> Option<Duration> {
        self.watches_power.then_some(POWER_CHECK)
    }

    pub fn set_games(&mut self, games: &[vpace_rt_daemon::Game], config: &ConfigSync) {
        self.games = Vec::from_iter(games.iter().map(|game| Playing {
            pid: game.pid,
            game: config.identify(Some(game)).0,
            told: None,
        }));
    }

    pub fn step(&mut self, host: &Host, config: &ConfigSync) -> Result<(), Error> {
        while let Some((pid, action)) = self.presses.next()? {
            let done = self.act(host, config, pid, action);
            let done = done.inspect_err(|failure| say!("{failure:#}"));
            (self.notifier.get_or_insert_with(Notifier::start))
                .show(done.unwrap_or_else(|failure| format!("{failure:#}")));
        }
        self.watches_power = false;
        for playing in &mut self.games {
            let settings = config.file().settings(&playing.game);
            let unplugged = (settings.battery_cap).and_then(|_| power::on_battery(&self.supplies));
            self.watches_power |= unplugged.is_some();
            let controls = Controls {
                keys: Some(config.file().bindings()),
                background_cap: settings.background_cap,
                battery_cap: settings.battery_cap.filter(|_| unplugged == Some(true)),
            };
            if playing.told != Some(controls) {
                host.set_controls(playing.pid, controls)?;
                playing.told = Some(controls);
            }
        }
        Ok(())
    }

    /// Says what it did.
    fn act(
        &self,
        host: &Host,
        config: &ConfigSync,
        pid: u32,
        action: KeyAction,
    ) -> anyhow::Result<String> {
        let status = host.peek()?;
        let game =
            (status.games.iter().find(|game| game.pid == pid)).context("the game has ended")?;
        let choice = match action {
            KeyAction::Log if game.frame_log.is_some() => return frame_log::stop(host, game),
            KeyAction::Log => return frame_log::start(host, &status, game, None),
            KeyAction::Previous => Choice::Previous,
            KeyAction::Next => Choice::Next,
            KeyAction::Toggle => Choice::Toggle,
        };
        let settings = || config.file().settings(&config.identify(Some(game)).0);
        host.set_cap_setting(Some(cap::choose(choice, &status, Some(game), settings)))?;
        Ok(format!("{}: cap {}", game.name, rates::caps(&host.peek()?)))
    }
}
