//! The status in a player's words.

use super::findings::{ClientFindings, Findings, GameFindings};
use super::holder::Holder;
use super::internals;
use super::recent::WINDOW;
use crate::commands::session;
use crate::terminal::printable;
use crate::{even, rates};
use vpace_rt_daemon::{Client, Game, Status};
use vpace_uapi::Span;
use vpace_uapi::client::Display;

const NO_GAME: &str = "No game is running in this session.";

/// A sentence for each game, newest first, and then a table.
pub fn full(findings: &Findings, verbose: bool) -> String {
    let status = &findings.status;
    let games = || status.games.iter().zip(&findings.games).rev();
    let mut lines = Vec::from_iter(games().map(|(game, found)| sentence(findings, game, found)));
    if findings.nothing_attached() {
        lines.push(format!(
            "Nothing has attached in the {} seconds since the start. A game that is drawing by now \
             is not capped: see `vpace doctor`.",
            status.daemon.uptime_ms / 1000
        ));
    } else if lines.is_empty() {
        lines.push(NO_GAME.into());
    }
    lines.push(String::new());

    let mut rows = vec![("Cap", rates::caps(status))];
    rows.extend(rates::advice(status, rates::cap_in_force(status)).map(|advice| ("", advice)));
    rows.extend(status.prefer.map(|prefer| ("Prefer", prefer.to_string())));
    if status.generation != 0 {
        rows.push(("Generation", format!("x{}", status.generation)));
    }
    rows.push(("Display", display(status)));
    if let Some(period) = rates::grid_period(status) {
        let caps = even::caps(period).map(|(_, interval)| even::hz(interval).to_string());
        rows.push(("Even caps", Vec::from_iter(caps).join(", ")));
    }
    rows.extend(
        findings
            .config_error
            .clone()
            .map(|mistake| ("Mistake", mistake)),
    );
    rows.push(("Session", session::label(&status.daemon.address).into()));
    if verbose {
        rows.extend(internals::daemon(status));
    }
    for (game, found) in games() {
        let main = findings.main_client(game);
        let api = (main.and_then(|(client, _)| client.api))
            .map_or(String::new(), |api| format!(", {api}"));
        rows.push(("Game", format!("{} (pid {}{api})", game.name, game.pid)));
        rows.extend(main.and_then(|(client, found)| {
            Some(("  Auto", found.auto_reason?.text(Span::from_hz(client.cap))))
        }));
        rows.extend(
            main.and_then(|(_, found)| evenness(found))
                .map(|text| ("  Evenness", text)),
        );
        rows.extend(other_limiters(found).map(|text| ("  Limiter", text)));
        rows.extend(game.frame_log.clone().map(|path| ("  Log", path)));
        if !found.translator_settings.is_empty() {
            rows.push((
                "  Direct3D",
                format!("vpace added {}", found.translator_settings.join(", ")),
            ));
        }
        let clients = findings.clients_of(game).filter(|_| verbose);
        rows.extend(clients.flat_map(|(client, _)| internals::swapchain(client)));
    }
    lines.extend(
        rows.into_iter()
            .map(|(label, text)| format!("{label:<11}{text}")),
    );
    lines
        .into_iter()
        .map(|line| printable(line) + "\n")
        .collect()
}

/// The sentence of the game that matters most.
pub fn summary(findings: &Findings) -> Option<String> {
    let pid = findings.foremost().map(|(client, _)| client.pid);
    let (game, found) = (findings.status.games.iter().zip(&findings.games))
        .max_by_key(|(game, _)| Some(game.pid) == pid)?;
    Some(sentence(findings, game, found))
}

