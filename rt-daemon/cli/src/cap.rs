//! `vpace cap`.

use crate::config::{self, Config};
use crate::game::{Environment, Game};
use crate::help::CAP_HELP;
use crate::own_files::{self, Kind, OwnFile};
use crate::session::{self, Session};
use crate::terminal::{printable, say};
use crate::{even, rates, xdg};
use anyhow::Context;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use vpace_rt_daemon::Status;
use vpace_uapi::{Cap, CapSetting, Span, env};

const OFF: CapSetting = CapSetting::Fixed(Cap::Off);

/// Show or change a running game's cap
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpace cap 45
  vpace cap auto
  vpace cap refresh/2 --session deck
  vpace cap next    # bind this to a key
  vpace cap 40 --save")]
pub struct Args {
    #[arg(value_name = "CAP|next|prev|toggle", value_parser = choice, allow_negative_numbers = true)]
    #[arg(help = format!("{CAP_HELP}. `next` and `prev` step through `caps` in config.toml, \
        else through the display's even caps and off. `toggle` turns the cap off, or back on"))]
    choice: Option<Choice>,
    /// Also keep it for this game, in config.toml
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    session: Session,
}

#[derive(Clone, Copy)]
enum Choice {
    Cap(CapSetting),
    Next,
    Previous,
    Toggle,
}

fn choice(text: &str) -> Result<Choice, String> {
    match text.trim().to_lowercase().as_str() {
        "next" => Ok(Choice::Next),
        "prev" | "previous" => Ok(Choice::Previous),
        "toggle" => Ok(Choice::Toggle),
        _ => (text.parse().map(Choice::Cap))
            .map_err(|allowed| format!("{allowed}; or say next, prev or toggle")),
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let host = args.session.join()?;
    let mut status = host.status()?;
    let environment =
        (status.games.last()).map_or_else(Default::default, |it| Environment::of(it.pid));
    let game = (status.games.last()).map(|game| Game::of_process(&game.name, &environment));
    let settings = || Config::load_or_do_without().settings(&game.clone().unwrap_or_default());
    let current = rates::cap_in_force(&status);
    let period = rates::period(&status).unwrap_or(Cap::ASSUMED_PERIOD);
    let step = |way: fn(CapSetting, Option<&[CapSetting]>, Span) -> CapSetting| {
        let list = settings().caps;
        // Where `auto` is not a step of its own, go on from the cap that it picked.
        let picked = rates::auto_pick(&status)
            .filter(|_| !list.iter().flatten().any(|cap| *cap == CapSetting::Auto));
        let from = picked.map_or(current, |rate| Cap::Rate(rate).into());
        way(from, list.as_deref(), period)
    };
    let cap = match args.choice {
        None => current,
        Some(Choice::Cap(cap)) => cap,
        Some(Choice::Next) => step(even::next),
        Some(Choice::Previous) => step(even::previous),
        Some(Choice::Toggle) if current != OFF => {
            if let Err(failure) = remember(&status, current) {
                say!("{failure:#}; the next toggle will not know this cap");
            }
            OFF
        }
        Some(Choice::Toggle) => {
            let before = remembered().remove(&status.daemon.pid);
            let given = [before, environment.get(env::CAP)].map(|text| text?.parse().ok());
            (given.into_iter().chain([settings().cap]).flatten())
                .find(|cap| *cap != OFF)
                .unwrap_or(Cap::RefreshOver(1).into())
        }
    };
    // First, so that a failure changes nothing.
    let saved = args
        .save
        .then(|| save(game.as_ref(), &environment, cap))
        .transpose()?;
    if args.choice.is_some() {
        session::set_cap(&host, cap)?;
        status = host.status()?;
        rates::advice(&status, cap).inspect(|advice| say!("{advice}"));
    }
    let saved = printable(saved.unwrap_or_default());
    Ok(writeln!(
        io::stdout(),
        "cap {}{saved}",
        rates::cap(&status)
    )?)
}

/// Says where it went.
fn save(game: Option<&Game>, environment: &Environment, cap: CapSetting) -> anyhow::Result<String> {
    let program =
        (game.and_then(|game| game.names.first())).context("--save needs a running game")?;
    let path = config::save_cap(program, cap).context("nothing was changed")?;
    if environment
        .get(env::CAP)
        .is_some_and(|value| !value.is_empty())
    {
        say!(
            "--cap and {} outrank a saved cap, so start {program} without them",
            env::CAP
        );
    }
    Ok(format!(", saved for {program} in {}", path.display()))
}

fn toggles_path() -> Option<PathBuf> {
    Some(xdg::cache_home()?.join("vpace/toggled-caps.json"))
}

/// The caps that were toggled off, by their daemons' pids.
fn remembered() -> BTreeMap<u32, String> {
    let file = toggles_path().and_then(|path| fs::read(path).ok());
    serde_json::from_slice(&file.unwrap_or_default()).unwrap_or_default()
}

fn remember(status: &Status, cap: CapSetting) -> anyhow::Result<()> {
    let mut caps = remembered();
    caps.retain(|pid, _| Path::new(&format!("/proc/{pid}")).exists());
    caps.insert(status.daemon.pid, cap.to_string());
    own_files::put(&[OwnFile {
        path: &toggles_path().context("there is no cache folder")?,
        kind: Kind::ToggledCaps,
        bytes: &serde_json::to_vec(&caps)?,
    }])
}
