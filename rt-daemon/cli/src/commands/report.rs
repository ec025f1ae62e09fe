//! `vpace report`: figures and plots from frame logs.

use crate::desktop::terminal::say;
use anyhow::{Context, Result};
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use vpace_report::{PLOT_ADVICE, Report, Summary, trial::Outcome};
use vpace_rt_daemon::files::own_files;

/// Every plot that any vpace has drawn starts so, and has one of these sentences.
pub const PLOT: own_files::Kind = own_files::Kind {
    name: "plot",
    recognises: |bytes| {
        let text = String::from_utf8_lossy(bytes);
        text.starts_with("<svg width=\"1200\"")
            && [PLOT_ADVICE, Outcome::LEGEND]
                .iter()
                .any(|it| text.contains(it))
    },
    enough: own_files::WHOLE,
};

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
        own_files::check_output(svg, PLOT)
            .with_context(|| format!("cannot write {}", svg.display()))?;
    }
    let mut report = Report::default();
    let mut status = ExitCode::SUCCESS;
    for path in &args.files {
        let file = path.display().to_string();
        match vpace_report::open(path).and_then(|log| report.add(&file, log)) {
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
    if report.is_empty() {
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
