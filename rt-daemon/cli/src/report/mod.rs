//! `vpace report`: figures and plots from vpace's, MangoHud's and PresentMon's frame logs.

mod cadence;
mod clock;
mod columns;
mod figures;
mod formats;
mod input;
mod label;
mod number;
mod panel;
mod pauses;
mod percentile;
mod plot;
mod progress;
mod rows;
mod sampled;
mod series;
mod table;
#[cfg(test)]
mod tests;
mod verdict;

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::own_files;
use crate::terminal::say;
use columns::Summary;
use figures::Entry;
use verdict::Verdict;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Frame logs from `vpace run --log`, MangoHud or PresentMon; two get a verdict
    #[arg(required = true, value_name = "FILE.csv")]
    files: Vec<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Also draw the frame times and latencies into this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

/// A file that cannot be read is named and fails the command, but the others are still reported.
pub fn run(args: Args) -> Result<ExitCode> {
    if let Some(svg) = &args.svg {
        // `--svg before.csv after.csv`, with the picture's name forgotten, must not destroy a log.
        own_files::check_output(svg, own_files::Kind::Plot)
            .with_context(|| format!("cannot write {}", svg.display()))?;
    }
    let mut report = Report::default();
    let mut status = ExitCode::SUCCESS;
    for path in &args.files {
        let file = path.display().to_string();
        match progress::open(path).and_then(|log| report.add(&file, log)) {
            Ok(warnings) => warnings
                .iter()
                .for_each(|warning| say!("{file}: {warning}")),
            Err(error) => {
                say!("{file}: {error:#}");
                if !error.is::<Summary>() {
                    status = ExitCode::FAILURE;
                }
            }
        }
    }
    if report.series.is_empty() {
        return Ok(ExitCode::FAILURE);
    }
    if let Some(svg) = &args.svg {
        fs::write(svg, report.svg()?).with_context(|| format!("cannot write {}", svg.display()))?;
    }
    let text = if args.json {
        report.json()?
    } else {
        report.table()
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(status)
}

/// The series of all logs read so far. Public for the fuzz target.
#[doc(hidden)]
#[derive(Default)]
pub struct Report {
    series: Vec<Entry>,
    /// Where each log's series begin.
    logs: Vec<usize>,
}

impl Report {
    /// Reads one more log, and returns what its user should be warned of.
    pub fn add(&mut self, file: &str, log: impl Read) -> Result<Vec<String>> {
        let stem = Path::new(file)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let (all, warnings) = formats::read(log, &stem)?;
        self.logs.push(self.series.len());
        (self.series).extend(all.into_iter().map(|series| Entry::new(file, series)));
        Ok(warnings)
    }

    fn verdict(&self) -> Option<Verdict> {
        let [_, second] = self.logs[..] else {
            return None;
        };
        Verdict::of(&self.series[..second], &self.series[second..])
    }

    pub fn json(&self) -> Result<String> {
        #[derive(serde::Serialize)]
        struct Json<'a> {
            verdict: Option<Verdict>,
            series: &'a [Entry],
        }
        let json = Json {
            verdict: self.verdict(),
            series: &self.series,
        };
        Ok(serde_json::to_string_pretty(&json)? + "\n")
    }

    pub fn table(&self) -> String {
        let verdict = (self.verdict()).map(|verdict| verdict.lines().join("\n  ") + "\n\n");
        verdict.unwrap_or_default()
            + &table::render(&self.longest(table::MAX_SERIES), self.series.len())
    }

    pub fn svg(&self) -> Result<String> {
        plot::render(
            &self.longest(plot::MAX_SERIES),
            self.series.len(),
            self.verdict().as_ref(),
        )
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
