use clap::Parser;
use std::process::ExitCode;
use vpace_rt_tests::guest::{self, Options};

fn main() -> ExitCode {
    match guest::run(Options::parse()) {
        Ok(summary) => {
            println!("{}", serde_json::json!(summary));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("vpace-guest: {error:#}");
            ExitCode::FAILURE
        }
    }
}
