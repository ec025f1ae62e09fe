//! Turns each program's rows into series.

mod mangohud;
mod presentmon;
mod swapchains;
mod vpace;

use std::io::Read;

use anyhow::{Result, bail};

use super::columns::Format;
use super::rows::Rows;
use super::series::Series;

/// A log's series, none of them empty, and its warnings. `name` serves where the log names no game.
pub fn read(log: impl Read, name: &str) -> Result<(Vec<Series>, Vec<String>)> {
    let mut rows = Rows::new(log)?;
    let format = rows.header.format()?;
    let mut series = match format {
        Format::Vpace => vpace::read(&mut rows, name)?,
        Format::MangoHud => vec![mangohud::read(&mut rows, name)?],
        Format::PresentMon => presentmon::read(&mut rows, name)?,
    };
    let mut warnings = rows.into_warnings();
    if format == Format::PresentMon {
        warnings.extend(
            series
                .as_chunks_mut()
                .0
                .iter_mut()
                .filter_map(presentmon::drop_contradiction),
        );
    }
    series.retain(|series| !series.intervals_ms.is_empty());
    if series.is_empty() {
        let flaws = String::from_iter(warnings.iter().map(|warning| format!("; {warning}")));
        bail!("the log has a header but no frame times, which take two frames in a row{flaws}");
    }
    Ok((series, warnings))
}
