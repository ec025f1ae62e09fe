//! `vpace prefer`.

use super::saved::keep;
use super::session::Which;
use std::io::{self, Write};
use vpace_rt_daemon::client::Prefer;

/// Choose between a quicker response and fewer stutters, for a running game
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vpace prefer smooth\n  vpace prefer latency --save")]
pub struct Args {
    /// latency responds soonest; smooth also allows time for a rare slow frame
    #[arg(value_name = "latency|balanced|smooth")]
    prefer: Option<Prefer>,
    /// Also keep it for this game, in config.toml
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    which: Which,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (host, status) = args.which.find(args.prefer.is_some())?;
    let prefer = args.prefer.or(status.prefer).unwrap_or_default();
    // First, so that a failure changes nothing.
    let saved = args.save.then(|| keep(&status, "prefer", prefer));
    let saved = saved.transpose()?.unwrap_or_default();
    if args.prefer.is_some() {
        host.set_prefer(args.prefer)?;
    }
    Ok(writeln!(io::stdout(), "prefer {prefer}{saved}")?)
}
