//! `vpace cap`.

use crate::commands::help::CAP_HELP;
use crate::commands::keep;
use crate::commands::session::{self, Session};
use crate::config::{Config, Saved, Settings};
use crate::desktop::notify;
use crate::game::{Environment, Game};
use crate::own_files::{self, Kind, OwnFile};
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
pub enum Choice {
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
    let status = host.status()?;
    let game = session::game(&status);
    let settings = || {
        let game = game.map(|it| Game::of_process(&it.name, &Environment::of(it.pid)));
        Config::load_or_do_without().settings(&game.unwrap_or_default())
    };
    let cap = (args.choice).map_or(rates::cap_in_force(&status), |choice| {
        choose(choice, &status, game, settings)
    });
    // First, so that a failure changes nothing.
    let saved = (args.save.then(|| keep::keep(game, Saved::Cap(cap)))).transpose()?;
    let status = match args.choice {
        Some(_) => {
            session::set_cap(&host, cap)?;
            let status = host.status()?;
            rates::advice(&status, cap).inspect(|advice| say!("{advice}"));
            status
        }
        None => status,
    };
    let (caps, saved) = (rates::caps(&status), printable(saved.unwrap_or_default()));
    writeln!(io::stdout(), "cap {caps}{saved}")?;
    // These are for a desktop's own keys, where nobody sees the output.
    if matches!(
        args.choice,
        Some(Choice::Next | Choice::Previous | Choice::Toggle)
    ) {
        let name = session::game(&status).map_or("vpace", |game| &game.name);
        notify::show(format!("{name}: cap {caps}"));
    }
    Ok(())
}

/// The cap that `choice` leads to. A toggle notes the cap that it turns off.
pub fn choose(
    choice: Choice,
    status: &Status,
    game: Option<&vpace_rt_daemon::Game>,
    settings: impl Fn() -> Settings,
) -> CapSetting {
    let current = rates::cap_in_force(status);
    let period = rates::period(status).unwrap_or(Cap::ASSUMED_PERIOD);
    let step = |way: fn(CapSetting, Option<&[CapSetting]>, Span) -> CapSetting| {
        let list = settings().caps;
        // Where `auto` is not a step of its own, go on from the cap that it picked.
        let picked = rates::auto_pick(status)
            .filter(|_| !list.iter().flatten().any(|cap| *cap == CapSetting::Auto));
        let from = picked.map_or(current, |rate| Cap::Rate(rate).into());
        way(from, list.as_deref(), period)
    };
    match choice {
        Choice::Cap(cap) => cap,
        Choice::Next => step(even::next),
        Choice::Previous => step(even::previous),
        Choice::Toggle if current != OFF => {
            if let Err(failure) = remember(status, current) {
                say!("{failure:#}; the next toggle will not know this cap");
            }
            OFF
        }
        Choice::Toggle => {
            let before = remembered().remove(&status.daemon.pid);
            let games_own = game.and_then(|it| Environment::of(it.pid).get(env::CAP));
            let given = [before, games_own].map(|text| text?.parse().ok());
            (given.into_iter().chain([settings().cap]).flatten())
                .find(|cap| *cap != OFF)
                .unwrap_or(Cap::RefreshOver(1).into())
        }
    }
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