/// Short, and in ASCII, which every overlay's font has.
pub fn line(findings: &Findings) -> String {
    let Some((client, found)) = findings.foremost() else {
        return "no game\n".into();
    };
    let cap = match (
        client.cap,
        found.ceiling.or(found.auto_reason.map(|_| "auto")),
    ) {
        (0.0, _) => "no cap".into(),
        (cap, Some(why)) => format!("cap {} ({why})", short(cap)),
        (cap, None) => format!("cap {}", short(cap)),
    };
    let holder = match found.holder.name() {
        "nothing" => String::new(),
        "hidden" => ", hidden".into(),
        name => format!(", held by {name}"),
    };
    format!("{:.0} fps, {cap}{holder}\n", client.fps.unwrap_or(0.0))
}

fn short(fps: f64) -> f64 {
    (fps * 100.0).round() / 100.0
}

fn sentence(findings: &Findings, game: &Game, found: &GameFindings) -> String {
    let name = &game.name;
    let Some((
        client,
        ClientFindings {
            facts,
            holder,
            ceiling,
            ..
        },
    )) = findings.main_client(game)
    else {
        return format!("{name} has not drawn anything yet.");
    };
    let below = (facts.target_fps.zip(facts.fps))
        .filter(|(cap, fps)| *fps < 0.98 * cap)
        .map_or(String::new(), |(cap, _)| {
            format!(", below the cap of {}", short(cap))
        });
    let why = match holder {
        Holder::Starting => return format!("{name} is starting."),
        Holder::NoFrames => {
            return format!("{name} is drawing nothing: it is minimised, paused or loading.");
        }
        Holder::NotShown => ", but is not on the screen: it is minimised or covered".into(),
        Holder::Vpace if client.cap == 0.0 => ", held there by vpace for a frame generator".into(),
        Holder::Vpace => ceiling.map_or(", held there by vpace".into(), |name| {
            format!(", held there by vpace's {name} cap")
        }),
        Holder::Display => format!("{below}, held there by the display (VSync)"),
        Holder::OtherLimiter => {
            let whose = found.other_limiter.as_ref().map_or("", |(name, _)| name);
            format!("{below}, held there by {whose}'s limiter")
        }
        Holder::OwnLimiter => format!("{below}, held there by a limiter of its own"),
        Holder::Game => {
            format!("{below}: it is too slow for that, or has a lower limiter of its own")
        }
        Holder::Nothing if is_observed(client) => ", and vpace is only observing".into(),
        Holder::Nothing => ", with no cap".into(),
    };
    format!("{name} runs at {:.1} fps{why}.", facts.fps.unwrap_or(0.0))
}

fn is_observed(client: &Client) -> bool {
    client.row == 0
}

fn evenness(found: &ClientFindings) -> Option<String> {
    let seconds = WINDOW.to_duration().as_secs();
    match found.facts.recent.off_cadence_percent {
        Some(0.0) => Some(format!(
            "every frame of the last {seconds} s was shown on the cap's beat"
        )),
        Some(off) => Some(format!(
            "{off} % of the last {seconds} s's frames were shown off the cap's beat"
        )),
        None => (found.holder == Holder::Vpace && found.facts.recent.shown == 0)
            .then(|| "not known, as nothing here tells when frames are shown".into()),
    }
}

fn other_limiters(found: &GameFindings) -> impl Iterator<Item = String> {
    let limit = (found.other_limiter.as_ref()).map(|(name, limit)| {
        format!(
            "{name} also limits it, to {} fps; remove that from {}",
            limit.fps, limit.place
        )
    });
    let gamescope = "gamescope's limiter is on too; turn off Frame Limit in Steam's menu";
    limit
        .into_iter()
        .chain(found.gamescope_limiter.then(|| gamescope.into()))
}

fn display(status: &Status) -> String {
    match (&status.grid, rates::period(status)) {
        _ if status.display == Some(Display::Variable) => "variable refresh".into(),
        (Some(grid), Some(period)) => {
            let output = (grid.output.as_ref()).map_or(String::new(), |name| format!(" on {name}"));
            format!("{} Hz{output}", even::hz(period))
        }
        _ => format!(
            "not followed, so a cap may be less even: {}",
            status.no_grid.as_deref().unwrap_or_default()
        ),
    }
}
