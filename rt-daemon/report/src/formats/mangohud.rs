//! MangoHud's log, which says neither its unit nor whether it has every frame.

use std::io::Read;

use anyhow::Result;

use crate::columns::Format;
use crate::rows::Rows;
use crate::series::{Kind, Series};

/// fps × frametime is a thousand for milliseconds, and a million for older versions' microseconds.
const MICROSECONDS_ABOVE: f64 = 30_000.0;
/// A game's first frame is timed from the machine's boot. No real one began this long before the log.
const LONGEST_BEFORE_LOG_MS: f64 = 10_000.0;

pub fn read(rows: &mut Rows<impl Read>, name: &str) -> Result<Series> {
    let [fps, frametime, elapsed] = rows.number_columns(["fps", "frametime", "elapsed"])?;
    // Up to 0.5 it wrote no frame times, and counted in microseconds.
    let elapsed_per_ms = if frametime.is_some() { 1e6 } else { 1e3 };
    let mut series = Series::new(Format::MangoHud, Kind::Presented);
    series.name = name.to_owned();
    let mut last_elapsed_ms = None;
    let (mut steps, mut steps_of_one_frame) = (0u64, 0u64);
    while rows.advance()? {
        let ms = match (rows.duration(fps)?, rows.duration(frametime)?) {
            (Some(fps), Some(us)) if fps * us > MICROSECONDS_ABOVE => us / 1e3,
            (Some(_), Some(ms)) => ms,
            (Some(fps), None) if frametime.is_none() => 1e3 / fps.max(1e-9),
            _ => continue,
        };
        let elapsed_ms = rows.number(elapsed)?.map(|time| time / elapsed_per_ms);
        if elapsed_ms.is_some_and(|elapsed_ms| ms > elapsed_ms + LONGEST_BEFORE_LOG_MS) {
            rows.warn("left out, as the frame would have begun long before the log");
            continue;
        }
        series.push_interval(ms, None);
        let step_ms = (elapsed_ms.zip(last_elapsed_ms)).map(|(this, last): (f64, f64)| this - last);
        if let Some(step_ms) = step_ms {
            steps += 1;
            steps_of_one_frame += u64::from((step_ms - ms).abs() < 0.02 * ms + 0.05);
        }
        series.steps_ms.push(step_ms.unwrap_or(0.0).max(0.0) as f32);
        last_elapsed_ms = elapsed_ms;
    }
    if steps_of_one_frame * 2 < steps || frametime.is_none() && steps == 0 {
        series.kind = Kind::Sampled;
    } else {
        series.steps_ms = Vec::new();
    }
    Ok(series)
}
