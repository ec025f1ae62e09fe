//! `vpace-sim`'s command line and output.

use super::game::simulate;
use super::scenarios::{self, Case, IDS};
use super::trace::Score;
use crate::guest::{Shape, Work};
use anyhow::{Context, Result};
use clap::Parser;
use serde::Serialize;
use std::{io::Write, ops::RangeInclusive, path::PathBuf};
use vpace_uapi::{Cap, client::Prefer};

/// A scenario with more cases is a sweep, which its worst case stands for.
const FEW: usize = 8;

/// Runs vpace's own fit, frame loop and latch on simulated time, and scores what is shown.
///
/// The same arguments always give the same figures. docs/testing.md describes the scenarios.
#[derive(Debug, Parser)]
#[command(name = "vpace-sim", version)]
#[command(after_help = "Examples:\n  vpace-sim\n  vpace-sim R2 --json\n  \
    vpace-sim A3 --refresh 144 --cap 72 --work 9+-1 --shape dxvk")]
pub struct Options {
    /// R1 to R7, G1 to G14, A1 to A6, E1 to E5, W1 to W7 or D1 to D6 [default: all, with each sweep's worst case]
    scenario: Option<String>,
    #[arg(long)]
    json: bool,
    /// The display's rate at the start
    #[arg(long, value_name = "HZ", value_parser = within(10.0..=1000.0))]
    refresh: Option<f64>,
    /// The cap at the start: off, a rate, refresh, refresh/N or refresh-N
    #[arg(long)]
    cap: Option<Cap>,
    /// A frame's cost in ms: 12, 12+-1 (normal) or 10..14 (uniform)
    #[arg(long)]
    work: Option<Work>,
    /// Take costs from any frame log that `vpace report` reads, or from one cost in ms a line
    #[arg(long, value_name = "FILE", conflicts_with = "work")]
    replay: Option<PathBuf>,
    #[arg(long)]
    shape: Option<Shape>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Let the cap pick itself, as `--cap auto` does
    #[arg(long, conflicts_with = "cap")]
    auto_cap: bool,
    /// latency, balanced or smooth
    #[arg(long)]
    prefer: Option<Prefer>,
    /// Turn aiming off, as VPACE_AIM=0 does
    #[arg(long)]
    unaimed: bool,
    /// Let stalls of 1 to 8 ms hit this share of frames, paints and fence times
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = within(0.0..=50.0))]
    stalls: f64,
}

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        (text.parse().ok().filter(|number| range.contains(number)))
            .ok_or_else(|| format!("it must be from {} to {}", range.start(), range.end()))
    }
}

#[derive(Clone, Serialize)]
struct Row {
    case: String,
    #[serde(flatten)]
    score: Score,
}

/// A scenario's main case, or a sweep's worst, and then all of them.
#[derive(Serialize)]
struct Outcome {
    scenario: String,
    #[serde(flatten)]
    headline: Row,
    cases: Vec<Row>,
}

impl Options {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let replay = self.replay.as_deref().map(Work::replay).transpose()?;
        let ids = self.scenario.as_deref().map_or(IDS.to_vec(), |id| vec![id]);
        let outcomes: Vec<_> = (ids.into_iter())
            .map(|id| self.outcome(id, replay.as_ref()))
            .collect::<Result<_>>()?;
        let json = match (self.json, outcomes.as_slice()) {
            (false, _) => return Ok(write_table(out, &outcomes)?),
            (true, [one]) => serde_json::to_string_pretty(one)?,
            (true, all) => serde_json::to_string_pretty(all)?,
        };
        Ok(writeln!(out, "{json}")?)
    }

    fn outcome(&self, id: &str, replay: Option<&Work>) -> Result<Outcome> {
        let scenario = id.to_ascii_uppercase();
        let cases = scenarios::cases(&scenario).with_context(|| {
            format!("there is no scenario {id:?}: they are R1 to R7, G1 to G14, A1 to A6, E1 to E5, W1 to W7 and D1 to D6")
        })?;
        let cases: Vec<_> = (cases.into_iter())
            .map(|case| self.row(&scenario, case, replay))
            .collect();
        let off_cadence = |row: &&Row| row.score.off_cadence_percent;
        let worst = (cases.iter().filter(|_| cases.len() > FEW))
            .max_by(|a, b| off_cadence(a).total_cmp(&off_cadence(b)));
        Ok(Outcome {
            scenario,
            headline: worst.unwrap_or(&cases[0]).clone(),
            cases,
        })
    }

    fn row(&self, scenario: &str, (case, mut setup): Case, replay: Option<&Work>) -> Row {
        match replay.or(self.work.as_ref()).cloned() {
            Some(work) if scenario == "A6" => setup = scenarios::replayed(work),
            Some(work) => setup.game.work = work,
            None => {}
        }
        setup.refresh_hz = self.refresh.unwrap_or(setup.refresh_hz);
        setup.cap = self.cap.unwrap_or(setup.cap);
        setup.game.shape = self.shape.unwrap_or(setup.game.shape);
        setup.shim.prefer = self.prefer.unwrap_or(setup.shim.prefer);
        setup.shim.auto_cap |= self.auto_cap;
        setup.shim.aim &= !self.unaimed;
        (setup.seed, setup.stalls) = (self.seed, self.stalls / 100.0);
        let score = simulate(&setup).score();
        Row { case, score }
    }
}

fn write_table(out: &mut impl Write, outcomes: &[Outcome]) -> std::io::Result<()> {
    writeln!(
        out,
        "{:4} {:43} starts/s  shown/s  off cadence  animation  discarded  latency",
        "id", "case"
    )?;
    for outcome in outcomes {
        let (rows, remark) = match outcomes.len() > 1 && outcome.cases.len() > FEW {
            true => (std::slice::from_ref(&outcome.headline), "worst: "),
            false => (outcome.cases.as_slice(), ""),
        };
        for Row { case, score } in rows {
            writeln!(
                out,
                "{:4} {:43} {:8.3} {:8.3} {:10.2} % {:7.2} ms {:10} {:5.1} ms",
                outcome.scenario,
                format!("{remark}{case}"),
                score.start_fps,
                score.shown_fps,
                score.off_cadence_percent,
                score.animation_error_ms,
                score.discarded,
                score.latency_ms,
            )?;
        }
    }
    Ok(())
}
