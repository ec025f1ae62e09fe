//! The SVG: for each series its frame times and their histogram, all on one scale.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::figures::Entry;
use super::label::label;
use super::series::Kind;
use crate::own_files::PLOT_ADVICE;

pub const MAX_SERIES: usize = 12;

const WIDTH: u32 = 1200;
const TIMELINE_WIDTH: u32 = 820;
const ROW_HEIGHT: u32 = 270;
const HEADING_HEIGHT: u32 = 56;
const FOOTER_HEIGHT: u32 = 36;
/// About one for each pixel, so that the file's size does not depend on the log's.
const SLICES: usize = 750;
const BINS: usize = 60;
const FONT: &str = "sans-serif";
const GREY: RGBColor = RGBColor(85, 85, 85);
const GRID: RGBColor = RGBColor(228, 228, 228);
const OFF_SCALE: RGBColor = RGBColor(213, 94, 0);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// `entries` are the longest of `total` series.
pub fn render(entries: &[&Entry], total: usize) -> Result<String> {
    // One loading screen must not flatten everything else, so the scale leaves out the worst frames.
    let top_ms = entries
        .iter()
        .map(|entry| {
            (1.2 * entry.figures.p99_ms)
                .clamp(2.2 * entry.figures.p50_ms, 8.0 * entry.figures.p50_ms)
        })
        .fold(1.0, f64::max);
    let rows_height = ROW_HEIGHT * entries.len() as u32;
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (WIDTH, rows_height + FOOTER_HEIGHT))
            .into_drawing_area();
        page.fill(&WHITE)?;
        let (rows, footer) = page.split_vertically(rows_height);
        for (row, entry) in rows.split_evenly((entries.len(), 1)).iter().zip(entries) {
            let (heading, charts) = row.split_vertically(HEADING_HEIGHT);
            let (timeline, histogram) = charts.split_horizontally(TIMELINE_WIDTH);
            draw_heading(&heading, entry)?;
            draw_timeline(&timeline, entry, top_ms)?;
            draw_histogram(&histogram, entry, top_ms)?;
        }
        let mut advice = format!("{PLOT_ADVICE} Orange marks frames too long for the scale.");
        if total > entries.len() {
            advice += &format!(
                " These are the {} longest of {total} series.",
                entries.len()
            );
        }
        footer.draw_text(&advice, &(FONT, 16).into_font().color(&GREY), (16, 10))?;
        page.present()?;
    }
    Ok(svg)
}

fn colour(kind: Kind) -> RGBColor {
    match kind {
        Kind::Presented => RGBColor(0, 114, 178),
        Kind::Shown => RGBColor(0, 140, 100),
        Kind::Sampled => RGBColor(150, 90, 160),
    }
}

fn draw_heading(area: &Area, entry: &Entry) -> Result<()> {
    let Entry {
        file,
        series,
        figures,
    } = entry;
    let title = format!(
        "{}: {}, as {}",
        label(file),
        label(&series.name),
        series.kind.name()
    );
    let mut summary = format!(
        "{:.1} fps · 1 % low {:.1} fps · p99 {:.1} ms · longest {:.1} ms",
        figures.fps, figures.low_1_percent_fps, figures.p99_ms, figures.max_ms
    );
    summary.extend(figures.stutters.map(|count| format!(" · stutters {count}")));
    summary.extend(
        figures
            .off_cadence_percent
            .map(|share| format!(" · off cadence {share:.1} %")),
    );
    summary.extend(
        figures
            .latency_mean_ms
            .map(|ms| format!(" · latency {ms:.1} ms")),
    );
    area.draw_text(
        &title,
        &(FONT, 19, FontStyle::Bold)
            .into_font()
            .color(&colour(series.kind)),
        (16, 14),
    )?;
    area.draw_text(&summary, &(FONT, 16).into_font().color(&GREY), (16, 37))?;
    Ok(())
}

type Chart<'a, 'b> = ChartContext<
    'a,
    SVGBackend<'b>,
    Cartesian2d<plotters::coord::types::RangedCoordf64, plotters::coord::types::RangedCoordf64>,
>;

