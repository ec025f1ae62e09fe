//! What a daemon says about itself. Serialised, it is `vpace status --json`.

mod rates;

pub use rates::the_game;

use crate::config::{Section, optional_text};
use crate::policy::Decided;
use serde::{Deserialize, Serialize};
use vpace_uapi::census::{Census, GateKind, ModeSource, Route};
use vpace_uapi::client::{Api, Details, Display, Engine, GatePoint, Prefer};
use vpace_uapi::{Cap, PresentMode};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    pub daemon: DaemonStatus,
    pub grid: Option<GridStatus>,
    /// Why `grid` is `None`.
    pub no_grid: Option<String>,
    /// The mode's own period. It outlasts the grid.
    pub nominal_period_ns: Option<u64>,
    /// The pid of [the game](Self::the_game). The settings below are its own, else the session's.
    pub game: Option<u32>,
    #[serde(flatten)]
    pub decided: Decided,
    /// Frames a second: 0 when off, `None` when nothing sets a cap.
    pub cap: Option<f64>,
    /// The cap as it was given, such as `refresh/2`; `refresh` stands for `auto`.
    #[serde(with = "optional_text")]
    pub cap_setting: Option<Cap>,
    /// The cap is `auto`. `cap` is then the highest that a game may pick, and each client has its own.
    #[serde(default)]
    pub auto_cap: bool,
    #[serde(with = "optional_text")]
    pub container_mode: Option<PresentMode>,
    /// The multiplier; 0 when off.
    pub generation: u32,
    #[serde(default)]
    pub generation_lead_ns: u64,
    #[serde(default, with = "optional_text")]
    pub prefer: Option<Prefer>,
    #[serde(default, with = "optional_text")]
    pub display: Option<Display>,
    /// A host has announced a limiter.
    pub limiter: bool,
    /// Its target, while it is engaged.
    pub limiter_target_fps: Option<u32>,
    /// A host has announced the mailbox hold.
    pub hold: bool,
    /// The attached processes, oldest first.
    pub games: Vec<Game>,
    /// How many have attached since the daemon started.
    pub games_seen: u64,
    /// One for each swapchain that has sent a census.
    pub clients: Vec<Client>,
    /// Handles of the host API, with the one that asked.
    pub hosts: u32,
    /// Subscribers to notes.
    pub subscribers: u32,
    pub drops: Drops,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DaemonStatus {
    pub pid: u32,
    pub version: String,
    pub address: String,
    /// The source as it was asked for.
    pub source: String,
    /// Both threads run under `SCHED_FIFO`.
    pub realtime: bool,
    /// The vblank thread's priority, if it is real-time.
    pub priority: Option<u32>,
    /// The vblank thread's nice level, if it is not.
    pub nice: Option<i32>,
    /// The CPU that it is pinned to.
    pub cpu: Option<usize>,
    pub memory_locked: bool,
    pub paused: bool,
    #[serde(default)]
    pub uptime_ms: u64,
    /// It follows `config.toml`.
    #[serde(default)]
    pub player_settings: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GridStatus {
    /// `drm`, `x11`, `feedback`, `choreographer`, `host` or `virtual`.
    pub source: String,
    /// The output that it follows, where it has a name.
    pub output: Option<String>,
    pub period_ns: u64,
    /// A recent vblank, on `CLOCK_MONOTONIC`.
    pub anchor_ns: u64,
    pub stamp_lead_ns: u64,
    /// The fit has 64 samples.
    pub settled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Game {
    pub pid: u32,
    pub name: String,
    pub steam_id: Option<u64>,
    /// Where a save for it goes.
    pub section: Section,
    #[serde(flatten)]
    pub decided: Decided,
    /// When it came, and when it last had the focus or else 0, on `CLOCK_MONOTONIC`.
    pub attached_ns: u64,
    pub focused_ns: u64,
    /// Whether it has the keyboard's focus; `None` where that is not known.
    pub focused: Option<bool>,
    /// Its X11 window manager says so.
    pub minimised: bool,
    /// While it is in the background, and has one.
    #[serde(default, with = "optional_text")]
    pub background_cap: Option<Cap>,
    /// While the machine runs on its battery, and it has one.
    #[serde(default, with = "optional_text")]
    pub battery_cap: Option<Cap>,
    /// The file of a frame log that was started while it ran.
    pub frame_log: Option<String>,
}

/// What was thrown away since the daemon started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drops {
    /// Vblanks and margins that met a full ring.
    pub samples: u64,
    /// Vblanks and margins from a host or a game that made no sense.
    pub bad_samples: u64,
    pub log_lines: u64,
    /// Connections that were refused, or closed for breaking a limit.
    pub connections: u64,
}

/// One swapchain. From `declared` to `spacing` these are the fields of the census, with the
/// counters running since the swapchain was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Client {
    pub pid: u32,
    pub name: String,
    pub swapchain: u32,
    /// Frames started a second, over the last 4 s; `None` while no frames flow.
    pub fps: Option<f64>,
    #[serde(with = "by_name")]
    pub declared: PresentMode,
    #[serde(with = "by_name")]
    pub requested: PresentMode,
    #[serde(with = "by_name")]
    pub source: ModeSource,
    #[serde(with = "by_name")]
    pub route: Route,
    /// 0 when off.
    pub cap: f64,
    #[serde(with = "by_name")]
    pub gate: GateKind,
    pub lsfg: u32,
    pub acquires: u64,
    pub commits: u64,
    pub declared_fifo: u64,
    pub declared_other: u64,
    pub releases: u64,
    pub feedback: Option<u64>,
    pub presented: Option<u64>,
    pub discarded: Option<u64>,
    pub fallback: u64,
    pub gate_holds: u64,
    pub gate_late: u64,
    pub skipped: u64,
    pub slot_waits: u64,
    pub commit_lat_us: Option<i64>,
    pub spacing: [u64; 5],
    /// The row of the mode table that fitted; 0 while only observing.
    pub row: u8,
    /// The row wants a mode that this swapchain cannot take.
    pub pinned: bool,
    /// FIFO should have held the cap and did not, so the gate is on.
    pub fifo_overran: bool,
    /// This and the rest are `None` until the shim has said.
    #[serde(default, with = "optional_text")]
    pub api: Option<Api>,
    #[serde(default, with = "optional_text")]
    pub engine: Option<Engine>,
    #[serde(default, with = "optional_text")]
    pub gate_point: Option<GatePoint>,
    /// The share of recent frames whose start the gate delayed.
    pub gated_percent: Option<u8>,
    /// The game sleeps between its frames, in a limiter that is not vpace.
    pub own_limiter: Option<bool>,
    /// Under `auto`, the time that `cap` was picked to allow each frame; 0 while the game has always
    /// held the highest cap. `None` under any other cap.
    pub auto_need_us: Option<i64>,
}

