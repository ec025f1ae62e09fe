//! The results as an SVG: cadence on the left and latency on the right, over all cells and in each.

use super::plan::Method;
use super::results::{Results, Row};
use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Figure = fn(&Row) -> f64;

const FONT: &str = "sans-serif";
const WIDTH: u32 = 1000;
const LABEL_WIDTH: u32 = 150;
const LINE_HEIGHT: u32 = 26;
const HEADING_HEIGHT: u32 = 44;
const AXIS_HEIGHT: u32 = 40;
const FOOT_HEIGHT: u32 = 26;

/// Told apart by colour-blind readers too.
fn colour(method: Method) -> RGBColor {
    match method {
        Method::Late => RGBColor(213, 94, 0),
        Method::Early => RGBColor(230, 170, 30),
        Method::Unaimed => RGBColor(140, 200, 235),
        Method::Vpace => RGBColor(0, 100, 178),
        Method::Floor => RGBColor(150, 150, 150),
    }
}

pub fn svg(results: &Results) -> Result<String> {
    let upper = HEADING_HEIGHT + LINE_HEIGHT * results.methods().len() as u32 + 10;
    let lower = LINE_HEIGHT * results.cells().len() as u32 + AXIS_HEIGHT;
    let mut text = String::new();
    {
        let size = (WIDTH, upper + lower + FOOT_HEIGHT);
        let page = SVGBackend::with_string(&mut text, size).into_drawing_area();
        page.fill(&WHITE)?;
        let (left, right) = page.split_horizontally(WIDTH / 2);
        let columns: [(_, _, Figure, _); 2] = [
            (left, "Frames shown off cadence", Row::off_cadence, "%"),
            (right, "From frame start to vblank", Row::latency, "ms"),
        ];
        for (area, title, figure, unit) in columns {
            area.draw_text(title, &(FONT, 22).into(), (LABEL_WIDTH as i32, 14))?;
            let (above, below) = area.split_vertically(upper);
            bars(
                &above.margin(HEADING_HEIGHT, 10, 0, 20),
                results,
                figure,
                unit,
            )?;
            dots(&below.margin(0, FOOT_HEIGHT, 0, 20), results, figure, unit)?;
        }
        let machine = if results.load {
            "every core busy"
        } else {
            "idle machine"
        };
        let foot = format!(
            "Lower is better. Bars: mean of all cells. Dots: cap on Hz, work as a share of the \
             frame. Headless display, software renderer, {machine}."
        );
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

fn bars(area: &Area, results: &Results, figure: Figure, unit: &str) -> Result<()> {
    let methods = results.methods();
    let value = |&method: &Method| results.overall(method, figure);
    let longest = methods.iter().filter_map(value).fold(1.0, f64::max);
    let mut chart = ChartBuilder::on(area)
        .margin_left(LABEL_WIDTH)
        .build_cartesian_2d(0.0..longest * 1.25, methods.len() as f64..0.0)?;
    for (line, method) in methods.iter().enumerate() {
        label(area, line, &method.to_string())?;
        let (Some(value), top) = (value(method), line as f64) else {
            continue;
        };
        let corners = [(0.0, top + 0.15), (value.max(longest / 100.0), top + 0.85)];
        chart.draw_series([Rectangle::new(corners, colour(*method).filled())])?;
        let style = TextStyle::from((FONT, 16)).pos(Pos::new(HPos::Left, VPos::Center));
        let end = (value + longest * 0.03, top + 0.5);
        chart.draw_series([Text::new(format!("{value:.1} {unit}"), end, style)])?;
    }
    Ok(())
}

fn dots(area: &Area, results: &Results, figure: Figure, unit: &str) -> Result<()> {
    let cells = results.cells();
    let mut dots = Vec::new();
    for (line, &cell) in cells.iter().enumerate() {
        label(area, line, &cell.to_string())?;
        for method in results.methods() {
            let row = results.row(cell, method);
            dots.extend(row.map(|row| (figure(&row), line as f64 + 0.5, method)));
        }
    }
    let highest = dots.iter().map(|dot| dot.0).fold(1.0, f64::max) * 1.05;
    let mut chart = ChartBuilder::on(area)
        .margin_left(LABEL_WIDTH)
        .x_label_area_size(AXIS_HEIGHT)
        .build_cartesian_2d(0.0..highest, cells.len() as f64..0.0)?;
    (chart.configure_mesh().disable_y_mesh())
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .x_labels(6)
        .x_label_style((FONT, 15))
        .x_label_formatter(&|value| format!("{value} {unit}"))
        .draw()?;
    let rule = |line| [0.0, highest].map(|x| (x, line as f64 + 0.5));
    chart.draw_series((0..cells.len()).map(|line| PathElement::new(rule(line), BLACK.mix(0.1))))?;
    // The floor is a ring, so that a dot on the same spot stays in sight.
    chart.draw_series(dots.into_iter().map(|(x, y, method)| match method {
        Method::Floor => Circle::new((x, y), 7, colour(method).stroke_width(2)),
        _ => Circle::new((x, y), 5, colour(method).filled()),
    }))?;
    Ok(())
}
