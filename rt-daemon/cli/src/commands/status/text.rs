//! The status in a player's words.

use super::findings::{ClientFindings, Findings, GameFindings};
use super::holder::Holder;
use super::internals;
use super::recent::WINDOW;
use crate::commands::session;
use crate::desktop::terminal::printable;
use crate::launch::limiters::Limit;
use vpace_rt_daemon::policy::even;
use vpace_rt_daemon::{Decided, Game, Origin, Status};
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
            "vpace has found no game in {} seconds. If yours is drawing by now, it is not capped: \
             run `vpace doctor`.",
            status.daemon.uptime_ms / 1000
        ));
    } else if lines.is_empty() {
        lines.push(NO_GAME.into());
    }
    lines.push(String::new());

    let mut rows = vec![("Cap", status.cap_text())];
    rows.extend(status.advice().map(|advice| ("", advice)));
    rows.push(("Display", display(status, verbose)));
    if let Some(period) = status.grid_period() {
        let caps = even::caps(period).map(|(_, interval)| even::hz(interval).to_string());
        rows.push(("Even caps", Vec::from_iter(caps).join(", ")));
    }
    rows.extend(findings.config_error.clone().map(|it| ("Mistake", it)));
    rows.push(("Session", session::label(&status.daemon.address).into()));
    rows.extend(origins(&status.decided).filter(|_| status.game.is_none()));
    if verbose {
        rows.extend(internals::daemon(status));
    }
    for (game, found) in games() {
        let main = findings.main_client(game);
        let api = (main.and_then(|(client, _)| client.api))
            .map_or(String::new(), |api| format!(", {api}"));
        let role = ["Game", "Launcher"][usize::from(game.decided.launcher)];
        rows.push((role, format!("{} (pid {}{api})", game.name, game.pid)));
        rows.extend(origins(&game.decided));
        rows.extend(main.and_then(|(client, found)| {
            Some(("  Auto", found.auto_reason?.text(Span::from_hz(client.cap))))
        }));
        rows.extend(main.and_then(|(_, found)| Some(("  Evenness", evenness(found)?))));
        rows.extend(other_limiters(found).map(|text| ("  Limiter", text)));
        rows.extend(game.frame_log.clone().map(|path| ("  Log", path)));
        let added = Some(found.translator_settings.join(", ")).filter(|it| !it.is_empty());
        let added = added.filter(|_| found.is_translated || verbose);
        rows.extend(added.map(|it| ("  Direct3D", format!("vpace added {it}"))));
        let clients = findings.clients_of(game).filter(|_| verbose);
        rows.extend(clients.flat_map(|(client, _)| internals::swapchain(client)));
    }
    for (label, text) in rows {
        lines.push(format!("{label:<11}{text}"));
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}

pub fn origin(origin: Origin) -> &'static str {
    match origin {
        Origin::Key => "a key in the game",
        Origin::Command => "a command",
        Origin::Host => "the app that started it",
        Origin::Flag => "a flag of `vpace run`",
        Origin::Daemon => "a flag of `vpace-daemon`",
        Origin::Variable => "a variable",
        Origin::Saved => "its [saved] section in config.toml",
        Origin::Game => "its [game] section in config.toml",
        Origin::Steam => "its [steam] section in config.toml",
        Origin::Session => "the `vpace run` that started the session",
        Origin::Defaults => "the defaults in config.toml",
        _ => "elsewhere",
    }
}

fn origins(decided: &Decided) -> impl Iterator<Item = (&'static str, String)> {
    (decided.settings.entries()).filter_map(|(key, value)| {
        let from = origin(*decided.settings_from.get(key).filter(|_| key != "name")?);
        Some(("  Setting", format!("{key} {value}, from {from}")))
    })
}

/// The sentence of the game that commands mean.
pub fn summary(findings: &Findings) -> Option<String> {
    let pid = findings.status.the_game()?.pid;
    let (game, found) =
        (findings.status.games.iter().zip(&findings.games)).rfind(|(game, _)| game.pid == pid)?;
    Some(sentence(findings, game, found))
}

/// Short, and in ASCII, which every overlay's font has.
pub fn line(findings: &Findings) -> String {
    let Some((client, found)) = findings.foremost() else {
        return "no game\n".into();
    };
    let why = found.ceiling.or(found.auto_reason.map(|_| "auto"));
    let cap = match (client.cap, why) {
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
    let (name, main) = (&game.name, findings.main_client(game));
    let Some((client, ClientFindings { facts, holder, .. })) = main else {
        return format!("{name} has not drawn anything yet.");
    };
    let ceiling = findings.status.binding_ceiling(client);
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
        Holder::Nothing if client.row == 0 => ", and vpace is only observing".into(),
        Holder::Nothing => ", with no cap".into(),
    };
    format!("{name} runs at {:.1} fps{why}.", facts.fps.unwrap_or(0.0))
}

fn evenness(found: &ClientFindings) -> Option<String> {
    Some(match found.facts.recent.off_cadence_percent {
        Some(off) => on_time(off),
        None if found.holder != Holder::Vpace || found.facts.recent.shown != 0 => return None,
        None => "not known, as nothing here tells when frames are shown".into(),
    })
}

fn on_time(off_cadence_percent: f64) -> String {
    let last = format!("in the last {} s", WINDOW.to_duration().as_secs());
    match off_cadence_percent {
        0.0 => format!("every frame {last} was shown on time"),
        off => format!("{:.1} % of frames {last} were shown on time", 100.0 - off),
    }
}

fn other_limiters(found: &GameFindings) -> impl Iterator<Item = String> {
    let limits = found
        .other_limiter
        .iter()
        .map(|(name, Limit { fps, place })| {
            format!("{name} also limits it, to {fps} fps; remove that from {place}")
        });
    let gamescope = "gamescope's limiter is on too; turn off Frame Limit in Steam's menu";
    limits.chain(found.gamescope_limiter.then(|| gamescope.into()))
}

fn display(status: &Status, verbose: bool) -> String {
    match (&status.grid, status.period()) {
        _ if status.display == Some(Display::Variable) => "variable refresh".into(),
        (Some(grid), Some(period)) => {
            let output = (grid.output.as_ref()).map_or(String::new(), |name| format!(" on {name}"));
            format!("{} Hz{output}", even::hz(period))
        }
        _ => {
            let why = status.no_grid.as_deref().filter(|_| verbose);
            let why = why.unwrap_or("`vpace status --verbose` says why");
            format!("not followed, so a cap may be less even: {why}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_evenness_is_better() {
        assert_eq!(
            [0.0, 3.5].map(on_time),
            [
                "every frame in the last 4 s was shown on time",
                "96.5 % of frames in the last 4 s were shown on time"
            ]
        );
    }
}
