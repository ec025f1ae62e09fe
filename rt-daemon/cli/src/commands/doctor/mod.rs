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
use finding::{Finding, Level, ok, quoted};
use serde::Serialize;
use std::io::{self, Write};
use std::process::ExitCode;
use vpace_rt_daemon::config::Config;

/// Check what vpace needs, and say how to fix what is missing
///
/// The status is non-zero only when vpace cannot work at all.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vpace doctor\n  vpace doctor --json")]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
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

fn examine() -> Vec<Checked> {
    let mut findings = vec![("loader", loader::check())];
    findings.extend(layers::check());
    findings.push(("opengl", opengl::check()));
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
        for Checked { check, finding } in &findings {
            let level = format!("{:?}", finding.level).to_lowercase();
            writeln!(out, "{level:<8}{check:<18}{}", printable(&finding.message))?;
            if let Some(fix) = &finding.fix {
                writeln!(out, "{:26}fix: {}", "", printable(fix))?;
            }
        }
        let verdict = if works { "can" } else { "cannot" };
        writeln!(out, "\nvpace {verdict} pace games here.")?;
    }
    Ok(ExitCode::from(u8::from(!works)))
}
