//! `vpace cap` and `vpace generation`.

use crate::config::Config;
use crate::game::{Environment, Game};
use crate::help::CAP_HELP;
use crate::session::Session;
use crate::terminal::say;
use crate::{even, status};
use std::io::{self, Write};
use vpace_rt_daemon::Status;
use vpace_uapi::{Cap, Generation, Rate};

/// Change a running game's cap
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpace cap 45
  vpace cap refresh/2 --session deck
  vpace cap next    # bind this to a key")]
pub struct CapArgs {
    #[arg(value_name = "CAP|next", value_parser = choice, allow_negative_numbers = true)]
    #[arg(help = format!("{CAP_HELP}. `next` steps through `caps` in config.toml, \
        else through the display's even caps and off"))]
    choice: Choice,
    #[command(flatten)]
    session: Session,
}

#[derive(Clone, Copy)]
enum Choice {
    Cap(Cap),
    Next,
}

fn choice(text: &str) -> Result<Choice, String> {
    if text.trim().eq_ignore_ascii_case("next") {
        return Ok(Choice::Next);
    }
    (text.parse().map(Choice::Cap)).map_err(|allowed| format!("{allowed}; or say next"))
}

pub fn cap(args: CapArgs) -> anyhow::Result<()> {
    let host = args.session.join()?;
    let cap = match args.choice {
        Choice::Cap(cap) => cap,
        Choice::Next => next(&host.status()?),
    };
    host.set_cap(Some(cap))?;
    let now = host.status()?;
    if let Some(advice) = status::grid_period(&now).and_then(|period| even::advice(cap, period)) {
        say!("{advice}");
    }
    Ok(writeln!(io::stdout(), "cap {}", status::cap(&now))?)
}

fn next(now: &Status) -> Cap {
    let game =
        (now.games.last()).map(|game| Game::of_process(&game.name, &Environment::of(game.pid)));
    let list = Config::load_or_do_without()
        .settings(&game.unwrap_or_default())
        .caps;
    let games_own = || Rate::from_hz(now.clients.last()?.cap).map(Cap::Rate);
    let current = now.cap_setting.or_else(games_own).unwrap_or(Cap::Off);
    let period = status::period(now).unwrap_or(Cap::ASSUMED_PERIOD);
    even::next(current, list.as_deref(), period)
}

/// Say that a frame generator is at work, so that the cap counts the game's own frames
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vpace generation 2\n  vpace generation off")]
pub struct GenerationArgs {
    /// How many frames are shown for each one that the game draws
    #[arg(value_name = "off|2|3|4", allow_negative_numbers = true)]
    multiplier: Generation,
    #[command(flatten)]
    session: Session,
}

pub fn generation(args: GenerationArgs) -> anyhow::Result<()> {
    args.session.join()?.set_generation(args.multiplier)?;
    Ok(writeln!(io::stdout(), "generation {}", args.multiplier)?)
}
