//! The daemon's status, with what only measuring its frames and looking at its games can add.

use super::auto_cap::Reason;
use super::holder::{self, Facts, Holder};
use super::recent::Recent;
use crate::launch::limiters::{self, Limit};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use vpace_rt_daemon::config::Config;
use vpace_rt_daemon::launch::translators;
use vpace_rt_daemon::policy::even;
use vpace_rt_daemon::process::Environment;
use vpace_rt_daemon::{Client, Frame, Game, Status};
use vpace_uapi::census::GateKind;
use vpace_uapi::client::{Display, Engine};
use vpace_uapi::os::now;
use vpace_uapi::{Cap, PresentMode, Span, env};

/// Most games have drawn something by then.
const ATTACH_WITHIN_MS: u64 = 10_000;

pub struct Findings {
    pub status: Status,
    /// In the order of the status's.
    pub games: Vec<GameFindings>,
    pub clients: Vec<ClientFindings>,
    pub config_error: Option<String>,
}

pub struct GameFindings {
    /// What `vpace run` added for DXVK and vkd3d-proton.
    pub translator_settings: Vec<String>,
    /// It draws through one of those.
    pub is_translated: bool,
    /// The lowest, and whose it is.
    pub other_limiter: Option<(&'static str, Limit)>,
    pub gamescope_limiter: bool,
}

pub struct ClientFindings {
    pub facts: Facts,
    pub holder: Holder,
    /// While its cap is `auto`.
    pub auto_reason: Option<Reason>,
    /// `background` or `battery`, while that cap binds.
    pub ceiling: Option<&'static str>,
}

impl GameFindings {
    fn of(game: &Game, status: &Status) -> Self {
        let environment = Environment::of(game.pid);
        let process = Path::new("/proc").join(game.pid.to_string());
        // Reading them holds up the game's own page faults.
        let maps = || fs::read(process.join("maps")).unwrap_or_default();
        let is_translated = (status.clients.iter())
            .any(|it| it.pid == game.pid && it.engine.is_some_and(|it| it != Engine::Native));
        let folder = fs::read_link(process.join("cwd")).unwrap_or_default();
        let name = Some(game.name.as_str());
        let limits = [
            (
                "MangoHud",
                (limiters::mangohud(&environment, name))
                    .filter(|_| String::from_utf8_lossy(&maps()).contains("libMangoHud")),
            ),
            (
                "the Direct3D translator",
                limiters::translator(&environment, &folder, name).filter(|_| is_translated),
            ),
        ];
        Self {
            translator_settings: translators::added_to(
                &environment.get(env::DXVK_CONFIG).unwrap_or_default(),
            ),
            is_translated,
            other_limiter: (limits.into_iter())
                .filter_map(|(name, limit)| Some((name, limit?)))
                .min_by(|one, other| one.1.fps.total_cmp(&other.1.fps)),
            gamescope_limiter: limiters::gamescopes_is_on(&environment),
        }
    }
}

impl Findings {
    pub fn gather(status: Status, frames: &[Frame]) -> Self {
        let games = Vec::from_iter(status.games.iter().map(|it| GameFindings::of(it, &status)));
        let period = status.period();
        let judge = |client: &Client| {
            let its = (frames.iter())
                .filter(|it| (it.pid, it.swapchain) == (client.pid, client.swapchain));
            let its = Vec::from_iter(its.map(|frame| frame.times));
            let cap = Some(client.cap).filter(|cap| *cap > 0.0);
            let generated = (client.lsfg != 0)
                .then(|| period.unwrap_or(Cap::ASSUMED_PERIOD).as_hz() / f64::from(client.lsfg));
            let game = (status.games.iter().zip(&games)).find(|(game, _)| game.pid == client.pid);
            let facts = Facts {
                fps: client.fps,
                recent: Recent::of(&its, now(), cap.map(Span::from_hz), status.grid_period()),
                target_fps: cap.or(generated),
                refresh_hz: period.map(Span::as_hz),
                gate_on: client.gate != GateKind::Off,
                vsync: matches!(client.declared, PresentMode::Fifo | PresentMode::Relaxed),
                minimised: game.is_some_and(|(game, _)| game.minimised),
                gated_percent: client.gated_percent,
                own_limiter: client.own_limiter == Some(true),
                other_limit_fps: game.and_then(|(_, it)| Some(it.other_limiter.as_ref()?.1.fps)),
            };
            let fixed_period = Some(period.unwrap_or(Cap::ASSUMED_PERIOD))
                .filter(|_| status.display != Some(Display::Variable));
            let auto_reason = client.auto_need_us.zip(cap).map(|(need_us, cap)| {
                Reason::of(Span::from_us(need_us), Span::from_hz(cap), fixed_period)
            });
            let ceiling = status.binding_ceiling(client);
            ClientFindings {
                auto_reason: auto_reason.filter(|_| ceiling.is_none()),
                ceiling,
                holder: holder::judge(&facts),
                facts,
            }
        };
        Self {
            clients: status.clients.iter().map(judge).collect(),
            config_error: Config::load().err().map(|mistake| format!("{mistake:#}")),
            games,
            status,
        }
    }

    pub fn nothing_attached(&self) -> bool {
        self.status.games_seen == 0 && self.status.daemon.uptime_ms >= ATTACH_WITHIN_MS
    }

    pub fn clients_of(&self, game: &Game) -> impl Iterator<Item = (&Client, &ClientFindings)> {
        (self.status.clients.iter().zip(&self.clients)).filter(|(client, _)| client.pid == game.pid)
    }

    /// The game's busiest swapchain.
    pub fn foremost(&self) -> Option<(&Client, &ClientFindings)> {
        self.main_client(self.status.the_game()?)
    }

    pub fn main_client(&self, game: &Game) -> Option<(&Client, &ClientFindings)> {
        self.clients_of(game)
            .max_by_key(|(client, _)| client.fps.map(|fps| fps as u64))
    }

    pub fn json(&self) -> serde_json::Result<Value> {
        let mut json = serde_json::to_value(&self.status)?;
        json["held_by"] = json!(self.foremost().map(|(_, found)| found.holder.name()));
        let cap_from = |found: &ClientFindings| found.ceiling.unwrap_or("cap");
        json["cap_from"] = json!(self.foremost().map(|(_, found)| cap_from(found)));
        let even_caps = self.status.period().into_iter().flat_map(even::caps);
        let mut even_caps = Vec::from_iter(even_caps.map(|(_, interval)| even::hz(interval)));
        even_caps.reverse();
        json["even_caps"] = json!(even_caps);
        json["advice"] = json!(self.status.advice());
        json["nothing_attached"] = self.nothing_attached().into();
        json["config_error"] = json!(self.config_error);
        for (index, game) in self.games.iter().enumerate() {
            let fields = &mut json["games"][index];
            fields["translator_settings"] = json!(game.translator_settings);
            fields["other_limiter"] = json!(game.other_limiter.as_ref().map(|(_, limit)| {
                json!({ "fps": limit.fps, "set_in": limit.place.to_string() })
            }));
        }
        for (index, client) in self.clients.iter().enumerate() {
            let fields = &mut json["clients"][index];
            fields["held_by"] = client.holder.name().into();
            fields["cap_from"] = cap_from(client).into();
            fields["auto_reason"] = json!(client.auto_reason.map(Reason::name));
            fields["off_cadence_percent"] = json!(client.facts.recent.off_cadence_percent);
        }
        Ok(json)
    }
}
