//! `vpace cap`.

use super::help::CAP_HELP;
use super::saved::keep;
use super::session::Which;
use crate::desktop::notify::Notification;
use crate::desktop::terminal::say;
use std::io::{self, Write};
use vpace_rt_daemon::config::Config;
use vpace_uapi::{CapSetting, controls::KeyAction};

/// Show or change a running game's cap
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpace cap 45
  vpace cap auto
  vpace cap refresh/2 --game vkcube
  vpace cap next    # bind this to a key
  vpace cap 40 --save")]
pub struct Args {
    #[arg(value_name = "CAP|next|prev|toggle", value_parser = wanted, allow_negative_numbers = true)]
    #[arg(help = format!("{CAP_HELP}. `next` and `prev` step through `caps` in config.toml, \
        else through the display's even caps and off. `toggle` turns the cap off, or back on"))]
    wanted: Option<Wanted>,
    /// Also keep it for this game, in config.toml
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    which: Which,
}

#[derive(Clone, Copy)]
enum Wanted {
    Cap(CapSetting),
    Step(KeyAction),
}

fn wanted(text: &str) -> Result<Wanted, String> {
    match text.trim().to_lowercase().as_str() {
        "next" => Ok(Wanted::Step(KeyAction::Next)),
        "prev" | "previous" => Ok(Wanted::Step(KeyAction::Previous)),
        "toggle" => Ok(Wanted::Step(KeyAction::Toggle)),
        _ => (text.parse().map(Wanted::Cap))
            .map_err(|allowed| format!("{allowed}; or say next, prev or toggle")),
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (host, mut status) = args.which.find(args.wanted.is_some())?;
    let cap = match args.wanted {
        Some(Wanted::Cap(cap)) => cap,
        Some(Wanted::Step(key)) => status.stepped(key),
        None => status.cap_in_force(),
    };
    // First, so that a failure changes nothing.
    let saved = args.save.then(|| keep(&status, "cap", cap));
    let saved = saved.transpose()?.unwrap_or_default();
    if args.wanted.is_some() {
        host.set_cap_setting(Some(cap))?;
        status = host.status()?;
        status.advice().inspect(|advice| say!("{advice}"));
    }
    let text = format!("cap {}", status.cap_text());
    writeln!(io::stdout(), "{text}{saved}")?;
    if let Some(Wanted::Step(_)) = args.wanted {
        Config::load().err().inspect(|mistake| say!("{mistake:#}"));
        // A desktop's own key runs this, and with no game there is no sign to say what it did.
        if status.game.is_none() {
            Notification::default().show(&format!("vpace: {text}"));
        }
    }
    Ok(())
}
