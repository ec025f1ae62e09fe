//! Measures each speed and memory target beside its peer, and says whether it is met.

use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use vpace_benches::targets::{Group, Row};

/// Measures vpace's speed and memory targets, each beside its peer. It fails if one is missed.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  vpace-targets calls layer")]
struct Arguments {
    /// Which to measure [default: all]
    groups: Vec<Group>,
    /// Also write the table to this file, as Markdown
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("vpace-targets: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(Arguments { mut groups, table }: Arguments) -> Result<bool> {
    if groups.is_empty() {
        groups = clap::ValueEnum::value_variants().to_vec();
    }
    println!("{}", Row::HEADER);
    let (mut all_met, mut text) = (true, format!("{}\n", Row::HEADER));
    for group in groups {
        for row in group.measure()? {
            println!("{row}");
            text += &format!("{row}\n");
            all_met &= row.is_met();
        }
    }
    if let Some(path) = table {
        std::fs::write(path, format!("```text\n{text}```\n"))?;
    }
    Ok(all_met)
}
