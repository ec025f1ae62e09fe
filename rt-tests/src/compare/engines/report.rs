//! The results as tables and as a plot.

use super::super::plot::{Chart, Series};
use super::super::table::{machine, table};
use super::super::{spoilt, verdict::verdicts};
use super::cell::{Cell, Method};
use super::results::Results;
use super::targets::{LATENCY, OFF_CADENCE, judge};
use anyhow::Result;

const CAPPED: [Method; 5] = [
    Method::Floor,
    Method::Vpace,
    Method::Own,
    Method::Late,
    Method::Early,
];
const NAMED_PACKAGES: [&str; 7] = [
    "libwine",
    "dxvk-wine64",
    "godot",
    "gamescope",
    "xwayland",
    "mangohud",
    "mesa-vulkan-drivers",
];

/// `versions` has a package and its version on each line.
pub fn markdown(results: &Results, versions: &str) -> Result<String> {
    let named = |line: &&str| NAMED_PACKAGES.contains(&line.split(' ').next().unwrap_or(""));
    let versions = Vec::from_iter(versions.lines().filter(named)).join(", ");
    let runs = || results.runs.iter();
    let repeated = runs().map(|run| run.repeated).sum();
    let spoilt = spoilt::summary(repeated, runs().map(|run| run.steal_percent));
    let shortest = runs().map(|run| run.seconds).fold(f64::INFINITY, f64::min);
    let longest = runs().map(|run| run.seconds).fold(0.0, f64::max);
    let conditions = format!(
        "On {}, with {versions}. Runs of {shortest:.0} to {longest:.0} s. {spoilt}\n",
        machine()?
    );
    let parts = [
        conditions,
        capped(results),
        uncapped(results),
        against_baseline(results),
        verdicts(&judge(results)),
    ];
    Ok(Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n"))
}

fn capped_cells(results: &Results) -> Vec<Cell> {
    results.cells_where(|cell| cell.rate.cap().is_some())
}

fn capped(results: &Results) -> String {
    let line = |name: String, cells: &[Cell]| {
        let [a, b, c, d, e] = CAPPED.map(|method| {
            let mean = |of| results.mean(cells, method, of);
            let animation = mean(|score| score.animation_error_ms);
            match mean(OFF_CADENCE.of).zip(animation).zip(mean(LATENCY.of)) {
                Some(((off, error), latency)) => {
                    format!("{off:.1} %, {error:.2} ms, {latency:.1} ms")
                }
                None if cells
                    .iter()
                    .all(|&cell| results.run(cell, method).is_some()) =>
                {
                    "failed".into()
                }
                None => String::new(),
            }
        });
        [name, a, b, c, d, e]
    };
    let cells = capped_cells(results);
    let mut lines = Vec::from_iter(cells.iter().map(|&cell| line(cell.to_string(), &[cell])));
    lines.extend((cells.len() > 1).then(|| line("**over all cells**".into(), &cells)));
    let [a, b, c, d, e] = CAPPED.map(|method| method.to_string());
    let figures = "off cadence, animation error, input to vblank";
    table([figures, &a, &b, &c, &d, &e], lines)
}

fn uncapped(results: &Results) -> String {
    let line = |cell: Cell| {
        let fps = |method| match results.run(cell, method).map(|run| &run.score) {
            Some(Ok(score)) => format!("{:.1} fps, {:.1} ms", score.game_fps, score.latency_ms),
            Some(Err(_)) => "failed".into(),
            None => String::new(),
        };
        [cell.to_string(), fps(Method::Bare), fps(Method::Vpace)]
    };
    let cells = results.cells_where(|cell| cell.rate.cap().is_none());
    table(
        ["rate, input to vblank", "without vpace", "with vpace"],
        cells.into_iter().map(line).collect(),
    )
}

fn against_baseline(results: &Results) -> String {
    let line = |name: String, cells: &[Cell]| {
        let figures = |method| {
            let mean = |of| results.mean(cells, method, of);
            mean(OFF_CADENCE.of).zip(mean(LATENCY.of))
        };
        let (ours, theirs) = (figures(Method::Vpace), figures(Method::Baseline));
        let [a, b] = [ours, theirs].map(|figures| {
            figures.map_or("failed".into(), |(off, ms)| {
                format!("{off:.2} %, {ms:.2} ms")
            })
        });
        let difference = ours.zip(theirs).map_or(String::new(), |(ours, theirs)| {
            format!(
                "{:+.2} points, {:+.2} ms",
                ours.0 - theirs.0,
                ours.1 - theirs.1
            )
        });
        [name, a, b, difference]
    };
    let cells = results.contested(Method::Baseline);
    let mut lines = Vec::from_iter(cells.iter().map(|&cell| line(cell.to_string(), &[cell])));
    lines.extend((cells.len() > 1).then(|| line("**over all cells**".into(), &cells)));
    table(
        [
            "off cadence, input to vblank",
            "vpace",
            "baseline",
            "difference",
        ],
        lines,
    )
}

pub fn chart(results: &Results) -> Chart {
    let cells = capped_cells(results);
    let series = |method: Method| {
        let figures = |&cell| {
            results
                .score(cell, method)
                .map(|score| [(OFF_CADENCE.of)(score), (LATENCY.of)(score)])
        };
        Series::new(method.to_string(), cells.iter().map(figures).collect())
    };
    Chart {
        cells: cells.iter().map(Cell::to_string).collect(),
        series: [
            Method::Own,
            Method::Late,
            Method::Early,
            Method::Vpace,
            Method::Floor,
        ]
        .map(series)
        .into(),
        latency_title: "From input to vblank",
        foot: "Dots: game and cap. Headless display, software renderer.".into(),
    }
}