impl Client {
    pub(crate) fn new(
        game: &Game,
        swapchain: u32,
        fps: Option<f64>,
        census: &Census,
        details: Details,
    ) -> Self {
        let Census { pacing, counters } = census;
        Self {
            pid: game.pid,
            name: game.name.clone(),
            swapchain,
            fps,
            declared: pacing.declared,
            requested: pacing.requested,
            source: pacing.source,
            route: pacing.route,
            cap: pacing.cap.map_or(0.0, |rate| rate.hz()),
            gate: pacing.gate,
            lsfg: pacing.generation.code(),
            acquires: counters.acquires,
            commits: counters.commits,
            declared_fifo: counters.declared_fifo,
            declared_other: counters.declared_other,
            releases: counters.releases,
            feedback: counters.feedback,
            presented: counters.presented,
            discarded: counters.discarded,
            fallback: counters.fallback,
            gate_holds: counters.gate_holds,
            gate_late: counters.gate_late,
            skipped: counters.skipped,
            slot_waits: counters.slot_waits,
            commit_lat_us: counters.commit_latency.map(|span| span.as_ns() / 1_000),
            spacing: counters.spacing,
            row: pacing.row,
            pinned: pacing.pinned,
            fifo_overran: pacing.fifo_overran,
            api: details.api,
            engine: details.engine,
            gate_point: details.gate_point,
            gated_percent: details.gated_percent,
            own_limiter: details.own_limiter,
            auto_need_us: details.auto_need.map(|span| span.as_ns() / 1_000),
        }
    }
}

/// The census's enums, under the names that its line prints.
mod by_name {
    use serde::{Deserializer, Serializer, de::Error};
    use std::{fmt::Display, str::FromStr};

    pub fn serialize<S: Serializer>(value: &impl Display, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(value)
    }

    pub fn deserialize<'de, T: FromStr, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        super::optional_text::deserialize(from)?.ok_or_else(|| D::Error::custom("an unknown name"))
    }
}
