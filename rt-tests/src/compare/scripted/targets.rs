//! What vpace must achieve against the other methods.

use super::plan::{Cell, Method};
use super::results::{Results, Row, Spread};
use super::special::Special;
use crate::compare::verdict::{Excess, Verdict};
use clap::ValueEnum;

const OFF_CADENCE: fn(&Row) -> Spread = |row| row.off_cadence_percent;
const LATENCY: fn(&Row) -> Spread = |row| row.latency_ms;

/// The targets whose methods were run.
pub fn judge(results: &Results) -> Vec<Verdict> {
    use Method::{Early, Floor, Late};
    let (off, latency) = (Row::off_cadence, Row::latency);
    let verdicts = match results.load {
        _ if results.is_special() => special(results),
        true => vec![
            each_cell(results, "off cadence", OFF_CADENCE, &[Late], 0.0, "points"),
            each_cell(results, "off cadence", OFF_CADENCE, &[Early], 0.0, "points"),
            all_cells(results, "off cadence", off, Late, 1.0),
            all_cells(results, "off cadence", off, Early, 1.0),
        ],
        false => vec![
            each_cell(results, "off cadence", OFF_CADENCE, &[Floor], 0.5, "points"),
            all_cells(results, "off cadence", off, Late, 0.1),
            each_cell(results, "mean start-to-vblank", LATENCY, &[Late], 3.0, "ms"),
            all_cells(results, "mean start-to-vblank", latency, Early, 0.8),
            // What is left after the cheapest run without vpace is the layer's and the daemon's.
            each_cell(
                results,
                "CPU time",
                |row| row.cpu_percent,
                &[Floor, Late, Early],
                3.0,
                "% of a core",
            ),
        ],
    };
    verdicts.into_iter().flatten().collect()
}

fn special(results: &Results) -> Vec<Option<Verdict>> {
    use Method::{Early, Floor, Late};
    let figure = |cell: Special, method, of: fn(&Row) -> f64| {
        Some(of(&results.row(Cell::of(cell), method)?))
    };
    let at_most = |cell: Special, target: &str, of, limit: Option<f64>| {
        let figures = (figure(cell, Method::Vpace, of)?, limit?);
        let target = format!("{}: {target}", Cell::of(cell));
        Some(Verdict::at_most(target, figures, 1.0))
    };
    let keeps_the_rate = |cell: Special| {
        let [ours, theirs] =
            [Method::Vpace, Late].map(|method| figure(cell, method, |row| row.shown_fps));
        let (ours, theirs) = (ours?, theirs?.min(Cell::of(cell).display.cap));
        Some(Verdict {
            target: format!(
                "{}: at least 99.5 % of MangoHud late's frames, up to the cap",
                Cell::of(cell)
            ),
            outcome: Excess::exactly(0.995 * theirs).against(ours),
            figures: format!("{ours:.2} against {theirs:.2}"),
        })
    };
    let floor = figure(Special::SameRate, Floor, Row::latency);
    let early = figure(Special::Variable, Early, Row::latency);
    let rates = Special::value_variants()
        .iter()
        .copied()
        .map(keeps_the_rate);
    let others = [
        each_cell(results, "off cadence", OFF_CADENCE, &[Late], 0.0, "points"),
        at_most(
            Special::SameRate,
            "off cadence at most 0.5 %",
            Row::off_cadence,
            Some(0.5),
        ),
        at_most(
            Special::SameRate,
            "start-to-vblank at most 2 ms above the floor's",
            Row::latency,
            floor.map(|ms| ms + 2.0),
        ),
        at_most(
            Special::Uneven,
            "off cadence at most 1 %",
            Row::off_cadence,
            Some(1.0),
        ),
        at_most(
            Special::Variable,
            "jitter at most 0.5 ms",
            |row| row.jitter_ms,
            Some(0.5),
        ),
        at_most(
            Special::Variable,
            "start-to-vblank at most 0.8 × MangoHud early's",
            Row::latency,
            early.map(|ms| ms * 0.8),
        ),
    ];
    rates.chain(others).collect()
}

