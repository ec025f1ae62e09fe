//! The report for people: one column for each series.

use crate::figures::Entry;
use crate::label::label;
use crate::series::Kind;

pub const MAX_SERIES: usize = 18;
/// Keeps the table within 100 characters.
const SIDE_BY_SIDE: usize = 6;

type Cell = fn(&Entry) -> Option<String>;

const LINES: [(&str, Cell); 21] = [
    ("times used", |e| Some(e.series.kind.name().to_owned())),
    ("intervals", |e| Some(e.figures.intervals.to_string())),
    ("duration, s", |e| decimal(e.figures.duration_s)),
    ("rate, fps", |e| decimal(e.figures.fps)),
    ("1 % low, fps", |e| decimal(e.figures.low_1_percent_fps)),
    ("0.1 % low, fps", |e| decimal(e.figures.low_0_1_percent_fps)),
    ("mean, ms", |e| decimal(e.figures.mean_ms)),
    ("median, ms", |e| decimal(e.figures.p50_ms)),
    ("p95, ms", |e| decimal(e.figures.p95_ms)),
    ("p99, ms", |e| decimal(e.figures.p99_ms)),
    ("p99.9, ms", |e| decimal(e.figures.p99_9_ms)),
    ("max, ms", |e| decimal(e.figures.max_ms)),
    ("stutters", |e| Some(e.figures.stutters?.to_string())),
    ("off cadence, %", |e| {
        decimal(e.figures.off_cadence_percent?)
    }),
    ("animation error, ms", |e| {
        decimal(e.figures.animation_error_ms?)
    }),
    ("never shown", |e| Some(e.series.discarded?.to_string())),
    ("pauses", |e| {
        (e.figures.pauses > 0).then(|| e.figures.pauses.to_string())
    }),
    ("paused, s", |e| {
        decimal(e.figures.paused_s).filter(|_| e.figures.pauses > 0)
    }),
    ("latency from", |e| e.latency_start().map(str::to_owned)),
    ("latency mean, ms", |e| decimal(e.figures.latency_mean_ms?)),
    ("latency p99, ms", |e| decimal(e.figures.latency_p99_ms?)),
];

fn decimal(value: f64) -> Option<String> {
    Some(format!("{value:.2}"))
}

pub fn render(entries: &[&Entry]) -> String {
    let mut text = String::new();
    let mut numbered = Vec::new();
    let of_one_swapchain =
        |a: &&Entry, b: &&Entry| a.file == b.file && a.series.name == b.series.name;
    for (number, entries) in (1..).zip(entries.chunk_by(of_one_swapchain)) {
        let (file, name) = (label(&entries[0].file), label(&entries[0].series.name));
        text += &format!("[{number}] {file}: {name}\n");
        numbered.extend(entries.iter().map(|&entry| (number, entry)));
    }
    for block in numbered.chunks(SIDE_BY_SIDE) {
        text += "\n";
        text += &line("", block.iter().map(|(number, _)| format!("[{number}]")));
        for (name, cell) in LINES {
            let cells = block.iter().map(|(_, entry)| cell(entry));
            if cells.clone().any(|cell| cell.is_some()) {
                text += &line(name, cells.map(|cell| cell.unwrap_or("-".into())));
            }
        }
    }
    text += "\n";
    for kind in [Kind::Presented, Kind::Shown, Kind::Sampled] {
        if entries.iter().any(|entry| entry.series.kind == kind) {
            text += &format!("{}: {}\n", kind.name(), kind.meaning());
        }
    }
    for (number, entry) in numbered {
        if let Some(note) = entry.clock.note() {
            text += &format!("Latency of [{number}]: {note}.\n");
        }
    }
    text
}

fn line(name: &str, cells: impl Iterator<Item = String>) -> String {
    let cells: String = cells.map(|cell| format!(" {cell:>12}")).collect();
    format!("{name:<19}{cells}\n")
}
