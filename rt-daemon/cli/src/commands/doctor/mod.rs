//! `vpace doctor`: what stands between this machine and a paced game, and what removes it.

mod containers;
mod daemon;
mod desktop;
mod finding;
mod layers;
mod limiters;
mod loader;
mod opengl;
mod sources;
mod wayland;

use crate::desktop::terminal::printable;
use crate::launch::own_libraries;
use finding::{Finding, Level, ok, quoted};
use serde::Serialize;
use std::io::{self, Write};
use std::process::ExitCode;
use vpace_rt_daemon::config::Config;
use vpace_rt_daemon::launch::{Variables, stage::Stage};

/// Check what vpace needs, and say how to fix what is missing
///
/// It fails only when vpace cannot work at all.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vpace doctor\n  vpace doctor --json")]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Also list what is well, and what does not matter
    #[arg(long, short)]
    verbose: bool,
}

#[derive(Serialize)]
struct Checked {
    check: &'static str,
    #[serde(flatten)]
    finding: Finding,
}

fn config() -> Finding {
    let path = Config::path().unwrap_or_default();
    match Config::load() {
        Ok(_) if path.exists() => ok(format_args!("{} is valid", path.display())),
        Ok(_) => ok("there is no config.toml, and none is needed"),
        Err(mistake) => Level::Warning.finding(
            format_args!("{mistake:#}"),
            format_args!("${{EDITOR:-nano}} {}", quoted(&path)),
        ),
    }
}

/// What a failed check means to a player, where its own message is in vpace's terms.
fn meaning(check: &str) -> &'static str {
    match check {
        "loader" => "Vulkan does not work on this machine, and most games need it.",
        "layer-64" => "The part of vpace that goes into games is missing, broken or switched off.",
        "layer-32" => "32-bit games, which most old ones are, will not be capped.",
        "layer-installed" => "A game started with VPACE=1 gets another version of vpace.",
        "layer-order" => "Another add-on gets a game's frames before vpace does.",
        "opengl" => "OpenGL games will not be capped.",
        "daemon" => "vpace-daemon is missing or of another version, so caps are less even.",
        "realtime" | "memory-lock" => "Other busy programs can make a game less even.",
        "source-drm" | "source-x11" | "source-feedback" => {
            "vpace finds no display to follow from here, so caps may be less even."
        }
        "nvidia-vblank" => "NVIDIA's driver does not tell vpace when the display refreshes.",
        "flatpak" => "Games in Steam's Flatpak cannot reach vpace.",
        "steam-container" => "Steam's games cannot reach vpace's settings.",
        _ => "",
    }
}

fn examine() -> Vec<Checked> {
    let mut findings = vec![("loader", loader::check())];
    let stage = Stage {
        libraries: &own_libraries(),
        inherited: &Variables::of_this_process(),
        is_sandboxed: false,
    };
    findings.extend(layers::check(stage));
    findings.push(("opengl", opengl::check(stage)));
    findings.extend(daemon::check());
    findings.extend(containers::check());
    findings.extend(limiters::check());
    findings.extend(desktop::check());
    findings.push(("config", config()));
    Vec::from_iter((findings.into_iter()).map(|(check, finding)| Checked { check, finding }))
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let findings = examine();
    let works = (findings.iter()).all(|checked| checked.finding.level != Level::Error);
    let mut out = io::stdout();
    if args.json {
        let report = serde_json::json!({ "works": works, "findings": findings });
        writeln!(out, "{report:#}")?;
    } else {
        let faults = findings
            .iter()
            .filter(|it| matches!(it.finding.level, Level::Warning | Level::Error));
        let verdict = match (works, faults.clone().count()) {
            (false, _) => "vpace cannot pace games here. Fix the error below first.",
            (true, 0) => {
                "vpace can pace games here. All is well: start one with `vpace run -- GAME`."
            }
            (true, _) => "vpace can pace games here. It would do better with the fixes below.",
        };
        writeln!(out, "{verdict}")?;
        let listed = if args.verbose {
            Vec::from_iter(&findings)
        } else {
            Vec::from_iter(faults)
        };
        let mut told = Vec::new();
        for Checked { check, finding } in listed {
            let level = format!("{:?}", finding.level).to_lowercase();
            let meaning = Some(meaning(check)).filter(|it| !it.is_empty() && !args.verbose);
            match meaning {
                _ if args.verbose => {
                    writeln!(out, "{level:<8}{check:<18}{}", printable(&finding.message))?
                }
                Some(_) if told.last() == Some(&meaning) => {}
                Some(meaning) => writeln!(out, "\n{level:<8}{meaning}")?,
                None => writeln!(out, "\n{level:<8}{}", printable(&finding.message))?,
            }
            told.push(meaning);
            if let Some(fix) = &finding.fix {
                let indent = if args.verbose { 26 } else { 8 };
                writeln!(out, "{:indent$}fix: {}", "", printable(fix))?;
            }
        }
        if !args.verbose && !told.is_empty() {
            writeln!(out, "\n`vpace doctor --verbose` gives the causes.")?;
        }
    }
    Ok(ExitCode::from(u8::from(!works)))
}
