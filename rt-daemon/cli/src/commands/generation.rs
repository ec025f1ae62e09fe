//! `vpace generation`.

use super::session::Which;
use std::io::{self, Write};
use vpace_rt_daemon::Generation;

/// Say that a frame generator is at work, so that the cap counts the game's own frames
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vpace generation 2\n  vpace generation off")]
pub struct Args {
    /// How many frames are shown for each one that the game draws
    #[arg(value_name = "off|2|3|4", allow_negative_numbers = true)]
    multiplier: Generation,
    #[command(flatten)]
    which: Which,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (host, _) = args.which.find(true)?;
    host.set_generation(args.multiplier)?;
    Ok(writeln!(io::stdout(), "generation {}", args.multiplier)?)
}
