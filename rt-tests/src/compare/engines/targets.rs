//! What vpace must achieve on real engines.

use super::super::verdict::Verdict;
use super::cell::{Cell, Engine, Method, Rate, Route};
use super::results::Results;
use super::score::Score;

#[derive(Clone, Copy)]
pub struct Figure {
    name: &'static str,
    unit: &'static str,
    pub of: fn(Score) -> f64,
}

pub const OFF_CADENCE: Figure = Figure {
    name: "off cadence",
    unit: "points",
    of: |score| score.off_cadence_percent,
};
pub const LATENCY: Figure = Figure {
    name: "input-to-vblank",
    unit: "ms",
    of: |score| score.latency_ms,
};

/// Cells that share their targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// On Wayland and through gamescope's layer.
    Vulkan,
    Xwayland,
    OpenGL,
    /// And Anti-Lag.
    Reflex,
    Uncapped,
    GpuBound,
    /// With no cap that binds, on a GPU that finishes after the present returns.
    LateGpu,
}

impl Family {
    pub fn of(cell: Cell) -> Self {
        match cell.stack.parts() {
            (Engine::D3d12Gpu, _) if cell.rate.cap().is_none() => Self::LateGpu,
            _ if cell.rate == Rate::Uncapped => Self::Uncapped,
            _ if cell.rate.cap().is_none() => Self::GpuBound,
            (Engine::GodotOpengl, _) => Self::OpenGL,
            (Engine::D3d11Reflex | Engine::Guest, _) => Self::Reflex,
            (_, Route::Xwayland) => Self::Xwayland,
            _ => Self::Vulkan,
        }
    }
}

/// The targets whose cells and methods were run.
pub fn judge(results: &Results) -> Vec<Verdict> {
    use Family::{OpenGL, Reflex, Vulkan, Xwayland};
    use Method::{Floor, Own};
    let verdicts = [
        each_cell(results, Vulkan, OFF_CADENCE, Floor, 0.5),
        all_cells(results, Vulkan, OFF_CADENCE, Own, 0.2),
        each_cell(results, Vulkan, LATENCY, Floor, 1.5),
        all_cells(results, Vulkan, LATENCY, Own, 1.0),
        each_cell(results, Xwayland, OFF_CADENCE, Floor, 1.0),
        each_cell(results, Xwayland, LATENCY, Floor, 2.5),
        each_cell(results, Xwayland, LATENCY, Own, 0.0),
        each_cell(results, OpenGL, OFF_CADENCE, Floor, 0.5),
        each_cell(results, OpenGL, LATENCY, Floor, 1.5),
        each_cell(results, Reflex, OFF_CADENCE, Floor, 0.5),
        each_cell(results, Reflex, LATENCY, Floor, 1.0),
        rate_lost(results, Family::Uncapped, 1.0),
        rate_lost(results, Family::GpuBound, 5.0),
        like_the_baseline(results, OFF_CADENCE, 0.3),
        like_the_baseline(results, LATENCY, 0.5),
        rate_lost(results, Family::LateGpu, 5.0),
        queue_grown(results, Family::LateGpu, 0.1),
    ];
    verdicts.into_iter().flatten().collect()
}

fn contested(results: &Results, family: Family, peer: Method) -> Vec<Cell> {
    let mut cells = results.contested(peer);
    cells.retain(|&cell| Family::of(cell) == family);
    cells
}

/// Judged over all cells, as one late frame can be more than is `allowed` in a single one.
fn like_the_baseline(results: &Results, figure: Figure, allowed: f64) -> Option<Verdict> {
    let Figure { name, unit, of } = figure;
    let cells = results.contested(Method::Baseline);
    cells.first()?;
    let mean = |method| results.mean(&cells, method, of);
    let excess =
        (mean(Method::Vpace).zip(mean(Method::Baseline))).map(|(ours, theirs)| ours - theirs);
    Some(Verdict {
        target: format!("{name} at most {allowed} {unit} above the baseline's, over all cells"),
        met: excess.is_some_and(|excess| excess <= allowed),
        figures: excess.map_or("a run failed".into(), |excess| format!("{excess:+.2}")),
    })
}

/// In every cell, the `excess` of vpace's score over the `peer`'s is at most `allowed`.
fn within(
    results: &Results,
    (family, peer): (Family, Method),
    target: String,
    allowed: f64,
    excess: impl Fn(Score, Score) -> f64,
) -> Option<Verdict> {
    let excess = |cell| {
        Some(excess(
            results.score(cell, Method::Vpace)?,
            results.score(cell, peer)?,
        ))
    };
    let cells = contested(results, family, peer).into_iter();
    let excesses = Vec::from_iter(cells.map(|cell| (cell, excess(cell).unwrap_or(f64::INFINITY))));
    Verdict::in_every_cell(format!("{family:?}: {target}"), allowed, &excesses)
}

