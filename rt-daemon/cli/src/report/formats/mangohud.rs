//! MangoHud's log, which says neither its unit nor whether it has every frame.

use std::io::Read;

use anyhow::Result;

use crate::report::columns::Format;
use crate::report::rows::{Flawed, Rows};
use crate::report::series::{Kind, Series};

/// fps × frametime is a thousand for milliseconds, and a million for older versions' microseconds.
const MICROSECONDS_ABOVE: f64 = 30_000.0;
/// A game's first frame is timed from the machine's boot. No real one began this long before the log.
const LONGEST_BEFORE_LOG_MS: f64 = 10_000.0;

pub fn read(rows: &mut Rows<impl Read>, name: &str, warnings: &mut Vec<String>) -> Result<Series> {
    let [fps, frametime, elapsed] = rows.number_columns(["fps", "frametime", "elapsed"])?;
    let mut series = Series::new(Format::MangoHud, Kind::Presented);
    series.name = name.to_owned();
    let mut impossible = Flawed::default();
    let mut last_elapsed_ms = None;
    let (mut steps, mut steps_of_one_frame, mut span_ms) = (0u64, 0u64, 0.0);
    while rows.advance()? {
        let (Some(fps), Some(frametime)) = (rows.duration(fps)?, rows.duration(frametime)?) else {
            continue;
        };
        let ms = if fps * frametime > MICROSECONDS_ABOVE {
            frametime / 1e3
        } else {
            frametime
        };
        let elapsed_ms = rows.number(elapsed)?.map(|ns| ns / 1e6);
        if elapsed_ms.is_some_and(|elapsed_ms| ms > elapsed_ms + LONGEST_BEFORE_LOG_MS) {
            impossible.note(rows.line());
            continue;
        }
        series.push_interval(ms);
        if let (Some(this), Some(last)) = (elapsed_ms, last_elapsed_ms) {
            let step_ms: f64 = this - last;
            steps += 1;
            steps_of_one_frame += u64::from((step_ms - ms).abs() < 0.02 * ms + 0.05);
            span_ms += step_ms.max(0.0);
        }
        last_elapsed_ms = elapsed_ms;
    }
    if steps_of_one_frame * 2 < steps {
        series.kind = Kind::Sampled;
        series.sampled_for_ms = Some(span_ms);
    }
    warnings
        .extend(impossible.warning("left out, as the frame would have begun long before the log"));
    Ok(series)
}
