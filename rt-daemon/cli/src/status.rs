//! `vpace status`.

use crate::game::Environment;
use crate::session::{self, Session};
use crate::terminal::printable;
use crate::{even, translators};
use std::io::{self, Write};
use vpace_rt_daemon::{Client, Game, Status};
use vpace_uapi::census::{GateKind, ModeSource};
use vpace_uapi::{Cap, Rate, Span, env};

/// Show the display, the cap, what holds it and why
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vpace status\n  vpace status --json --session deck")]
pub struct Args {
    /// Print every field as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: Session,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let status = args.session.join()?.status()?;
    let text = match args.json {
        true => format!("{:#}\n", json(&status)?),
        false => for_people(&status),
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// What `vpace run` added for DXVK and vkd3d-proton.
fn translator_settings(game: &Game) -> Vec<String> {
    translators::added_by(
        &Environment::of(game.pid)
            .get(env::FORCED_FIFO)
            .unwrap_or_default(),
    )
}

fn json(status: &Status) -> serde_json::Result<serde_json::Value> {
    let mut json = serde_json::to_value(status)?;
    for (index, game) in status.games.iter().enumerate() {
        json["games"][index]["translator_settings"] = translator_settings(game).into();
    }
    Ok(json)
}

/// The period that decides what a cap divides: the mode's own until the fit has settled.
pub fn period(status: &Status) -> Option<Span> {
    let ns = match &status.grid {
        Some(grid) if grid.settled => grid.period_ns,
        grid => (status.nominal_period_ns).or(grid.as_ref().map(|grid| grid.period_ns))?,
    };
    Some(Span::from_ns(ns as i64))
}

/// The same, but only on a grid: under variable refresh no cap is uneven.
pub fn grid_period(status: &Status) -> Option<Span> {
    status.grid.as_ref().and(period(status))
}

pub fn cap(status: &Status) -> String {
    let Some(cap) = status.cap_setting else {
        return "not set, so each game goes by its VPACE_CAP".into();
    };
    match (cap, cap.interval(period(status))) {
        (Cap::Rate(_), _) | (_, None) => cap.to_string(),
        (_, Some(interval)) => format!("{} ({cap})", even::hz(interval)),
    }
}

fn for_people(status: &Status) -> String {
    let mut rows = vec![("Session", session(status)), ("Display", display(status))];
    if let Some(period) = grid_period(status) {
        let caps = even::caps(period).map(|(_, interval)| even::hz(interval).to_string());
        rows.push(("Even caps", Vec::from_iter(caps).join(", ")));
    }
    rows.push(("Cap", cap(status)));
    let games_own = || Rate::from_hz(status.clients.last()?.cap).map(Cap::Rate);
    let in_force = (status.cap_setting.or_else(games_own)).zip(grid_period(status));
    rows.extend(in_force.and_then(|(cap, period)| Some(("", even::advice(cap, period)?))));
    if status.generation != 0 {
        rows.push(("Generation", format!("x{}", status.generation)));
    }
    if status.games.is_empty() {
        rows.push(("Game", "none is attached".into()));
    }
    for game in &status.games {
        rows.push(("Game", format!("{} (pid {})", game.name, game.pid)));
        let added = translator_settings(game);
        if !added.is_empty() {
            rows.push(("  Direct3D", format!("vpace added {}", added.join(", "))));
        }
        for client in status
            .clients
            .iter()
            .filter(|client| client.pid == game.pid)
        {
            rows.extend(swapchain(client));
        }
    }
    let line = |(label, text)| format!("{label:<11}{}\n", printable(text));
    rows.into_iter().map(line).collect()
}

fn session(status: &Status) -> String {
    let daemon = &status.daemon;
    let priority = match daemon.priority.filter(|_| daemon.realtime) {
        Some(priority) => format!("real-time priority {priority}"),
        None => "not real-time: see `vpace doctor`".into(),
    };
    let name = session::label(&daemon.address);
    format!("{name} (pid {}, {priority})", daemon.pid)
}

fn display(status: &Status) -> String {
    let Some(grid) = &status.grid else {
        return format!("no grid: {}", status.no_grid.as_deref().unwrap_or_default());
    };
    let hz = Span::from_ns(grid.period_ns as i64).as_hz();
    let output = (grid.output.as_ref()).map_or(String::new(), |name| format!(" on {name}"));
    format!("{hz:.3} Hz{output}, from {}", grid.source)
}

fn swapchain(client: &Client) -> [(&'static str, String); 4] {
    let rate = (client.fps).map_or("no frames just now".into(), |fps| format!("{fps:.2} fps"));
    let why_mode = match client.source {
        _ if client.pinned => "this swapchain cannot change mode",
        _ if client.lsfg != 0 => "frame generation needs it",
        ModeSource::Guest => "the game chose it",
        ModeSource::Env => "set by a flag, a variable or config.toml",
        ModeSource::CapCompat => "the compositor's limiter acts only on fifo",
        ModeSource::CapRate => "the cap is the display's rate",
    };
    let (declared, requested) = (client.declared, client.requested);
    let counted = format!(
        "{} frames, {} started late, {} slots skipped",
        client.commits, client.gate_late, client.skipped
    );
    // With no cap, only some frames' fates are asked for.
    let discarded = (client.discarded.zip(client.feedback))
        .map_or(String::new(), |(count, known)| {
            format!("; {count} discarded, of {known} whose fate is known")
        });
    [
        (
            "  Rate",
            format!("{rate} on swapchain {}", client.swapchain),
        ),
        (
            "  Held by",
            format!("{} (gate={})", holder(client), client.gate),
        ),
        (
            "  Mode",
            format!("{declared}, asked for {requested}: {why_mode}"),
        ),
        ("  So far", counted + &discarded),
    ]
}

/// What holds the cap, and why, by the row of the mode table.
fn holder(client: &Client) -> &'static str {
    match (client.gate, client.row) {
        (GateKind::Off, 0) => "nothing: vpace is only observing",
        (GateKind::Off, 2 | 3) => "nothing but the present mode, as there is no cap",
        (GateKind::Off, 5) => "the compositor's limiter, as there is no grid yet",
        (GateKind::Off, 7) => "the display, as the cap is its rate",
        (GateKind::Off, _) => "fifo, as the display or the compositor's limiter gives the cap",
        (GateKind::Vsync, _) if client.fifo_overran => {
            "vpace, on the vblanks, as fifo let frames through too fast"
        }
        (GateKind::Vsync, _) => "vpace, on the display's vblanks",
        (GateKind::Clock, _) if client.fifo_overran => {
            "vpace's clock, as fifo let frames through too fast"
        }
        (GateKind::Clock, 1) => "vpace's clock, as a frame generator places the frames",
        (GateKind::Clock, 5 | 6) => "vpace's clock, as there is no grid",
        (GateKind::Clock, 9) => "vpace's clock, as the cap is above the display's rate",
        (GateKind::Clock, _) => "vpace's clock, as the swapchain cannot take fifo",
    }
}
