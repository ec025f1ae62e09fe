//! The results as Markdown that also reads well in a terminal.

use super::results::{Results, Row, Spread};
use super::targets::judge;

pub fn markdown(results: &Results) -> String {
    let Results {
        command,
        machine,
        repeated,
        ..
    } = results;
    let steal = (results.runs.iter().map(|run| run.steal_percent)).fold(0.0, f64::max);
    let conditions = format!(
        "`{command}` on {machine}. Spoilt runs made again: {repeated}. \
         Most time stolen from a run that was kept: {steal:.1} %.\n"
    );
    [
        conditions,
        cells(results),
        overall(results),
        targets(results),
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
        Some([method.to_string(), off, latency, cpu])
    };
    let lines = results.methods().into_iter().filter_map(line).collect();
    table(
        ["over all cells", "off cadence %", "to vblank ms", "CPU %"],
        lines,
    )
}

fn targets(results: &Results) -> String {
    let lines = judge(results).into_iter().map(|verdict| {
        let outcome = if verdict.met { "met" } else { "**missed**" };
        [verdict.target, outcome.into(), verdict.figures]
    });
    table(["vpace's target", "outcome", "figures"], lines.collect())
}

fn table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    mut lines: Vec<[String; COLUMNS]>,
) -> String {
    if lines.is_empty() {
        return String::new();
    }
    lines.insert(0, header.map(String::from));
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        let widths = lines.iter().map(|line| line[column].chars().count());
        widths.max().unwrap_or(0)
    });
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let join = |line: &[String; COLUMNS]| {
        let padded = (line.iter().zip(widths)).map(|(text, width)| format!("{text:width$}"));
        format!("| {} |\n", Vec::from_iter(padded).join(" | "))
    };
    lines.iter().map(join).collect()
}
