//! The results as an SVG: cadence on the left and latency on the right, over all cells and in each.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub const FONT: &str = "sans-serif";
/// It is drawn as a ring, so that a dot on the same spot stays in sight.
const FLOOR: &str = "floor";
const WIDTH: u32 = 1100;
const LABEL_WIDTH: u32 = 220;
const LINE_HEIGHT: u32 = 26;
const HEADING_HEIGHT: u32 = 44;
const AXIS_HEIGHT: u32 = 40;
const FOOT_HEIGHT: u32 = 26;

pub struct Chart {
    pub cells: Vec<String>,
    pub series: Vec<Series>,
    pub latency_title: &'static str,
    pub foot: String,
}

/// One method.
pub struct Series {
    name: String,
    colour: RGBColor,
    /// Off cadence and latency, in each cell where it has them.
    figures: Vec<Option<[f64; 2]>>,
}

/// Told apart by colour-blind readers too.
pub fn colour(method: &str) -> RGBColor {
    match method {
        "MangoHud late" => RGBColor(213, 94, 0),
        "MangoHud early" => RGBColor(230, 170, 30),
        "vpace" => RGBColor(0, 100, 178),
        FLOOR => RGBColor(150, 150, 150),
        _ => RGBColor(140, 200, 235),
    }
}

impl Series {
    pub fn new(name: String, figures: Vec<Option<[f64; 2]>>) -> Self {
        let colour = colour(&name);
        Self {
            name,
            colour,
            figures,
        }
    }

    /// `None` unless it has figures in all cells.
    fn mean(&self, column: usize) -> Option<f64> {
        let figures = self.figures.iter().map(|figures| Some((*figures)?[column]));
        Some(figures.sum::<Option<f64>>()? / self.figures.len().max(1) as f64)
    }
}

pub fn svg(chart: &Chart) -> Result<String> {
    let upper = HEADING_HEIGHT + LINE_HEIGHT * chart.series.len() as u32 + 10;
    let lower = LINE_HEIGHT * chart.cells.len().max(1) as u32 + AXIS_HEIGHT;
    let mut text = String::new();
    {
        let size = (WIDTH, upper + lower + FOOT_HEIGHT);
        let page = SVGBackend::with_string(&mut text, size).into_drawing_area();
        page.fill(&WHITE)?;
        let (left, right) = page.split_horizontally(WIDTH / 2);
        let columns = [
            (left, "Frames shown off cadence", "%"),
            (right, chart.latency_title, "ms"),
        ];
        for (column, (area, title, unit)) in columns.into_iter().enumerate() {
            area.draw_text(title, &(FONT, 22).into(), (LABEL_WIDTH as i32, 14))?;
            let (above, below) = area.split_vertically(upper);
            bars(
                &above.margin(HEADING_HEIGHT, 10, 0, 20),
                &chart.series,
                column,
                unit,
            )?;
            dots(&below.margin(0, FOOT_HEIGHT, 0, 20), chart, column, unit)?;
        }
        let foot = format!("Lower is better. Bars: mean of all cells. {}", chart.foot);
        let corner = (12, (upper + lower) as i32);
        page.draw_text(&foot, &(FONT, 15).into(), corner)?;
        page.present()?;
    }
    Ok(text)
}

fn label(area: &Area, line: usize, text: &str) -> Result<()> {
    let style = TextStyle::from((FONT, 16)).pos(Pos::new(HPos::Right, VPos::Center));
    let middle = line as u32 * LINE_HEIGHT + LINE_HEIGHT / 2;
    Ok(area.draw_text(text, &style, (LABEL_WIDTH as i32 - 10, middle as i32))?)
}

fn bars(area: &Area, methods: &[Series], column: usize, unit: &str) -> Result<()> {
    let value = |method: &Series| method.mean(column);
    let longest = methods.iter().filter_map(value).fold(1.0, f64::max);
    let mut chart = ChartBuilder::on(area)
        .margin_left(LABEL_WIDTH)
        .build_cartesian_2d(0.0..longest * 1.25, methods.len() as f64..0.0)?;
    for (line, method) in methods.iter().enumerate() {
        label(area, line, &method.name)?;
        let (Some(value), top) = (value(method), line as f64) else {
            continue;
        };
        let corners = [(0.0, top + 0.15), (value.max(longest / 100.0), top + 0.85)];
        chart.draw_series([Rectangle::new(corners, method.colour.filled())])?;
        let style = TextStyle::from((FONT, 16)).pos(Pos::new(HPos::Left, VPos::Center));
        let end = (value + longest * 0.03, top + 0.5);
        chart.draw_series([Text::new(format!("{value:.1} {unit}"), end, style)])?;
    }
    Ok(())
}

fn dots(area: &Area, chart: &Chart, column: usize, unit: &str) -> Result<()> {
    let cells = &chart.cells;
    let mut dots = Vec::new();
    for (line, cell) in cells.iter().enumerate() {
        label(area, line, cell)?;
        for method in &chart.series {
            let figures = method.figures[line];
            dots.extend(figures.map(|figures| (figures[column], line as f64 + 0.5, method)));
        }
    }
    let highest = dots.iter().map(|dot| dot.0).fold(1.0, f64::max) * 1.05;
    let mut chart = ChartBuilder::on(area)
        .margin_left(LABEL_WIDTH)
        .x_label_area_size(AXIS_HEIGHT)
        .build_cartesian_2d(0.0..highest, cells.len().max(1) as f64..0.0)?;
    (chart.configure_mesh().disable_y_mesh())
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .x_labels(6)
        .x_label_style((FONT, 15))
        .x_label_formatter(&|value| format!("{value} {unit}"))
        .draw()?;
    let rule = |line| [0.0, highest].map(|x| (x, line as f64 + 0.5));
    chart.draw_series((0..cells.len()).map(|line| PathElement::new(rule(line), BLACK.mix(0.1))))?;
    chart.draw_series(dots.into_iter().map(|(x, y, method)| match &*method.name {
        FLOOR => Circle::new((x, y), 7, method.colour.stroke_width(2)),
        _ => Circle::new((x, y), 5, method.colour.filled()),
    }))?;
    Ok(())
}
