//! Turns each program's rows into series.

mod mangohud;
mod presentmon;
mod swapchains;
mod vpace;

use std::io::Read;

use anyhow::{Result, ensure};

use super::columns::Format;
use super::rows::Rows;
use super::series::Series;

/// A log's series, none of them empty, and its warnings. `name` serves where the log names no game.
pub fn read(log: impl Read, name: &str) -> Result<(Vec<Series>, Vec<String>)> {
    let mut rows = Rows::new(log)?;
    let mut warnings = Vec::new();
    let mut series = match rows.header.format()? {
        Format::Vpace => vpace::read(&mut rows, name)?,
        Format::MangoHud => vec![mangohud::read(&mut rows, name)?],
        Format::PresentMon => presentmon::read(&mut rows, name, &mut warnings)?,
    };
    warnings.extend(rows.into_warnings());
    series.retain(|series| !series.intervals_ms.is_empty());
    ensure!(
        !series.is_empty(),
        "the log has a header but no frame times, which take two frames in a row{}",
        warnings
            .iter()
            .map(|warning| format!("; {warning}"))
            .collect::<String>()
    );
    Ok((series, warnings))
}
