//! The SVG: any verdict, then a panel for each series and for its latency, like beside like.

use anyhow::Result;
use plotters::prelude::*;

use crate::figures::Entry;
use crate::label::label;
use crate::panel::{Area, FONT, GREY, OFF_SCALE, PAUSE, Panel};
use crate::series::Kind;
use crate::verdict::Verdict;

/// A plot of any release is known by these words.
pub const PLOT_ADVICE: &str = "A flat line and one narrow bar are smooth.";
pub const MAX_SERIES: usize = 12;

const WIDTH: u32 = 1200;
const PANEL_HEIGHT: u32 = 270;
const VERDICT_HEIGHT: u32 = 124;
const FOOTER_HEIGHT: u32 = 64;
const LATENCY: RGBColor = RGBColor(170, 50, 130);

/// Each colour has one meaning throughout.
fn colour(kind: Kind) -> RGBColor {
    match kind {
        Kind::Presented => RGBColor(0, 114, 178),
        Kind::Shown => RGBColor(0, 140, 100),
        Kind::Sampled => RGBColor(125, 105, 20),
    }
}

pub fn render(entries: &[&Entry], left_out: &str, verdict: Option<&Verdict>) -> Result<String> {
    let panels = panels(entries);
    let top = verdict.map_or(0, |_| VERDICT_HEIGHT);
    let panels_height = PANEL_HEIGHT * panels.len() as u32;
    let mut svg = String::new();
    {
        let size = (WIDTH, top + panels_height + FOOTER_HEIGHT);
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        if let Some([heading, lines @ ..]) = verdict.map(Verdict::lines) {
            page.draw_text(&heading, &(FONT, 23, FontStyle::Bold).into(), (16, 16))?;
            for (y, line) in (50..).step_by(23).zip(lines) {
                page.draw_text(&line, &(FONT, 18).into(), (16, y))?;
            }
        }
        let (rows, footer) = page.split_vertically(top).1.split_vertically(panels_height);
        for (row, panel) in rows.split_evenly((panels.len(), 1)).iter().zip(&panels) {
            panel.draw(row)?;
        }
        draw_footer(&footer, &format!("{PLOT_ADVICE} {left_out}"))?;
        page.present()?;
    }
    Ok(svg)
}

/// What the player saw comes first. All frame times share one scale, and all latencies another.
fn panels<'a>(entries: &[&'a Entry]) -> Vec<Panel<'a>> {
    let on_one_scale = |mut panels: Vec<Panel<'a>>| {
        let top_ms = panels.iter().map(|panel| panel.top_ms).fold(1.0, f64::max);
        panels.iter_mut().for_each(|panel| panel.top_ms = top_ms);
        panels
    };
    let (shown, others): (Vec<_>, Vec<_>) =
        on_one_scale(entries.iter().copied().map(frame_times).collect())
            .into_iter()
            .partition(|panel| panel.entry.series.kind == Kind::Shown);
    let latencies = on_one_scale(entries.iter().copied().filter_map(latency).collect());
    [shown, latencies, others].into_iter().flatten().collect()
}

/// A few hitches must not flatten everything else, so the scale leaves out the worst frames.
fn top_ms(usual_ms: f64, p99_ms: f64) -> f64 {
    (1.2 * p99_ms).max(2.2 * usual_ms).min(8.0 * usual_ms)
}

fn title(entry: &Entry, what: &str) -> String {
    format!(
        "{}: {}, {what}",
        label(&entry.file),
        label(&entry.series.name)
    )
}

fn frame_times(entry: &Entry) -> Panel<'_> {
    let (series, figures) = (&entry.series, &entry.figures);
    let mut summary = format!(
        "{:.1} fps · 1 % low {:.1} fps · p99 {:.1} ms · longest {:.1} ms",
        figures.fps, figures.low_1_percent_fps, figures.p99_ms, figures.max_ms
    );
    summary.extend(figures.stutters.map(|count| format!(" · stutters {count}")));
    summary
        .extend((figures.off_cadence_percent).map(|share| format!(" · off cadence {share:.1} %")));
    summary.extend((figures.animation_error_ms).map(|ms| format!(" · animation error {ms:.2} ms")));
    if figures.pauses > 0 {
        summary += &format!(" · pauses {}, of {:.1} s", figures.pauses, figures.paused_s);
    }
    Panel {
        entry,
        title: title(entry, &format!("as {}", series.kind.name())),
        summary,
        colour: colour(series.kind),
        values_ms: &series.intervals_ms,
        axis: "frame time, ms",
        usual_ms: figures.p50_ms,
        top_ms: top_ms(figures.p50_ms, figures.p99_ms),
    }
}

fn latency(entry: &Entry) -> Option<Panel<'_>> {
    let (mean, p99) = (
        entry.figures.latency_mean_ms?,
        entry.figures.latency_p99_ms?,
    );
    let mut summary = format!(
        "mean {mean:.1} ms · p99 {p99:.1} ms · from {}",
        entry.latency_start()?
    );
    summary.extend(entry.clock.note().map(|note| format!(" · {note}")));
    Some(Panel {
        entry,
        title: title(entry, "latency"),
        summary,
        colour: LATENCY,
        values_ms: &entry.series.latencies_ms,
        axis: "latency, ms",
        usual_ms: mean,
        top_ms: top_ms(mean, p99),
    })
}

fn draw_footer(area: &Area, advice: &str) -> Result<()> {
    let style = (FONT, 16).into_font().color(&GREY);
    let kinds =
        [Kind::Shown, Kind::Presented, Kind::Sampled].map(|kind| (colour(kind), kind.name()));
    let others = [
        (LATENCY, "latency"),
        (OFF_SCALE, "off the scale"),
        (PAUSE, "pause, cut out"),
    ];
    for (x, (colour, meaning)) in (16..).step_by(140).zip(kinds.into_iter().chain(others)) {
        area.draw(&Rectangle::new([(x, 10), (x + 12, 22)], colour.filled()))?;
        area.draw_text(meaning, &style, (x + 18, 11))?;
    }
    Ok(area.draw_text(advice, &style, (16, 37))?)
}