/// In every cell, vpace's `figure` is at most `allowed` above the lowest of its `peers`.
fn each_cell(
    results: &Results,
    name: &str,
    figure: fn(&Row) -> Spread,
    peers: &[Method],
    allowed: f64,
    unit: &str,
) -> Option<Verdict> {
    let excess = |cell: Cell| {
        let of = |method| Some(figure(&results.row(cell, method)?));
        let lowest =
            (peers.iter().copied().filter_map(of)).min_by(|a, b| a.mean.total_cmp(&b.mean))?;
        Some((cell, of(Method::Vpace)?.above(lowest)))
    };
    let excesses = Vec::from_iter(results.cells().into_iter().filter_map(excess));
    let peer = match peers {
        [peer] => format!("{peer}'s"),
        _ => "the cheapest run's without vpace".into(),
    };
    let target = format!("{name} at most {allowed} {unit} above {peer}, in every cell");
    Verdict::in_every_cell(target, allowed, &excesses)
}

/// Over all cells, vpace's `figure` is at most `factor` times the `peer`'s.
fn all_cells(
    results: &Results,
    name: &str,
    figure: fn(&Row) -> f64,
    peer: Method,
    factor: f64,
) -> Option<Verdict> {
    let ours = results.overall(Method::Vpace, figure)?;
    let theirs = results.overall(peer, figure)?;
    let target = format!("{name} at most {factor} × {peer}'s, over all cells");
    Some(Verdict::at_most(target, (ours, theirs), factor))
}

#[cfg(test)]
mod tests {
    use super::super::results::{Run, Stretch};
    use super::*;
    use crate::compare::verdict::Outcome;

    fn run(work: u32, method: Method, off_cadence: usize, latency_ms: f64, cpu: f64) -> Run {
        Run {
            cell: Cell {
                display: "30@59.97".parse().unwrap(),
                work: Some(work),
                special: None,
            },
            method,
            stretches: vec![Stretch {
                intervals: 1000,
                off_cadence,
                shown_fps: 30.0,
                jitter_ms: 0.0,
                start_to_vblank_ms: vec![latency_ms],
                release_error_us: vec![0.0],
            }],
            cpu_percent: cpu,
            steal_percent: 0.0,
        }
    }

    #[test]
    fn one_bad_cell_misses_a_target_and_a_missing_peer_drops_it() {
        let runs = vec![
            run(20, Method::Floor, 1, 12.0, 2.0),
            run(20, Method::Vpace, 5, 17.0, 4.5),
            run(20, Method::Late, 150, 15.0, 1.0),
            run(50, Method::Floor, 0, 22.0, 2.0),
            run(50, Method::Vpace, 7, 27.0, 4.0),
            run(50, Method::Late, 50, 25.0, 3.0),
        ];
        let results = Results {
            runs,
            ..Results::default()
        };
        let verdicts = judge(&results);
        let verdicts = Vec::from_iter(
            verdicts
                .iter()
                .map(|each| (each.outcome == Outcome::Met, &*each.figures)),
        );
        let expected = [
            (false, "1 of 2 cells; worst +0.70 at 30 on 59.97, 50 %"),
            (true, "0.60 against 10.00"),
            (true, "2 of 2 cells; worst +2.00 at 30 on 59.97, 50 %"),
            (false, "1 of 2 cells; worst +3.50 at 30 on 59.97, 20 %"),
        ];
        assert_eq!(verdicts, expected);
    }

    #[test]
    fn a_miss_counts_only_if_it_is_more_than_the_runs_differ() {
        let outcome = |offs: [usize; 2]| {
            let ours = offs.map(|off| run(20, Method::Vpace, off, 12.0, 2.0));
            let results = Results {
                runs: [&[run(20, Method::Floor, 0, 12.0, 2.0)], &ours[..]].concat(),
                ..Results::default()
            };
            judge(&results)[0].outcome
        };
        assert_eq!(
            [[1, 7], [2, 12], [7, 7]].map(outcome),
            [Outcome::Met, Outcome::Doubtful, Outcome::Missed]
        );
    }
}
