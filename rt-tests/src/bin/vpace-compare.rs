use clap::Parser;
use std::process::ExitCode;
use vpace_rt_tests::compare::{Plan, compare};

fn main() -> ExitCode {
    let plan = Plan::parse();
    match compare(&plan) {
        Ok(tables) => {
            println!(
                "\n{tables}\nThe tables and the plot are in {}.",
                plan.out.display()
            );
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("vpace-compare: {error:#}");
            ExitCode::FAILURE
        }
    }
}
