//! PresentMon's log, with the columns of 1.x, of 2.0 to 2.3, and of later versions.

use std::io::Read;

use anyhow::Result;

use super::swapchains::Swapchains;
use crate::columns::Format;
use crate::label::label;
use crate::rows::Rows;
use crate::series::{LatencyFrom, Series};
use crate::statistics::sum;

/// Lost events and the frames in flight let the display's time run this far over the presents'.
const SLACK_SHARE: f64 = 0.02;
const SLACK_S: f64 = 0.25;

#[derive(Default)]
struct Last {
    in_present_ms: Option<f64>,
    lag_ms: f64,
}

pub fn read(rows: &mut Rows<impl Read>, name: &str) -> Result<Vec<Series>> {
    let key = rows.columns(["application", "processid", "swapchainaddress"])?;
    let mut swapchains = Swapchains::<Last>::new(Format::PresentMon, key);
    let [
        between_presents,
        frame_time,
        cpu_busy,
        cpu_wait,
        between_changes,
        displayed_time,
        until_displayed,
        display_latency,
        in_present,
        ms_animation_error,
        animation_error,
    ] = rows.number_columns([
        "msbetweenpresents",
        "frametime",
        "cpubusy",
        "cpuwait",
        "msbetweendisplaychange",
        "displayedtime",
        "msuntildisplayed",
        "displaylatency",
        "msinpresentapi",
        "msanimationerror",
        "animationerror",
    ])?;
    let presented = between_presents.or(frame_time);
    let animation_error = ms_animation_error.or(animation_error);
    let shown = between_changes.or(displayed_time);
    let (latency, latency_from) = match display_latency {
        Some(_) => (display_latency, LatencyFrom::Start),
        None => (until_displayed, LatencyFrom::Present),
    };
    while rows.advance()? {
        let Some(swapchain) = swapchains.of_row(rows)? else {
            continue;
        };
        let presented_ms = match presented {
            Some(_) => rows.duration(presented)?,
            None => [rows.duration(cpu_busy)?, rows.duration(cpu_wait)?]
                .into_iter()
                .flatten()
                .reduce(|busy, wait| busy + wait),
        };
        if let Some(ms) = presented_ms {
            swapchain.presented.push_interval(ms, None);
        }
        let shown_ms = rows.duration(shown)?;
        let latency_ms = rows.number(latency)?.filter(|&ms| ms > 0.0);
        if let Some(ms) = shown_ms {
            swapchain.shown.push_interval(ms, None);
        }
        if let Some(ms) = latency_ms {
            swapchain.shown.push_latency(latency_from, ms);
        }
        let last = &mut swapchain.state;
        let lag_ms = match latency_from {
            // PresentMon knows the game's own time, where the game tells it.
            _ if animation_error.is_some() => {
                rows.number(animation_error)?.map(|ms| last.lag_ms - ms)
            }
            LatencyFrom::Start => latency_ms,
            // A frame starts when the last present returns.
            LatencyFrom::Present => (latency_ms.zip(presented_ms).zip(last.in_present_ms))
                .map(|((latency, presented), in_present)| presented - in_present + latency),
        };
        swapchain.shown.lags_ms.extend(lag_ms.map(|ms| ms as f32));
        last.lag_ms = lag_ms.unwrap_or(last.lag_ms);
        last.in_present_ms = rows.number(in_present)?;
        // The first frame shown has a latency but no interval yet.
        if shown_ms.is_none() && latency_ms.is_none() {
            swapchain.shown.count_discarded();
        }
    }
    Ok(swapchains.into_series(name))
}

/// Frames cannot have been shown for longer than the capture lasts. Nothing says which of the
/// display's columns is wrong, so none is believed. Takes a swapchain's two series.
pub fn drop_contradiction([presented, shown]: &mut [Series; 2]) -> Option<String> {
    // The first interval may have begun long before the capture.
    let shown_s = sum(shown.intervals_ms.get(1..)?) / 1e3;
    let lasts_s = Some(sum(&presented.intervals_ms) / 1e3).filter(|&seconds| seconds > 0.0)?;
    (shown_s > lasts_s * (1.0 + SLACK_SHARE) + SLACK_S).then(|| {
        shown.intervals_ms.clear();
        format!(
            "the capture contradicts itself, as it shows {}'s frames for {shown_s:.1} s and presents \
            them for only {lasts_s:.1} s; its shown times and latencies are left out", label(&shown.name)
        )
    })
}
