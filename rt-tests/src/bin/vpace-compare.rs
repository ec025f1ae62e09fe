use clap::{Parser, Subcommand};
use std::process::ExitCode;
use vpace_rt_tests::compare::scripted::{Plan, Special, compare, compare_special};
use vpace_rt_tests::compare::{demo, engines};

#[derive(Parser)]
#[command(
    name = "vpace-compare",
    version,
    args_conflicts_with_subcommands = true
)]
struct Arguments {
    #[command(flatten)]
    scripted: Plan,
    /// Run these cells instead of the displays and work above
    #[arg(long, value_delimiter = ',', conflicts_with_all = ["displays", "work", "replay"])]
    special: Vec<Special>,
    #[command(subcommand)]
    other: Option<Comparison>,
}

#[derive(Subcommand)]
enum Comparison {
    Demo(demo::Plan),
    Engines(engines::Plan),
}

fn main() -> ExitCode {
    let Arguments {
        scripted,
        special,
        other,
    } = Arguments::parse();
    let tables = match other {
        Some(Comparison::Demo(plan)) => demo::compare(&plan),
        Some(Comparison::Engines(plan)) => engines::compare(&plan),
        None if special.is_empty() => compare(&scripted),
        None => compare_special(&scripted, &special),
    };
    match tables {
        Ok(tables) => {
            println!("\n{tables}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("vpace-compare: {error:#}");
            ExitCode::FAILURE
        }
    }
}
