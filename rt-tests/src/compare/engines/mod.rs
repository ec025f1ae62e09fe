//! vpace against its peers on real engines, by photodiode. `docs/figures.md` gives the method.

mod cell;
mod game;
mod plan;
mod report;
mod results;
mod score;
mod targets;
mod watch;

pub use cell::{Cell, Method, Rate, Stack, Vsync};
pub use plan::Plan;
pub use score::{Frame, Score};
pub use watch::Watch;

use super::{Comparison, output, spoilt::is_spoilt, verdict::Outcome};
use crate::harness::{Awake, Process, Ticks, built};
use anyhow::{Result, ensure};
use plan::Trial;
use results::{Results, Run};
use std::ops::Range;
use std::process::Command;
use vpace_uapi::{Instant, Span, os::now};

/// A run's noise is judged from this many stretches, or turns, of it.
const STRETCHES: i64 = 6;
const TURNS: usize = 3;
/// A doubtful cell is scored up to this many times as long.
const MOST_LENGTHS: usize = 3;
/// For vpace to find the grid and the game's costs, from when the last game shows its frames.
const SETTLING: Span = Span::from_secs(3);
/// For the rest of a game's start.
const WARM_UP: Span = Span::from_ms(500);

/// Carries out `plan`, and writes its files.
pub fn compare(plan: &Plan) -> Result<Comparison> {
    let (versions, cells) = (game::versions()?, plan.cells());
    if !plan.kept {
        let _awake = (!plan.no_spinners).then(Awake::keep);
        let workers = (std::thread::available_parallelism()?.get() + 1).to_string();
        let stress = ["--cpu", &workers, "--cpu-load", "60"];
        let _busy = (plan.busy).then(|| Process::spawn(Command::new("stress-ng").args(stress)));
        let groups = plan.groups();
        for (index, trials) in groups.iter().enumerate() {
            eprintln!("Run {} of {}", index + 1, groups.len());
            run_unspoilt(plan, trials)?;
        }
    }
    let mut results = Results::read(&plan.out.join(plan.name()), cells, plan.busy)?;
    results.runs.retain(|run| plan.knows(run.method));
    ensure!(
        !results.runs.is_empty(),
        "{:?} has no runs of these cells",
        plan.out
    );
    let tables = report::markdown(&results, &versions)?;
    let tables = output::publish(&plan.out, plan.name(), &tables, &report::chart(&results))?;
    Ok(Comparison::new(tables, &targets::judge(&results)))
}

/// The floor's score decides for all that ran beside it.
fn run_unspoilt(plan: &Plan, trials: &[Trial]) -> Result<()> {
    for repeated in 0..=plan.retries {
        let runs = match trials[0].0.rate.cap() {
            Some(_) => run_side_by_side(plan, trials, repeated)?,
            None => run_in_turns(plan, trials, repeated)?,
        };
        runs.iter().for_each(|run| eprintln!("{run}"));
        let spoilt = |run: &Run| {
            let floor = run
                .score
                .as_ref()
                .ok()
                .filter(|_| run.method == Method::Floor && !plan.busy);
            is_spoilt(
                run.steal_percent,
                floor.map(|score| score.off_cadence_percent),
            )
        };
        if !runs.iter().any(spoilt) {
            break;
        }
    }
    Ok(())
}

/// Whether a target of these runs' cells is missed, but by no more than the noise.
fn is_doubtful(plan: &Plan, runs: &[Run]) -> bool {
    let results = Results {
        cells: plan.cells(),
        runs: runs.to_vec(),
        busy: plan.busy,
    };
    (targets::in_each_cell(&results).iter()).any(|it| it.outcome == Outcome::Doubtful)
}

