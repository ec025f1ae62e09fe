//! What `make demo` shows: `vkcube` on MangoHud's limiter and then on vpace, as the panel saw it.

use super::plot::{FONT, colour};
use crate::harness::{Awake, Bed, Process};
use crate::panel::{Commit, Options, Panel, score};
use anyhow::{Context, Result, ensure};
use plotters::prelude::*;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use vpace_uapi::Span;

const CAP: f64 = 60.0;
const REFRESH_HZ: f64 = 120.127;
const WARM_UP_FRAMES: usize = 90;
/// One beat: in this many frames a clock limiter passes through every phase of the display.
const SCORED_FRAMES: usize = 473;

/// Show vkcube on MangoHud's limiter, and then on vpace
#[derive(clap::Args)]
pub struct Plan {
    /// Where the plot goes
    #[arg(long, value_name = "FOLDER", default_value = "target/demo")]
    out: PathBuf,
}

struct Shown {
    limiter: &'static str,
    colour: RGBColor,
    fps: f64,
    /// How many vblanks each frame stayed on screen.
    vblanks: Vec<u64>,
}

/// Writes the plot, and returns a line for each limiter.
pub fn compare(plan: &Plan) -> Result<String> {
    let _awake = Awake::keep();
    let mangohud = watch("MangoHud", colour("MangoHud late"), |bed| {
        let mut command = bed.command("env");
        // The bed hides the layers that the system has installed.
        command.env_remove("XDG_DATA_DIRS").env("MANGOHUD", "1");
        command.env("MANGOHUD_CONFIG", format!("no_display,fps_limit={CAP}"));
        command
    })?;
    let vpace = watch("vpace", colour("vpace"), |bed| {
        bed.launcher(&format!("--cap {CAP}"))
    })?;
    let runs = [mangohud, vpace];

    let path = plan.out.join("frames.svg");
    let plot = svg(&runs)?;
    (fs::create_dir_all(&plan.out).and_then(|()| fs::write(&path, plot)))
        .with_context(|| format!("cannot write {path:?}"))?;
    let [before, after] = runs.map(|run| format!("{:<9} {}", run.limiter, run.summary()));
    Ok(format!(
        "{before}\n{after}\n\nEach frame's time on screen is plotted in {}.",
        path.display()
    ))
}

fn watch(
    limiter: &'static str,
    colour: RGBColor,
    launcher: impl Fn(&Bed) -> Command,
) -> Result<Shown> {
    eprintln!("vkcube on {limiter}, capped at {CAP} on a headless {REFRESH_HZ} Hz display...");
    let panel = Panel::start(Options::new(REFRESH_HZ)?)?;
    let bed = Bed::new().panel(&panel);
    let frames = WARM_UP_FRAMES + SCORED_FRAMES;
    // VSync is off, as it usually is under a limiter.
    let options = format!("--width 256 --height 256 --present_mode 1 --c {frames}");
    let game = Process::spawn(launcher(&bed).arg(vkcube()).args(options.split(' ')));
    ensure!(
        game.wait() == 0,
        "vkcube failed on {limiter}: {}",
        game.stderr()
    );

    let scored: Vec<Commit> = panel.finish().into_iter().skip(WARM_UP_FRAMES).collect();
    let fps = score::shown_fps(scored.iter().copied());
    ensure!(
        (fps / CAP - 1.0).abs() < 0.1,
        "vkcube ran at {fps:.1} fps on {limiter}: is that missing, or the machine busy?"
    );
    Ok(Shown {
        limiter,
        colour,
        fps,
        vblanks: score::intervals(scored),
    })
}

/// Older vulkan-tools have one program for each window system; newer ones pick it themselves.
fn vkcube() -> &'static str {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let split = std::env::split_paths(&path).any(|folder| folder.join("vkcube-wayland").exists());
    if split { "vkcube-wayland" } else { "vkcube" }
}

impl Shown {
    fn summary(&self) -> String {
        let [interval, period] = [CAP, REFRESH_HZ].map(Span::from_hz);
        let (off, all) = (
            score::off_cadence(&self.vblanks, interval, period),
            self.vblanks.len(),
        );
        format!(
            "{:.1} fps, {off} of {all} frames on screen too long or too briefly ({:.1} %)",
            self.fps,
            100.0 * off as f64 / all as f64
        )
    }

    /// For each frame, the second at which it left the screen and its milliseconds there.
    fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.vblanks.iter().scan(0.0, |elapsed, &vblanks| {
            let seconds = vblanks as f64 / REFRESH_HZ;
            *elapsed += seconds;
            Some((*elapsed, seconds * 1e3))
        })
    }
}

fn svg(runs: &[Shown]) -> Result<String> {
    let points = || runs.iter().flat_map(Shown::points);
    let seconds = points().map(|(end, _)| end).fold(0.0, f64::max);
    let longest_ms = points().map(|(_, ms)| ms).fold(30.0, f64::max) + 3.0;
    let mut text = String::new();
    {
        let page = SVGBackend::with_string(&mut text, (1100, 600)).into_drawing_area();
        page.fill(&WHITE)?;
        let (charts, foot) = page.split_vertically(565);
        for (run, area) in runs.iter().zip(charts.split_evenly((runs.len(), 1))) {
            let mut chart = ChartBuilder::on(&area)
                .caption(format!("{}: {}", run.limiter, run.summary()), (FONT, 24))
                .margin(14)
                .x_label_area_size(28)
                .y_label_area_size(60)
                .build_cartesian_2d(0.0..seconds, 0.0..longest_ms)?;
            (chart.configure_mesh().max_light_lines(0))
                .bold_line_style(BLACK.mix(0.1))
                .label_style((FONT, 16))
                .y_labels(4)
                .x_label_formatter(&|second| format!("{second} s"))
                .y_label_formatter(&|ms| format!("{ms} ms"))
                .draw()?;
            chart.draw_series(LineSeries::new(run.points(), run.colour.stroke_width(2)))?;
        }
        let note = format!(
            "Each frame's time on screen: a flat line is smooth. \
             vkcube capped at {CAP}, as a headless {REFRESH_HZ} Hz display showed it."
        );
        foot.draw_text(&note, &(FONT, 18).into(), (74, 6))?;
        page.present()?;
    }
    Ok(text)
}
