use clap::Parser;
use std::io::{Error, ErrorKind};
use std::process::ExitCode;
use vpace_rt_tests::sim::command::Options;

fn main() -> ExitCode {
    match Options::parse().run(&mut std::io::stdout().lock()) {
        Err(error) if error.downcast_ref().map(Error::kind) != Some(ErrorKind::BrokenPipe) => {
            eprintln!("vpace-sim: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
