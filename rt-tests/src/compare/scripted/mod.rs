//! The comparison on a scripted game, whose rates and costs can be set.

mod plan;
mod report;
mod results;
mod run;
mod special;
mod targets;

pub use plan::Plan;
pub use special::Special;

use super::{Comparison, output, spoilt::is_spoilt, table};
use crate::harness::{Awake, Process};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use plan::{Cell, Method};
use results::{Results, Row, Run};
use run::Trial;
use std::process::Command;
use std::sync::Mutex;
use std::{fs, thread};

const SPIN: &str = "while :; do :; done";

/// Carries out `plan` and writes its files.
pub fn compare(plan: &Plan) -> Result<Comparison> {
    compare_cells(plan, plan.cells())
}

/// The same in these cells, whatever displays and work `plan` names.
pub fn compare_special(plan: &Plan, cells: &[Special]) -> Result<Comparison> {
    compare_cells(plan, cells.iter().copied().map(Cell::of).collect())
}

fn compare_cells(plan: &Plan, cells: Vec<Cell>) -> Result<Comparison> {
    let out = &plan.out;
    fs::create_dir_all(out).with_context(|| format!("cannot make {out:?}"))?;
    let results = match &plan.from {
        Some(path) => (fs::read(path).map_err(anyhow::Error::from))
            .and_then(|json| Ok(serde_json::from_slice(&json)?))
            .with_context(|| format!("cannot read results from {path:?}"))?,
        None => Measurement::new(plan, cells)?.measure()?,
    };
    let tables = report::markdown(&results);
    let tables = output::publish(out, name(&results), &tables, &report::chart(&results))?;
    Ok(Comparison::new(tables, &targets::judge(&results)))
}

fn name(results: &Results) -> &'static str {
    match (results.is_special(), results.load) {
        (false, false) => "idle",
        (false, true) => "loaded",
        (true, false) => "special",
        (true, true) => "special-loaded",
    }
}

struct Measurement<'a> {
    plan: &'a Plan,
    cells: Vec<Cell>,
    cores: usize,
    /// The cells still to run, last first, each with its round's seed.
    to_do: Mutex<Vec<(Cell, u64)>>,
    results: Mutex<Results>,
    /// In seconds of scored time.
    progress: ProgressBar,
}

impl<'a> Measurement<'a> {
    fn new(plan: &'a Plan, cells: Vec<Cell>) -> Result<Self> {
        let cores = thread::available_parallelism()?.get();
        let round = |seed| cells.iter().map(move |&cell| (cell, seed));
        let to_do = Vec::from_iter((1..=plan.repeats.into()).flat_map(round).rev());
        let seconds = |&(cell, _): &(Cell, u64)| -> u64 {
            (plan
                .methods
                .iter()
                .map(|&method| plan.seconds_of(method, cell.display)))
            .sum()
        };
        let style = ProgressStyle::with_template("{bar:40} {percent} %, {eta} to go")?;
        let progress = ProgressBar::new(to_do.iter().map(seconds).sum()).with_style(style);
        let words = std::env::args().skip(1);
        let results = Results {
            command: words.fold("vpace-compare".into(), |line, word| {
                format!("{line} {word}")
            }),
            machine: table::machine()?,
            load: plan.load,
            ..Results::default()
        };
        Ok(Self {
            plan,
            cells,
            cores,
            to_do: Mutex::new(to_do),
            results: Mutex::new(results),
            progress,
        })
    }

    fn measure(self) -> Result<Results> {
        let spin = |_| Process::spawn(Command::new("sh").args(["-c", SPIN]));
        let _busy = Vec::from_iter((0..if self.plan.load { self.cores } else { 0 }).map(spin));
        // Only here, where no target is about CPU time.
        let _awake = (self.cells.iter().any(|cell| cell.special.is_some())).then(Awake::keep);
        thread::scope(|scope| {
            let job = || {
                self.work()
                    .inspect_err(|_| self.to_do.lock().unwrap().clear())
            };
            let jobs = Vec::from_iter((0..self.plan.jobs).map(|_| scope.spawn(job)));
            jobs.into_iter().try_for_each(|job| job.join().unwrap())
        })?;
        self.progress.finish_and_clear();
        Ok(self.results.into_inner().unwrap())
    }

    fn work(&self) -> Result<()> {
        let (plan, next) = (self.plan, || self.to_do.lock().unwrap().pop());
        while let Some((cell, seed)) = next() {
            for &method in plan.methods.iter().filter(|&&method| cell.has(method)) {
                let run = self.run_unspoilt(&Trial {
                    plan,
                    cell,
                    method,
                    seed,
                });
                self.add(run.with_context(|| format!("{method} at {cell}"))?)?;
                self.progress.inc(plan.seconds_of(method, cell.display));
            }
        }
        Ok(())
    }

    /// The floor comes first in its cell, so repeating it waits out a bad minute.
    fn run_unspoilt(&self, trial: &Trial) -> Result<Run> {
        let mut retries = self.plan.retries;
        loop {
            let run = trial.run()?;
            let row = Row::of(&[&run]).context("the panel showed nothing")?;
            let idle_floor = run.method == Method::Floor && !self.plan.load;
            let spoilt = is_spoilt(run.steal_percent, idle_floor.then(|| row.off_cadence()));
            let again = spoilt && retries > 0;
            let line = format!(
                "{:20} {:14} {:6.2} fps {:5.1} % off {:5.1} ms {:4.1} % CPU {:4.1} % stolen{}",
                run.cell.to_string(),
                run.method,
                row.shown_fps,
                row.off_cadence(),
                row.latency(),
                row.cpu(),
                run.steal_percent,
                if again { "; spoilt, so again" } else { "" },
            );
            self.progress.suspend(|| eprintln!("{line}"));
            if !again {
                return Ok(run);
            }
            retries -= 1;
            self.results.lock().unwrap().repeated += 1;
        }
    }

    /// Saves as it goes, so that `--from` can show a comparison that was cut short.
    fn add(&self, run: Run) -> Result<()> {
        let cells = &self.cells;
        let mut results = self.results.lock().unwrap();
        results.runs.push(run);
        (results.runs).sort_by_key(|run| cells.iter().position(|&cell| cell == run.cell));
        let path = self.plan.out.join(name(&results)).with_extension("json");
        Ok(fs::write(path, serde_json::to_vec(&*results)?)?)
    }
}
