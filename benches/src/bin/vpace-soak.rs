//! Runs one game for a long time while everything about it changes.

use clap::Parser;
use std::process::ExitCode;
use vpace_benches::soak;

fn main() -> ExitCode {
    match soak::run(&soak::Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("vpace-soak: {error:#}");
            ExitCode::FAILURE
        }
    }
}
