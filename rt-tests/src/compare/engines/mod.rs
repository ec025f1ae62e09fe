//! vpace against its peers on real engines, by photodiode. `docs/compare.md` gives the method.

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
pub use score::Score;
pub use watch::Watch;

use super::{output, spoilt::is_spoilt};
use crate::harness::{Awake, Ticks};
use anyhow::{Result, ensure};
use plan::Trial;
use results::{Results, Run};
use vpace_uapi::{Span, os::now};

/// For vpace to find the grid and the game's costs, from when the last game shows its frames.
const SETTLING: Span = Span::from_secs(3);
/// For the rest of a game's start.
const WARM_UP: Span = Span::from_ms(500);

/// Carries out `plan`, writes its files, and returns the tables.
pub fn compare(plan: &Plan) -> Result<String> {
    let (versions, cells) = (game::versions()?, plan.cells());
    if !plan.kept {
        let _awake = (!plan.no_spinners).then(Awake::keep);
        let groups = plan.groups();
        for (index, trials) in groups.iter().enumerate() {
            eprintln!("Run {} of {}", index + 1, groups.len());
            run_unspoilt(plan, trials)?;
        }
    }
    let mut results = Results::read(&plan.out.join("engines"), cells)?;
    results.runs.retain(|run| plan.knows(run.method));
    ensure!(
        !results.runs.is_empty(),
        "{:?} has no runs of these cells",
        plan.out
    );
    let tables = report::markdown(&results, &versions)?;
    output::publish(&plan.out, "engines", &tables, &report::chart(&results))
}

/// The floor's score decides for all that ran beside it.
fn run_unspoilt(plan: &Plan, trials: &[Trial]) -> Result<()> {
    for repeated in 0..=plan.retries {
        let runs = run_side_by_side(plan, trials, repeated)?;
        runs.iter().for_each(|run| eprintln!("{run}"));
        let spoilt = |run: &Run| {
            let floor = run
                .score
                .as_ref()
                .ok()
                .filter(|_| run.method == Method::Floor);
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

/// Scoring starts when all have started, and none ends before it does: both take much CPU time.
fn run_side_by_side(plan: &Plan, trials: &[Trial], repeated: u32) -> Result<Vec<Run>> {
    let anchor = now();
    // The panels take turns, so that the games do not draw at the same moment.
    let start = |(place, &(cell, method)): (usize, &Trial)| {
        let turn = cell
            .rate
            .period()
            .scaled(place as f64 / trials.len() as f64);
        match plan
            .baseline
            .as_ref()
            .filter(|_| method == Method::Baseline)
        {
            Some(folder) => {
                Watch::start_under(&folder.join("vpace"), cell, method, anchor - turn, &[])
            }
            None => Watch::start(cell, method, anchor - turn),
        }
    };
    let mut watches = (trials.iter().enumerate().map(start)).collect::<Result<Vec<_>>>()?;
    let started = Vec::from_iter(watches.iter_mut().map(Watch::await_first_frames));

    let pause = if trials.iter().any(|trial| trial.1.is_vpace()) {
        SETTLING
    } else {
        WARM_UP
    };
    std::thread::sleep(pause.to_duration());
    let (from, ticks) = (now(), Ticks::read());
    let mut runs = Vec::new();
    for ((watch, started), &(cell, method)) in watches.iter_mut().zip(started).zip(trials) {
        let length = plan.length((cell, method));
        let score = started.and_then(|()| watch.score(from..from + length));
        runs.push(Run {
            cell,
            method,
            score: score
                .and_then(|score| limited(cell, score))
                .map_err(|error| error.to_string()),
            seconds: length.as_ms_f64() / 1e3,
            steal_percent: Ticks::read().steal_percent_since(ticks),
            repeated,
        });
    }
    for (run, watch) in runs.iter().zip(&watches) {
        run.keep(&plan.out.join("engines"), &watch.frames(), &watch.stderr())?;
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