/// Each axis runs from 0 to its end, and has a name.
fn axes<'a, 'b>(area: &'a Area<'b>, x: (f64, &str), y: (f64, &str)) -> Result<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(area)
        .margin(8)
        .margin_right(20)
        .x_label_area_size(38)
        .y_label_area_size(54)
        .build_cartesian_2d(0.0..x.0, 0.0..y.0)?;
    let tick = |value: &f64| format!("{}", (value * 1e3).round() / 1e3);
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .axis_style(GREY)
        .x_labels(10)
        .y_labels(7)
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .label_style((FONT, 15).into_font().color(&GREY))
        .x_desc(x.1)
        .y_desc(y.1)
        .draw()?;
    Ok(chart)
}

fn draw_timeline(area: &Area, entry: &Entry, top_ms: f64) -> Result<()> {
    let (end, unit) = match entry.figures.duration_s {
        seconds if seconds > 3.0 * 3600.0 => (seconds / 3600.0, "hours"),
        seconds if seconds > 300.0 => (seconds / 60.0, "minutes"),
        seconds => (seconds.max(1e-3), "seconds"),
    };
    let mut chart = axes(area, (end, unit), (top_ms, "frame time, ms"))?;
    let slices = slices(&entry.series.intervals_ms, entry.series.kind);
    let at = |slice: &Slice| end * slice.index as f64 / SLICES as f64;
    let line = slices.iter().flat_map(|slice| {
        [slice.shortest, slice.longest].map(|ms| (at(slice), f64::from(ms).min(top_ms)))
    });
    chart.draw_series(LineSeries::new(line, colour(entry.series.kind)))?;
    // One mark for neighbours, which would only cover each other.
    let marked = slices
        .chunk_by(|a, b| a.index / 3 == b.index / 3)
        .filter_map(|near| near.iter().find(|slice| f64::from(slice.longest) > top_ms));
    chart.draw_series(
        marked.map(|slice| TriangleMarker::new((at(slice), top_ms), 5, OFF_SCALE.filled())),
    )?;
    Ok(())
}

/// The extremes of a stretch of time, so that no spike is lost however long the log is.
struct Slice {
    index: usize,
    shortest: f32,
    longest: f32,
}

fn slices(intervals: &[f32], kind: Kind) -> Vec<Slice> {
    let step = |ms: f32| {
        if kind == Kind::Sampled {
            1.0
        } else {
            f64::from(ms)
        }
    };
    let slices_per_step = SLICES as f64 / intervals.iter().map(|&ms| step(ms)).sum::<f64>();
    let mut slices: Vec<Slice> = Vec::new();
    let mut steps = 0.0;
    for &ms in intervals {
        steps += step(ms);
        let index = (steps * slices_per_step) as usize;
        match slices.last_mut() {
            Some(slice) if slice.index == index => {
                slice.shortest = slice.shortest.min(ms);
                slice.longest = slice.longest.max(ms);
            }
            _ => slices.push(Slice {
                index,
                shortest: ms,
                longest: ms,
            }),
        }
    }
    slices
}

fn draw_histogram(area: &Area, entry: &Entry, top_ms: f64) -> Result<()> {
    let intervals = &entry.series.intervals_ms;
    let bin_ms = top_ms / BINS as f64;
    // The median lies in the middle of a bin, or even frames could fall into two.
    let first_ms = (entry.figures.p50_ms + bin_ms / 2.0) % bin_ms - bin_ms;
    let mut counts = [0usize; BINS + 2];
    for ms in intervals.iter().copied().map(f64::from) {
        counts[if ms > top_ms {
            BINS + 1
        } else {
            ((ms - first_ms) / bin_ms) as usize
        }
        .min(BINS + 1)] += 1;
    }
    let mut chart = axes(
        area,
        (top_ms + bin_ms, "frame time, ms"),
        (100.0, "% of frames"),
    )?;
    let bars = counts
        .into_iter()
        .enumerate()
        .filter(|&(_, count)| count > 0)
        .map(|(bin, count)| {
            let (from_ms, colour) = if bin > BINS {
                (top_ms, OFF_SCALE)
            } else {
                (first_ms + bin as f64 * bin_ms, colour(entry.series.kind))
            };
            // The rare frames are the ones that matter, so each bar is tall enough to see.
            let percent = (100.0 * count as f64 / intervals.len() as f64).max(1.5);
            Rectangle::new(
                [(from_ms.max(0.0), 0.0), (from_ms + bin_ms, percent)],
                colour.filled(),
            )
        });
    chart.draw_series(bars)?;
    Ok(())
}
