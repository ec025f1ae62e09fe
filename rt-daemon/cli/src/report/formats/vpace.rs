//! vpace's own log: instants, whose differences are the intervals.

use std::io::Read;

use anyhow::Result;

use super::swapchains::Swapchains;
use crate::report::columns::Format;
use crate::report::rows::{Flawed, Rows};
use crate::report::series::{LatencyFrom, Series};

/// A swapchain's last frame. An interval is only ever taken between neighbours.
#[derive(Default)]
struct Last {
    frame: Option<f64>,
    presented_ms: Option<f64>,
    /// The last that was shown, with only discarded frames since.
    shown_ms: Option<f64>,
}

pub fn read(
    rows: &mut Rows<impl Read>,
    name: &str,
    warnings: &mut Vec<String>,
) -> Result<Vec<Series>> {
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
    let mut gaps = Flawed::default();
    while rows.advance()? {
        if rows.number(version)? != Some(1.0) {
            return Err(rows.refuse(version, "1; a later format needs a later vpace"));
        }
        let swapchain = swapchains.of_row(rows)?;
        let last = &mut swapchain.state;
        let (frame, presented_ms) = (rows.number(frame)?, rows.number(presented)?);
        let skips = frame
            .zip(last.frame)
            .is_some_and(|(this, last)| this != last + 1.0);
        if skips || presented_ms.is_none() || presented_ms < last.presented_ms {
            gaps.note(rows.line());
            *last = Last::default();
        }
        if let (Some(this), Some(last)) = (presented_ms, last.presented_ms) {
            swapchain.presented.push_interval(this - last);
        }
        (last.frame, last.presented_ms) = (frame, presented_ms);

        let shown_ms = rows.number(shown)?;
        if let Some(this) = shown_ms {
            swapchain
                .shown
                .set_cap(rows.duration(cap)?.map(|fps| fps as f32));
            if let Some(last) = last.shown_ms.filter(|&last| last <= this) {
                swapchain.shown.push_interval(this - last);
            }
            if let Some(started_ms) = rows.number(started)? {
                swapchain
                    .shown
                    .push_latency(LatencyFrom::Start, this - started_ms);
            }
        } else if rows.number(discarded)? == Some(1.0) {
            swapchain.shown.count_discarded();
            continue;
        }
        last.shown_ms = shown_ms;
    }
    warnings.extend(
        gaps.warning("frames are missing or out of order; the time across the gap is left out"),
    );
    Ok(swapchains.into_series(name))
}
