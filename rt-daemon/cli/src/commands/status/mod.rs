//! `vpace status`.

mod auto_cap;
mod findings;
mod holder;
mod internals;
pub mod recent;
pub mod text;

use crate::commands::session::Which;
pub use findings::Findings;
use std::io::{self, Write};

/// Say what rate each game gets, and what holds it there
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vpace status\n  vpace status --json --session deck")]
pub struct Args {
    /// Print every field as JSON
    #[arg(long)]
    json: bool,
    /// Also show how vpace does it, in its own terms
    #[arg(long, short)]
    verbose: bool,
    /// Print one short line, for an overlay or a bar
    #[arg(long, conflicts_with_all = ["json", "verbose"])]
    line: bool,
    #[command(flatten)]
    which: Which,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (host, status) = args.which.find(false)?;
    let findings = Findings::gather(status, &host.frames()?);
    let text = match (args.json, args.line) {
        (true, _) => {
            let mut json = findings.json()?;
            json["summary"] = text::summary(&findings).into();
            format!("{json:#}\n")
        }
        (_, true) => text::line(&findings),
        _ => text::full(&findings, args.verbose),
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}
