//! Measures wake-up errors, and prints them as tables or JSON.

use anyhow::Result;
use clap::Parser;
use std::io::{Write, stdout};
use std::process::ExitCode;
use vpace_rt_tests::jitter::{self, Options};

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("vpace-jitter: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let report = jitter::measure(options)?;
    let text = if options.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        report.to_string()
    };
    Ok(stdout().write_all(text.as_bytes())?)
}
