//! `vpace report`: figures and plots from vpace's, MangoHud's and PresentMon's frame logs.

mod cadence;
mod columns;
mod figures;
mod formats;
mod input;
mod label;
mod number;
mod percentile;
mod plot;
mod rows;
mod series;
mod table;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::own_files;
use crate::terminal::say;
use figures::{Entry, Figures};

const MAX_FILE_BYTES: u64 = 16 << 30;
/// A smaller file is read before anyone could see a progress bar.
const PROGRESS_FROM_BYTES: u64 = 8 << 20;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Frame logs from `vpace run --log`, MangoHud or PresentMon; several come side by side
    #[arg(required = true, value_name = "FILE.csv")]
    files: Vec<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Also draw the frame times and their histogram into this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(svg) = &args.svg {
        // `--svg before.csv after.csv`, with the picture's name forgotten, must not destroy a log.
        own_files::check_output(svg, own_files::Kind::Plot)
            .with_context(|| format!("cannot write {}", svg.display()))?;
    }
    let mut report = Report::default();
    for path in &args.files {
        let file = path.display().to_string();
        let warnings = open(path).and_then(|log| report.add(&file, log));
        for warning in warnings.with_context(|| file.clone())? {
            say!("{file}: {warning}");
        }
    }
    if let Some(svg) = &args.svg {
        fs::write(svg, report.svg()?).with_context(|| format!("cannot write {}", svg.display()))?;
    }
    let text = if args.json {
        report.json()?
    } else {
        report.table()
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

fn open(path: &Path) -> Result<impl Read> {
    let file = File::open(path)?;
    let bytes = file.metadata()?.len();
    ensure!(
        bytes <= MAX_FILE_BYTES,
        "it has {bytes} bytes, and a frame log may have at most {} GiB; split it",
        MAX_FILE_BYTES >> 30
    );
    let progress = if bytes < PROGRESS_FROM_BYTES {
        ProgressBar::hidden()
    } else {
        ProgressBar::new(bytes)
    };
    Ok(progress
        .with_style(ProgressStyle::with_template(
            "Reading {wide_bar} {bytes}/{total_bytes}, {eta} left",
        )?)
        .with_finish(ProgressFinish::AndClear)
        .wrap_read(file))
}

/// The series of all logs read so far. Public for the fuzz target.
#[doc(hidden)]
#[derive(Default, Serialize)]
pub struct Report {
    series: Vec<Entry>,
}

impl Report {
    /// Reads one more log, and returns what its user should be warned of.
    pub fn add(&mut self, file: &str, log: impl Read) -> Result<Vec<String>> {
        let stem = Path::new(file)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let (all, warnings) = formats::read(log, &stem)?;
        self.series.extend(all.into_iter().map(|mut series| Entry {
            file: file.to_owned(),
            figures: Figures::of(&mut series),
            series,
        }));
        Ok(warnings)
    }

    pub fn json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    pub fn table(&self) -> String {
        table::render(&self.longest(table::MAX_SERIES), self.series.len())
    }

    pub fn svg(&self) -> Result<String> {
        plot::render(&self.longest(plot::MAX_SERIES), self.series.len())
    }

    /// Resizing a window can leave hundreds of short-lived swapchains, which nobody wants to see.
    fn longest(&self, count: usize) -> Vec<&Entry> {
        let mut indices: Vec<usize> = (0..self.series.len()).collect();
        indices.sort_by_key(|&index| std::cmp::Reverse(self.series[index].figures.intervals));
        indices.truncate(count);
        indices.sort_unstable();
        indices
            .into_iter()
            .map(|index| &self.series[index])
            .collect()
    }
}
