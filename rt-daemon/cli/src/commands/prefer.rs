//! `vpace prefer`.

use crate::commands::keep;
use crate::commands::session::{self, Session};
use crate::config::Saved;
use crate::game::Environment;
use crate::terminal::printable;
use anyhow::ensure;
use std::io::{self, Write};
use vpace_uapi::client::Prefer;
use vpace_uapi::env;

/// Show or change which frames a running game's pacing allows time for
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vpace prefer smooth\n  vpace prefer latency --save")]
pub struct Args {
    /// The usual frame (latency), or the rare heavy one too (smooth)
    #[arg(value_name = "latency|balanced|smooth")]
    prefer: Option<Prefer>,
    /// Also keep it for this game, in config.toml
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    session: Session,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let host = args.session.join()?;
    let status = host.peek()?;
    ensure!(
        status.display.is_some(),
        "this session's daemon is too old to have a preference"
    );
    let game = session::game(&status);
    let games_own = || Environment::of(game?.pid).get(env::PREFER)?.parse().ok();
    let prefer = (args.prefer.or(status.prefer).or_else(games_own)).unwrap_or_default();
    // First, so that a failure changes nothing.
    let saved = (args.save.then(|| keep::keep(game, Saved::Prefer(prefer)))).transpose()?;
    if args.prefer.is_some() {
        host.set_prefer(Some(prefer))?;
    }
    let saved = printable(saved.unwrap_or_default());
    Ok(writeln!(io::stdout(), "prefer {prefer}{saved}")?)
}
