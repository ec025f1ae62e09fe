//! One row of the plot: frame times or latencies over time, and their histogram.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use crate::figures::Entry;
use crate::sampled;
use crate::series::Kind;
use crate::statistics::sum;

pub const FONT: &str = "sans-serif";
pub const GREY: RGBColor = RGBColor(85, 85, 85);
pub const OFF_SCALE: RGBColor = RGBColor(213, 94, 0);
pub const PAUSE: RGBColor = RGBColor(140, 140, 140);
const GRID: RGBColor = RGBColor(228, 228, 228);
const TIMELINE_WIDTH: u32 = 820;
const HEADING_HEIGHT: u32 = 56;
/// About one for each pixel, so that the file's size does not depend on the log's.
const SLICES: usize = 750;
const BINS: usize = 60;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

pub struct Panel<'a> {
    pub entry: &'a Entry,
    pub title: String,
    pub summary: String,
    pub colour: RGBColor,
    /// One for each of the entry's intervals, or within a few of that.
    pub values_ms: &'a [f32],
    pub axis: &'static str,
    /// It lies in the middle of a bin, or even frames could fall into two.
    pub usual_ms: f64,
    pub top_ms: f64,
}

/// The extremes of a stretch of time, so that no spike is lost however long the log is.
struct Slice {
    index: usize,
    shortest: f32,
    longest: f32,
    follows_a_pause: bool,
}

impl Panel<'_> {
    pub fn draw(&self, area: &Area) -> Result<()> {
        let (heading, charts) = area.split_vertically(HEADING_HEIGHT);
        let bold = (FONT, 19, FontStyle::Bold).into_font();
        heading.draw_text(&self.title, &bold.color(&self.colour), (16, 14))?;
        heading.draw_text(
            &self.summary,
            &(FONT, 16).into_font().color(&GREY),
            (16, 37),
        )?;
        let (timeline, histogram) = charts.split_horizontally(TIMELINE_WIDTH);
        self.draw_timeline(&timeline)?;
        self.draw_histogram(&histogram)
    }

    fn draw_timeline(&self, area: &Area) -> Result<()> {
        let (end, unit) = match self.entry.figures.duration_s {
            seconds if seconds > 3.0 * 3600.0 => (seconds / 3600.0, "hours"),
            seconds if seconds > 300.0 => (seconds / 60.0, "minutes"),
            seconds => (seconds.max(1e-3), "seconds"),
        };
        let top_ms = self.top_ms;
        let mut chart = axes(area, (end, unit), (top_ms, self.axis))?;
        let slices = self.slices();
        let at = |slice: &Slice| end * slice.index as f64 / SLICES as f64;
        // One mark for neighbours, which would only cover each other.
        let marked = |is_marked: fn(&Slice, f64) -> bool| {
            (slices.chunk_by(|a, b| a.index / 3 == b.index / 3))
                .filter_map(move |near| near.iter().find(|slice| is_marked(slice, top_ms)))
                .map(at)
        };
        chart.draw_series(
            marked(|slice, _| slice.follows_a_pause)
                .map(|x| PathElement::new([(x, 0.0), (x, top_ms)], PAUSE.stroke_width(3))),
        )?;
        let line = slices.iter().flat_map(|slice| {
            [slice.shortest, slice.longest].map(|ms| (at(slice), f64::from(ms).clamp(0.0, top_ms)))
        });
        chart.draw_series(LineSeries::new(line, self.colour))?;
        chart.draw_series(
            marked(|slice, top_ms| f64::from(slice.longest) > top_ms)
                .map(|x| TriangleMarker::new((x, top_ms), 5, OFF_SCALE.filled())),
        )?;
        Ok(())
    }

    fn slices(&self) -> Vec<Slice> {
        let steps = self.entry.series.steps();
        let slices_per_ms = SLICES as f64 / sum(steps);
        let mut pauses = self.entry.pauses.before.iter().peekable();
        let mut slices: Vec<Slice> = Vec::new();
        let (mut elapsed_ms, mut taken) = (0.0, 0);
        for (count, &ms) in (1..).zip(self.values_ms) {
            let due = (count * steps.len() as u64 / self.values_ms.len() as u64) as usize;
            elapsed_ms += sum(&steps[taken..due]);
            taken = due;
            let mut slice = Slice {
                index: (elapsed_ms * slices_per_ms) as usize,
                shortest: ms,
                longest: ms,
                follows_a_pause: pauses.next_if(|&&next| next < due).is_some(),
            };
            if let Some(same) = slices.pop_if(|last| last.index == slice.index) {
                (slice.shortest, slice.longest) = (ms.min(same.shortest), ms.max(same.longest));
                slice.follows_a_pause |= same.follows_a_pause;
            }
            slices.push(slice);
        }
        slices
    }

    fn draw_histogram(&self, area: &Area) -> Result<()> {
        let (series, top_ms) = (&self.entry.series, self.top_ms);
        let bin_ms = top_ms / BINS as f64;
        let first_ms = (self.usual_ms + bin_ms / 2.0).rem_euclid(bin_ms) - bin_ms;
        let mut sampled = (series.kind == Kind::Sampled).then(|| sampled::frames(series));
        let mut frames = [0.0; BINS + 2];
        for ms in self.values_ms.iter().copied().map(f64::from) {
            let bin = match ms > top_ms {
                true => BINS + 1,
                false => (((ms - first_ms) / bin_ms) as usize).min(BINS),
            };
            frames[bin] += sampled.as_mut().and_then(Iterator::next).unwrap_or(1.0);
        }
        let total: f64 = frames.iter().sum();
        let mut chart = axes(area, (top_ms + bin_ms, self.axis), (100.0, "% of frames"))?;
        let filled = frames
            .into_iter()
            .enumerate()
            .filter(|&(_, count)| count > 0.0);
        chart.draw_series(filled.map(|(bin, count)| {
            let (from_ms, colour) = match bin > BINS {
                true => (top_ms, OFF_SCALE),
                false => (first_ms + bin as f64 * bin_ms, self.colour),
            };
            // The rare frames are the ones that matter, so each bar is tall enough to see.
            let percent = (100.0 * count / total).max(1.5);
            Rectangle::new(
                [(from_ms.max(0.0), 0.0), (from_ms + bin_ms, percent)],
                colour.filled(),
            )
        }))?;
        Ok(())
    }
}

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