fn each_cell(
    results: &Results,
    family: Family,
    figure: Figure,
    peer: Method,
    allowed: f64,
) -> Option<Verdict> {
    let Figure { name, unit, of } = figure;
    let target = format!("{name} at most {allowed} {unit} above the {peer}'s, in every cell");
    within(results, (family, peer), target, allowed, |ours, theirs| {
        of(ours) - of(theirs)
    })
}

fn rate_lost(results: &Results, family: Family, percent: f64) -> Option<Verdict> {
    let target = format!("at most {percent} % of the frame rate lost");
    let loss = |ours: Score, theirs: Score| 100.0 * (1.0 - ours.game_fps / theirs.game_fps);
    within(results, (family, Method::Bare), target, percent, loss)
}

fn queue_grown(results: &Results, family: Family, frames: f64) -> Option<Verdict> {
    let target = format!("at most {frames} more frames between input and commit than alone");
    let queued = |score: Score| score.commit_ms * score.game_fps / 1e3;
    let growth = |ours, theirs| queued(ours) - queued(theirs);
    within(results, (family, Method::Bare), target, frames, growth)
}

/// Over all cells, vpace's `figure` is at most `factor` times the `peer`'s.
fn all_cells(
    results: &Results,
    family: Family,
    figure: Figure,
    peer: Method,
    factor: f64,
) -> Option<Verdict> {
    let cells = contested(results, family, peer);
    cells.first()?;
    let mean = |method| results.mean(&cells, method, figure.of);
    let figures = mean(Method::Vpace).zip(mean(peer));
    let target = format!(
        "{family:?}: {} at most {factor} × the {peer}'s, over all cells",
        figure.name
    );
    Some(Verdict::at_most(target, figures, factor))
}

#[cfg(test)]
mod tests {
    use super::super::cell::{Stack, Vsync};
    use super::super::results::Run;
    use super::*;

    /// The figures are off cadence, latency and frames a second.
    fn verdicts(runs: &[(Stack, Rate, Method, Option<[f64; 3]>)]) -> Vec<(bool, String)> {
        let score = |[off_cadence_percent, latency_ms, game_fps]: [f64; 3]| Score {
            off_cadence_percent,
            latency_ms,
            game_fps,
            ..Score::default()
        };
        let runs = Vec::from_iter(runs.iter().map(|&(stack, rate, method, figures)| Run {
            cell: Cell::new(stack, rate, Vsync::Off),
            method,
            score: figures.map(score).ok_or("it crashed".into()),
            seconds: 1.0,
            steal_percent: 0.0,
            repeated: 0,
        }));
        let mut cells = Vec::from_iter(runs.iter().map(|run| run.cell));
        cells.dedup();
        let verdicts = judge(&Results { cells, runs }).into_iter();
        verdicts
            .map(|verdict| (verdict.met, verdict.figures))
            .collect()
    }

    #[test]
    fn the_baseline_is_judged_over_all_cells() {
        use {Method::*, Rate::*, Stack::*};
        let verdicts = verdicts(&[
            (D3d9, Thirty, Vpace, Some([0.5, 21.0, 30.0])),
            (D3d9, Thirty, Baseline, Some([0.0, 20.0, 30.0])),
            (Godot, Sixty, Vpace, Some([0.0, 15.2, 60.0])),
            (Godot, Sixty, Baseline, Some([0.0, 15.0, 60.0])),
        ]);
        assert_eq!(verdicts, [(true, "+0.25".into()), (false, "+0.60".into())]);
    }

    #[test]
    fn one_bad_cell_misses_a_target_and_so_does_a_crash() {
        use {Method::*, Rate::*, Stack::*};
        let verdicts = verdicts(&[
            (D3d9, Thirty, Floor, Some([0.0, 20.0, 30.0])),
            (D3d9, Thirty, Vpace, Some([0.4, 21.6, 30.0])),
            (D3d9, Thirty, Own, Some([1.9, 22.0, 30.0])),
            (Godot, Sixty, Floor, Some([0.0, 15.0, 60.0])),
            (Godot, Sixty, Vpace, Some([0.0, 15.0, 60.0])),
            (GodotXwayland, Thirty, Vpace, None),
            (GodotXwayland, Thirty, Own, Some([9.0, 22.0, 30.0])),
            (Godot, Uncapped, Bare, Some([0.0, 9.0, 200.0])),
            (Godot, Uncapped, Vpace, Some([0.0, 9.0, 197.0])),
        ]);
        let expected = [
            (true, "2 of 2 cells; worst +0.40 at D3D9, 30"),
            (false, "0.40 against 1.90"),
            (false, "1 of 2 cells; worst +1.60 at D3D9, 30"),
            (true, "21.60 against 22.00"),
            (false, "0 of 1 cells; a run failed at Godot Xwayland, 30"),
            (false, "0 of 1 cells; worst +1.50 at Godot, uncapped"),
        ];
        assert_eq!(
            verdicts,
            expected.map(|(met, figures)| (met, figures.to_owned()))
        );
    }
}
