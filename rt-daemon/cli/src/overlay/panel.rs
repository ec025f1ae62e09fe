//! What the panel says of one game.

use super::picture::{BARS, Row};
use crate::commands::session;
use crate::commands::status::{Findings, recent, text};
use anyhow::Context;
use vpace_rt_daemon::{Fate, Frame, Host, Span};

/// Enough for the status's figures.
const FRAMES_KEPT: usize = 1024;
/// The strip's height stands for this many of its usual frames.
const STRIP_FRAMES: f64 = 2.5;

pub struct Panel {
    host: Host,
    pid: u32,
    frames: Vec<Frame>,
}

impl Panel {
    pub fn open(pid: u32) -> anyhow::Result<Self> {
        let host = Host::join(&session::named(None)?.context("no daemon is named")?)?;
        host.select(Some(pid));
        let frames = Vec::new();
        Ok(Self { host, pid, frames })
    }

    /// `None` once the game has gone.
    pub fn rows(&mut self) -> Option<Vec<Row>> {
        let new = self.host.frames().ok()?;
        self.frames
            .extend(new.into_iter().filter(|it| it.pid == self.pid));
        self.frames
            .drain(..self.frames.len().saturating_sub(FRAMES_KEPT));
        let status = self
            .host
            .peek()
            .ok()
            .filter(|it| it.game == Some(self.pid))?;
        let findings = Findings::gather(status, &self.frames);
        let (status, client) = (&findings.status, findings.foremost().map(|it| it.0));
        let own = self
            .frames
            .iter()
            .filter(|it| Some(it.swapchain) == client.map(|it| it.swapchain));
        let own = Vec::from_iter(own.map(|it| it.times));
        let own = &own[own.len().saturating_sub(BARS + 1)..];

        let cap = client
            .filter(|it| it.cap > 0.0)
            .map(|it| Span::from_hz(it.cap));
        let mut steps = Vec::from_iter(
            cap.into_iter()
                .flat_map(|cap| recent::shown_steps(own, cap, status.grid_period())),
        );
        let are_shown = !steps.is_empty();
        if !are_shown {
            steps.extend(
                own.windows(2)
                    .map(|two| (two[1].started - two[0].started, false)),
            );
        }
        let mut lengths = Vec::from_iter(steps.iter().map(|step| step.0));
        lengths.sort();
        let usual = lengths.get(lengths.len() / 2).copied().unwrap_or(Span::MAX);
        let bar = |&(length, is_off): &(Span, bool)| {
            let is_stutter = !are_shown && length > usual.scaled(1.5);
            (
                (length.ratio(usual) / STRIP_FRAMES) as f32,
                is_off || is_stutter,
            )
        };
        let bars = Vec::from_iter(steps.iter().map(bar));
        let uneven = bars.iter().filter(|bar| bar.1).count();

        let lags = Vec::from_iter(own.iter().filter_map(|it| match it.fate {
            Fate::Shown(shown) => Some((shown.at - it.started).as_ms_f64()),
            _ => None,
        }));
        let latency = match client.is_some_and(|it| it.sees_input()) && !lags.is_empty() {
            true => format!(
                "latency {:.0} ms",
                lags.iter().sum::<f64>() / lags.len() as f64
            ),
            false => "latency not known".into(),
        };
        let evenness = match are_shown {
            true => format!("{uneven} of {} frames uneven", bars.len()),
            false => format!("Stutters: {uneven}; evenness not known"),
        };
        let origin = (status.decided.settings_from.get("cap"))
            .map(|it| format!(", from {}", text::origin(*it)));
        Some(vec![
            Row::Heading(format!(
                "{:.0} fps",
                client.and_then(|it| it.fps).unwrap_or(0.0)
            )),
            Row::Text(format!(
                "Cap {}{}",
                status.cap_text(),
                origin.unwrap_or_default()
            )),
            Row::Text(format!("{evenness}, {latency}")),
            Row::Strip(bars),
            Row::Text(text::summary(&findings)?),
        ])
    }
}
