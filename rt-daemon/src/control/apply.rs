//! Carries the policy's decisions out: to each game, and to the page.

use super::Control;
use super::peer::{Peer, Role};
use crate::config::Config;
use crate::log::Level;
use crate::player::Job;
use crate::policy::{Policy, even};
use crate::publish::Settings;
use crate::source::Source;
use std::sync::atomic::Ordering::Relaxed;
use vpace_uapi::control::Request;
use vpace_uapi::message::ToGame;
use vpace_uapi::{Cap, CapSetting, Instant};

impl Control {
    /// Call it after any change to what the policy goes by.
    pub(super) fn apply_policy(&mut self) {
        let (period, policy) = (self.record().period(), &self.policy);
        let (mut caps, mut has_battery_cap) = (Vec::new(), false);
        for peer in &mut self.peers {
            let Role::Game(state) = &mut peer.role else {
                continue;
            };
            let (game, program) = (&mut state.identity, &policy.programs[&peer.id]);
            (game.decided, game.section) = (policy.decide(program), policy.section(program));
            let own = &game.decided.settings;
            [game.background_cap, game.battery_cap] = policy.ceilings(program, own);
            has_battery_cap |= own.battery_cap.is_some();
            let is_generated = own.generation.is_some_and(|it| it.code() != 0);
            let cap = (own.cap.filter(|_| !is_generated)).map_or(Cap::Off, CapSetting::ceiling);
            caps.extend((!game.decided.launcher).then_some(cap));
            let controls = policy.controls(program, &game.decided, period);
            if state.told.replace(controls) != Some(controls) {
                peer.send(&ToGame::Controls { controls }.encode());
            }
        }
        if let Some(player) = &mut self.player {
            player.watch_power(has_battery_cap);
        }
        let hosts = || self.peers.iter().filter_map(Peer::host);
        let settings = Settings {
            limiter: hosts().any(|host| host.limiter),
            hold: hosts().any(|host| host.hold),
            games_cap: caps.into_iter().min_by_key(|cap| cap.interval(period)),
            ..page_settings(policy, &self.about.source, self.demand.host_feeding)
        };
        self.serial += u64::from(settings != self.settings);
        self.settings = settings;
    }

    /// Each game's, as the policy last decided.
    fn caps(&self) -> Vec<(u32, Option<CapSetting>)> {
        let cap = |peer: &Peer| match &peer.role {
            Role::Game(state) => Some((state.identity.pid, state.identity.decided.settings.cap)),
            _ => None,
        };
        self.peers.iter().filter_map(cap).collect()
    }

    /// Takes in a saved `config.toml`, and a change of power. Says once if a cap cannot be even.
    pub(super) fn follow_player(&mut self, config_stirred: bool, now: Instant) {
        let Some(player) = &mut self.player else {
            return;
        };
        let (watch, on_battery) = (&mut player.config, player.on_battery.load(Relaxed));
        let was_saved = (config_stirred || watch.timeout().is_some()) && watch.was_saved();
        if was_saved && let Err(mistake) = Config::load().map(|it| self.policy.edit(it)) {
            let line = format!("{mistake:#}; keeping the last good settings");
            self.log.say(Level::Warn, line);
        }
        if std::mem::replace(&mut self.policy.on_battery, on_battery) != on_battery || was_saved {
            let before = self.caps();
            self.apply_policy();
            for (pid, _) in self.caps().into_iter().filter(|it| !before.contains(it)) {
                self.player.iter().for_each(|it| it.act(pid, Job::ShowCap));
            }
        }
        // As soon as there is a grid to judge the cap by.
        let record = self.record();
        if let Some(cap) = self.settings.games_cap.or(record.cap)
            && let Some(period) = record.note_at(now).and(record.period())
            && self.advised != Some(cap)
            && let Some(advice) = even::advice(cap, period, record.settled)
        {
            self.advised = Some(cap);
            self.log.say(Level::Warn, advice);
        }
    }
}

pub fn page_settings(policy: &Policy, source: &str, host_feeding: bool) -> Settings {
    let default = policy.session_default().settings;
    let mut settings = Settings {
        cap: default.cap.map(CapSetting::ceiling),
        auto_cap: default.cap == Some(CapSetting::Auto),
        container_mode: default.present_mode,
        generation: default.generation.unwrap_or_default(),
        prefer: default.prefer,
        hosted: cfg!(target_os = "android")
            || host_feeding
            || matches!(source.parse(), Ok(Source::Host | Source::Choreographer)),
        ..Settings::default()
    };
    for choice in policy.choices.in_force(0) {
        match choice.request {
            Request::SetGenerationLead { lead } => settings.generation_lead = lead,
            Request::Pause => settings.paused = true,
            _ => {}
        }
    }
    settings
}
