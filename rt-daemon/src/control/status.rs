//! Putting the status together, and saying why there is no grid.

use super::Control;
use super::peer::{Peer, Role};
use crate::event::{Absence, Activity, SourceKind};
use crate::fit::NoGrid;
use crate::log::Level;
use crate::publish::read_page;
use crate::rt::DropCount;
use crate::status::the_game;
use crate::{DaemonStatus, Drops, GridStatus, Status};
use vpace_uapi::{CapSetting, Instant, Rate, Record, Span};

/// With the limit on games, this keeps the status within one packet.
const MAX_CLIENTS_LISTED: usize = 64;

impl Control {
    pub(super) fn status(&self, now: Instant, named: Option<u32>) -> Status {
        let record = self.record();
        let ns = |span: Span| span.as_ns() as u64;
        let games = || self.peers.iter().filter_map(Peer::game);
        let other_clock = games().next_back().and_then(|game| game.clock_complaint());
        let note = record.note_at(now).filter(|_| other_clock.is_none());
        let grid = match (self.report.health.run.activity, note) {
            (Activity::Following(source), Some(note)) => Some(GridStatus {
                source: source.to_string(),
                output: self.pipeline.threads.select.selection().output,
                period_ns: ns(note.vblanks.period()),
                anchor_ns: note.vblanks.anchor().as_ns(),
                stamp_lead_ns: note.stamp_lead.map_or(0, ns),
                settled: record.settled,
            }),
            _ => None,
        };
        let fps = |interval| Rate::nearest(interval).hz();
        let subscribers = (self.peers.iter()).filter(|peer| matches!(peer.role, Role::Notes));
        let game = the_game(games().map(|it| &it.identity), named);
        let decided = game.map_or_else(|| self.policy.session_default(), |it| it.decided.clone());
        let own = &decided.settings;
        let cap = own.cap.map(CapSetting::ceiling);
        Status {
            daemon: DaemonStatus {
                paused: self.settings.paused,
                uptime_ms: (now - self.started).as_ms_f64() as u64,
                ..self.about.clone()
            },
            no_grid: other_clock.or_else(|| grid.is_none().then(|| self.why_no_grid())),
            grid,
            nominal_period_ns: record.nominal_period.map(ns),
            game: game.map(|it| it.pid),
            cap: cap.map(|cap| record.interval_of(cap).map_or(0.0, fps)),
            cap_setting: cap,
            auto_cap: own.cap == Some(CapSetting::Auto),
            container_mode: own.present_mode,
            generation: own.generation.unwrap_or_default().code(),
            generation_lead_ns: ns(self.settings.generation_lead),
            prefer: own.prefer,
            display: Some(record.display),
            limiter: self.settings.limiter,
            limiter_target_fps: record.limiter.target_fps(),
            hold: self.settings.hold,
            games: games().map(|game| game.identity.clone()).collect(),
            games_seen: self.games_seen,
            clients: (games().flat_map(|game| game.clients(now)))
                .take(MAX_CLIENTS_LISTED)
                .collect(),
            hosts: self.counts.hosts,
            subscribers: subscribers.count() as u32,
            drops: self.drops(),
            decided,
        }
    }

    pub(super) fn record(&self) -> Record {
        read_page(&self.pipeline.page)
    }

    fn drops(&self) -> Drops {
        let total = |rings: &[DropCount]| rings.iter().map(DropCount::get).sum::<u64>();
        Drops {
            samples: total(&self.pipeline.dropped_samples),
            bad_samples: self.incoming.bad_samples,
            log_lines: total(&self.pipeline.dropped_lines) + self.log.dropped,
            connections: self.dropped_connections,
        }
    }

    /// Whether a status would be better for waiting a few vblanks.
    pub(super) fn grid_is_near(&self, now: Instant) -> bool {
        let health = self.report.health;
        let waits =
            matches!(health.run.activity, Activity::Following(kind) if !kind.runs_by_itself());
        // The page is written before the report is sent.
        let report_is_behind = self.record().note_at(now).is_some() != health.absence.is_none();
        report_is_behind || !waits && health.absence.is_some_and(Absence::is_passing)
    }

    fn why_no_grid(&self) -> String {
        let health = self.report.health;
        let absence = health.absence.unwrap_or(Absence::Unfit(NoGrid::Silent));
        match (health.run.activity, absence) {
            (_, Absence::Paused | Absence::Resting) => absence.to_string(),
            (Activity::Following(SourceKind::Feedback), _)
                if self.incoming.feedback_is_off_clock =>
            {
                "feedback: the compositor's presentation times are not on CLOCK_MONOTONIC".into()
            }
            (Activity::Following(SourceKind::Xwayland), Absence::Unfit(NoGrid::NoSamples)) => {
                "x11: Xwayland gives a grid only once a game's window is drawn".into()
            }
            (Activity::Following(source), _) => format!("{source}: {absence}"),
            _ => {
                let passed_over = self.pipeline.threads.select.selection().passed_over;
                let reasons: Vec<_> = (passed_over.iter())
                    .map(|(source, why)| format!("{source}: {why}"))
                    .collect();
                match reasons.is_empty() {
                    true => absence.to_string(),
                    false => reasons.join("; "),
                }
            }
        }
    }

    /// Says each reason once, and only if it has lasted while a game was presenting.
    pub(super) fn log_absence(&mut self, now: Instant) {
        let lasting = |absence: Absence| !absence.is_passing() && absence != Absence::Paused;
        if !self.report.health.absence.is_some_and(lasting) || self.demand.surface.is_none() {
            self.explain_at = None;
        } else if now >= *self.explain_at.get_or_insert(now + Span::from_secs(1)) {
            self.explain_at = Some(Instant::NEVER);
            let line = format!("no grid, so caps run on the clock ({})", self.why_no_grid());
            self.log.say_once(Level::Info, line);
        }
    }
}
