//! Measures each speed and memory target beside its peer, and says whether it is met.

use anyhow::Result;
use clap::Parser;
use std::process::ExitCode;
use vpace_benches::targets::{Group, Row};

/// Measures vpace's speed and memory targets, each beside its peer. It fails if one is missed.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  vpace-targets calls layer")]
struct Arguments {
    /// Which to measure [default: all]
    groups: Vec<Group>,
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

fn run(Arguments { mut groups }: Arguments) -> Result<bool> {
    if groups.is_empty() {
        groups = clap::ValueEnum::value_variants().to_vec();
    }
    println!("{}", Row::HEADER);
    let mut all_met = true;
    for group in groups {
        for row in group.measure()? {
            println!("{row}");
            all_met &= row.is_met();
        }
    }
    Ok(all_met)
}
