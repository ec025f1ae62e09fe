//! vpace's own log: instants, whose differences are the intervals.

use std::io::Read;

use anyhow::Result;
use vpace_uapi::client::{Engine, GatePoint};

use super::swapchains::Swapchains;
use crate::clock::Clock;
use crate::columns::{Format, VPACE_2};
use crate::rows::{BROKEN, Rows};
use crate::series::{LatencyFrom, Series};

/// A swapchain's last frame. An interval is only ever taken between neighbours.
#[derive(Default)]
struct Last {
    frame: Option<f64>,
    presented_ms: Option<f64>,
    /// The last that was shown, with only discarded frames since.
    shown_ms: Option<f64>,
}

pub fn read(rows: &mut Rows<impl Read>, name: &str) -> Result<Vec<Series>> {
    let mut swapchains =
        Swapchains::<Last>::new(Format::Vpace, rows.columns(["game", "pid", "swapchain"])?);
    let [version, frame, cap, started, presented, shown, discarded] = rows.number_columns([
        "vpacelog",
        "frame",
        "cap",
        "startedms",
        "presentedms",
        "shownms",
        "discarded",
    ])?;
    // A row of version 1 ends before these.
    let [gate_point, engine] = [rows.header.find(VPACE_2[0])?, rows.header.find(VPACE_2[1])?];
    while rows.advance()? {
        let clock = match rows.number(version)? {
            // Only two rows that a crash has run together make one this long.
            Some(1.0) if !rows.text(gate_point).trim_ascii().is_empty() => {
                rows.warn(BROKEN);
                continue;
            }
            Some(1.0) => Clock::of_version_1(),
            Some(2.0) => Clock::new(
                named(rows.text(gate_point), GatePoint::ALL, GatePoint::name),
                named(rows.text(engine), Engine::ALL, Engine::name),
            ),
            _ => return Err(rows.refuse(version, "1 or 2; a later format needs a later vpace")),
        };
        let Some(swapchain) = swapchains.of_row(rows)? else {
            continue;
        };
        let last = &mut swapchain.state;
        let (frame, presented_ms) = (rows.number(frame)?, rows.number(presented)?);
        let skips = frame
            .zip(last.frame)
            .is_some_and(|(this, last)| this != last + 1.0);
        if skips || presented_ms.is_none() || presented_ms < last.presented_ms {
            rows.warn("frames are missing or out of order; the time across the gap is left out");
            *last = Last::default();
        }
        let cap_fps = rows.duration(cap)?.map(|fps| fps as f32);
        if let (Some(this), Some(last)) = (presented_ms, last.presented_ms) {
            swapchain.presented.push_interval(this - last, cap_fps);
        }
        (last.frame, last.presented_ms) = (frame, presented_ms);

        let shown_ms = rows.number(shown)?;
        if let Some(this) = shown_ms {
            if let Some(last) = last.shown_ms.filter(|&last| last <= this) {
                swapchain.shown.push_interval(this - last, cap_fps);
            }
            if let Some(started_ms) = rows.number(started)? {
                swapchain
                    .shown
                    .push_latency(LatencyFrom::Start, this - started_ms);
                swapchain.shown.lags_ms.push((this - started_ms) as f32);
                swapchain.shown.clocks.count(clock);
            }
        } else if rows.number(discarded)? == Some(1.0) {
            swapchain.shown.count_discarded();
            continue;
        }
        last.shown_ms = shown_ms;
    }
    Ok(swapchains.into_series(name))
}

/// `None` for a name that only a later vpace knows.
fn named<T: Copy>(cell: &[u8], all: &[T], name: fn(T) -> &'static str) -> Option<T> {
    let cell = cell.trim_ascii();
    (all.iter().copied()).find(|&value| cell.eq_ignore_ascii_case(name(value).as_bytes()))
}
