use clap::{Parser, Subcommand};
use std::process::ExitCode;
use vpace_rt_tests::compare::{Plan, compare, engines};

#[derive(Parser)]
#[command(
    name = "vpace-compare",
    version,
    args_conflicts_with_subcommands = true
)]
struct Arguments {
    #[command(flatten)]
    scripted: Plan,
    #[command(subcommand)]
    other: Option<Comparison>,
}

#[derive(Subcommand)]
enum Comparison {
    Engines(engines::Plan),
}

fn main() -> ExitCode {
    let Arguments { scripted, other } = Arguments::parse();
    let tables = match other {
        Some(Comparison::Engines(plan)) => engines::compare(&plan),
        None => compare(&scripted).map(|tables| {
            let out = scripted.out.display();
            format!("{tables}\nThe tables and the plot are in {out}.")
        }),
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