/// Scoring starts when all have started, and none ends before it does: both take much CPU time.
fn start(plan: &Plan, trials: &[Trial]) -> Result<Vec<(Watch, Result<(), String>)>> {
    let anchor = now();
    let start = |(place, &(cell, method)): (usize, &Trial)| {
        // The panels take turns, so that the games do not draw at the same moment.
        let turn = (cell.rate.period()).scaled(place as f64 / trials.len() as f64);
        let baseline = (plan.baseline.as_ref()).filter(|_| method == Method::Baseline);
        let vpace = baseline.map_or(built("vpace"), |folder| folder.join("vpace"));
        let replay = cell.capture.map(|number| &plan.replay[number - 1]);
        Watch::start_under(&vpace, cell, method, anchor - turn, &[], replay)
    };
    let watches = (trials.iter().enumerate().map(start)).collect::<Result<Vec<_>>>()?;
    let started = Vec::from_iter(watches.into_iter().map(|mut watch| {
        let started = watch.await_first_frames();
        (watch, started.map_err(|error| error.to_string()))
    }));
    let settles = trials.iter().any(|trial| trial.1.is_vpace());
    std::thread::sleep(if settles { SETTLING } else { WARM_UP }.to_duration());
    Ok(started)
}

fn score(
    (watch, started): &mut (Watch, Result<(), String>),
    (cell, method): Trial,
    window: Range<Instant>,
    ticks: Ticks,
    repeated: u32,
) -> Run {
    let length = window.end - window.start;
    let mut score = |window| {
        (watch.score(window).and_then(|it| limited(cell, it))).map_err(|it| it.to_string())
    };
    let edge = |stretch| window.start + length * stretch / STRETCHES;
    let whole = started.clone().and_then(|()| score(window.clone()));
    let stretches = (0..STRETCHES).filter(|_| whole.is_ok());
    Run {
        cell,
        method,
        parts: stretches
            .flat_map(|it| score(edge(it)..edge(it + 1)))
            .collect(),
        score: whole,
        seconds: length.as_ms_f64() / 1e3,
        steal_percent: Ticks::read().steal_percent_since(ticks),
        repeated,
    }
}

/// A longer run is scored from the same start, so nothing that was seen is left out.
fn run_side_by_side(plan: &Plan, trials: &[Trial], repeated: u32) -> Result<Vec<Run>> {
    let mut games = start(plan, trials)?;
    let (from, ticks, mut runs) = (now(), Ticks::read(), Vec::new());
    for lengths in 1..=MOST_LENGTHS as i64 {
        runs = Vec::from_iter(games.iter_mut().zip(trials).map(|(game, &trial)| {
            let end = from + plan.length(trial) * lengths;
            score(game, trial, from..end, ticks, repeated)
        }));
        if !is_doubtful(plan, &runs) {
            break;
        }
    }
    for (run, (watch, _)) in runs.iter().zip(&games) {
        run.keep(
            &plan.out.join(plan.name()),
            &watch.frames(),
            &watch.stderr(),
        )?;
    }
    Ok(runs)
}

/// The machine's speed drifts by more than the targets allow, so each game gets several short turns.
fn run_in_turns(plan: &Plan, trials: &[Trial], repeated: u32) -> Result<Vec<Run>> {
    let (ticks, mut runs) = (Ticks::read(), Vec::<Run>::new());
    for turn in 0..TURNS * MOST_LENGTHS {
        if turn >= TURNS && !is_doubtful(plan, &runs) {
            break;
        }
        for (place, &trial) in trials.iter().enumerate() {
            let mut game = start(plan, &[trial])?.remove(0);
            let mut run = score(
                &mut game,
                trial,
                now()..now() + plan.length(trial),
                ticks,
                repeated,
            );
            run.parts = run.score.iter().copied().collect();
            if turn > 0 {
                let earlier = runs.remove(place);
                run.parts.extend(earlier.parts);
                run.seconds += earlier.seconds;
                run.score = earlier
                    .score
                    .and(run.score)
                    .map(|_| Score::mean(&run.parts));
            }
            run.keep(
                &plan.out.join(plan.name()),
                &game.0.frames(),
                &game.0.stderr(),
            )?;
            runs.insert(place, run);
        }
    }
    Ok(runs)
}

/// A limiter that lets the game run free has no cadence to speak of.
fn limited(cell: Cell, score: Score) -> Result<Score> {
    let fps = score.game_fps;
    let holds = cell.rate.cap().is_none_or(|cap| fps < f64::from(cap) * 1.2);
    ensure!(holds, "the limiter is not at work: {fps:.0} fps");
    Ok(score)
}
