use clap::{Parser, Subcommand};
use std::process::ExitCode;
use vpace_rt_tests::compare::scripted::{Plan, Special, compare, compare_special};
use vpace_rt_tests::compare::{demo, engines, gpu};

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
    Gpu(gpu::Plan),
}

fn main() -> ExitCode {
    let Arguments {
        scripted,
        special,
        other,
    } = Arguments::parse();
    let compared = match other {
        Some(Comparison::Demo(plan)) => demo::compare(&plan).map(Into::into),
        Some(Comparison::Engines(plan)) => engines::compare(&plan),
        Some(Comparison::Gpu(plan)) => gpu::compare(&plan),
        None if special.is_empty() => compare(&scripted),
        None => compare_special(&scripted, &special),
    };
    match compared {
        Ok(compared) => {
            println!("\n{}", compared.tables);
            (compared.missed.iter())
                .for_each(|target| eprintln!("vpace-compare: missed: {target}"));
            ExitCode::from(u8::from(!compared.missed.is_empty()))
        }
        Err(error) => {
            eprintln!("vpace-compare: {error:#}");
            ExitCode::FAILURE
        }
    }
}
