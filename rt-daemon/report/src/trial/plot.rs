//! A trial as an SVG: for each figure, a bar for each arm with its interval, and a dot for each block.

use super::{Block, Figure, Outcome};
use crate::label::label;
use crate::panel::{Area, FONT, GREY};
use anyhow::Result;
use plotters::prelude::*;

const SIZE: (u32, u32) = (1200, 480);
const ARMS: [(&str, RGBColor); 2] = [
    ("vpace", RGBColor(0, 140, 100)),
    ("plain limiter", RGBColor(213, 94, 0)),
];
const VALUES: [fn(&Block) -> Option<f64>; 3] = [
    |it| it.uneven_percent,
    |it| it.animation_error_ms,
    |it| it.latency_ms,
];

impl Outcome {
    /// A trial's plot is known by these words.
    pub const LEGEND: &str = "Lower is better. Each dot is one block, and each whisker holds the true figure 19 times in 20.";

    pub fn svg(&self, game: &str) -> Result<String> {
        let mut svg = String::new();
        {
            let page = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
            page.fill(&WHITE)?;
            let heading = format!("{}, at a cap of {}", label(game), self.cap);
            page.draw_text(&heading, &(FONT, 23, FontStyle::Bold).into(), (16, 16))?;
            page.draw_text(&self.sentence, &(FONT, 17).into(), (16, 50))?;
            page.draw_text(
                Self::LEGEND,
                &(FONT, 16).into_font().color(&GREY),
                (16, 450),
            )?;
            let charts = page.margin(84, 40, 0, 0).split_evenly((1, 3));
            for ((area, (name, figure)), value) in charts.iter().zip(self.figures()).zip(VALUES) {
                let area = area.titled(name, (FONT, 19))?;
                match figure {
                    Some(figure) => self.draw(&area, figure, value)?,
                    None => area.draw_text("not measured", &(FONT, 17).into(), (150, 140))?,
                }
            }
            page.present()?;
        }
        Ok(svg)
    }

    fn draw(&self, area: &Area, figure: Figure, value: fn(&Block) -> Option<f64>) -> Result<()> {
        let top = self.blocks.iter().filter_map(value).fold(1.0, f64::max);
        let mut chart = (ChartBuilder::on(area)
            .margin(16)
            .x_label_area_size(24)
            .y_label_area_size(44))
        .build_cartesian_2d(-0.5..1.5, 0.0..top * 1.1)?;
        let arm = |x: &f64| {
            ARMS.iter()
                .zip([0.0, 1.0])
                .find(|it| it.1 == *x)
                .map_or("", |it| it.0.0)
                .to_owned()
        };
        (chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .y_labels(6))
        .x_labels(5)
        .x_label_formatter(&arm)
        .label_style((FONT, 15).into_font().color(&GREY))
        .draw()?;
        for (is_plain, interval) in [(false, figure.vpace), (true, figure.plain)] {
            let (x, colour) = (f64::from(is_plain), ARMS[usize::from(is_plain)].1);
            let bar = [(x - 0.35, 0.0), (x + 0.35, interval.mean)];
            chart.draw_series([Rectangle::new(bar, colour.mix(0.3).filled())])?;
            chart.draw_series(
                (self.blocks.iter().filter(|it| it.is_plain == is_plain)).filter_map(|it| {
                    let at = (x - 0.3 + f64::from(it.pair) * 0.026, value(it)?);
                    Some(Circle::new(at, 3, colour.filled()))
                }),
            )?;
            let whisker = [(x, interval.low), (x, interval.high)];
            chart.draw_series([PathElement::new(whisker, BLACK.stroke_width(3))])?;
        }
        Ok(())
    }
}
