//! `vpace default`.

use crate::desktop::terminal::printable;
use anyhow::{Context, anyhow};
use std::io::{self, Write};
use vpace_rt_daemon::Settings;
use vpace_rt_daemon::config::{self, Config, Section};

/// Show or change what every game gets that has no setting of its own
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vpace default\n  vpace default cap auto\n  vpace default battery_cap 30"
)]
pub struct Args {
    /// The setting: cap, battery_cap, background_cap, prefer or sign
    #[arg(hide_possible_values = true, requires = "value", ignore_case = true)]
    #[arg(value_parser = ["cap", "battery_cap", "background_cap", "prefer", "sign"])]
    key: Option<String>,
    /// Its new value
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    /// Print them as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if let Some((key, value)) = args.key.map(|it| it.to_lowercase()).zip(args.value) {
        let mut given = Settings::default();
        (given.set(&key, &value))
            .map_err(|allowed| anyhow!("invalid {key} {value:?}: {allowed}"))?;
        let value = given.get(&key).unwrap_or(value);
        config::save(&Section::default(), &[(&key, &value)]).context("nothing was changed")?;
    }
    let (defaults, mut out) = (Config::load()?.defaults, io::stdout());
    if args.json {
        return Ok(writeln!(
            out,
            "{}",
            serde_json::to_string_pretty(&defaults)?
        )?);
    }
    Ok((defaults.entries())
        .try_for_each(|(key, value)| writeln!(out, "{key} {}", printable(value)))?)
}
