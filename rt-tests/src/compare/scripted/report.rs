//! The scripted comparison's results, as tables and as a plot.

use super::plan::Method;
use super::results::{Results, Row, Spread};
use super::targets::judge;
use crate::compare::plot::{Chart, Series};
use crate::compare::{spoilt, table::table, verdict::verdicts};

pub fn markdown(results: &Results) -> String {
    let spoilt = spoilt::summary(
        results.repeated,
        results.runs.iter().map(|run| run.steal_percent),
    );
    let conditions = format!("`{}` on {}. {spoilt}\n", results.command, results.machine);
    [
        conditions,
        cells(results),
        overall(results),
        verdicts(&judge(results)),
    ]
    .join("\n")
}

fn cells(results: &Results) -> String {
    let spread = |spread: Spread| match spread.deviation {
        Some(deviation) => format!("{:.1} ± {deviation:.1}", spread.mean),
        None => format!("{:.1}", spread.mean),
    };
    let mut lines = Vec::new();
    for cell in results.cells() {
        let mut name = cell.to_string();
        for method in results.methods() {
            lines.extend(results.row(cell, method).map(|row| {
                [
                    std::mem::take(&mut name),
                    method.to_string(),
                    format!("{:.2}", row.shown_fps),
                    spread(row.off_cadence_percent),
                    format!("{:.2}", row.jitter_ms),
                    format!("{:.2}", row.animation_error_ms),
                    spread(row.latency_ms),
                    format!("{:.1}", row.latency_p99_ms),
                    format!("{:.0}", row.release_error_us),
                    spread(row.cpu_percent),
                ]
            }));
        }
    }
    let header = [
        "cap on Hz, work",
        "method",
        "shown fps",
        "off cadence %",
        "jitter ms",
        "animation error ms",
        "to vblank ms",
        "p99 ms",
        "release µs",
        "CPU %",
    ];
    table(header, lines)
}

fn overall(results: &Results) -> String {
    let line = |method| {
        let of = |figure| Some(format!("{:.2}", results.overall(method, figure)?));
        let (off, latency, cpu) = (of(Row::off_cadence)?, of(Row::latency)?, of(Row::cpu)?);
        let animation = of(|row| row.animation_error_ms)?;
        Some([method.to_string(), off, animation, latency, cpu])
    };
    let lines = results.methods().into_iter().filter_map(line).collect();
    table(
        [
            "over all cells",
            "off cadence %",
            "animation error ms",
            "to vblank ms",
            "CPU %",
        ],
        lines,
    )
}

pub fn chart(results: &Results) -> Chart {
    let cells = results.cells();
    let series = |method: Method| {
        let figures =
            |&cell| (results.row(cell, method)).map(|row| [row.off_cadence(), row.latency()]);
        Series::new(method.to_string(), cells.iter().map(figures).collect())
    };
    let machine = if results.load {
        "every core busy"
    } else {
        "idle machine"
    };
    Chart {
        cells: cells.iter().map(ToString::to_string).collect(),
        series: results.methods().into_iter().map(series).collect(),
        latency_title: "From frame start to vblank",
        foot: format!(
            "Dots: cap on Hz, work as a share of the frame. Headless display, software renderer, {machine}."
        ),
    }
}
