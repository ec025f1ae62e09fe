//! What vpace must achieve on real engines.

use super::super::verdict::{Outcome, Verdict};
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
const ANIMATION: Figure = Figure {
    name: "animation error",
    unit: "ms",
    of: |score| score.animation_error_ms,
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
    Captures,
}

impl Family {
    pub fn of(cell: Cell) -> Self {
        match cell.stack.parts() {
            (Engine::D3d12Gpu, _) if cell.rate.cap().is_none() => Self::LateGpu,
            _ if cell.rate == Rate::Uncapped => Self::Uncapped,
            _ if cell.rate.cap().is_none() => Self::GpuBound,
            _ if cell.capture.is_some() => Self::Captures,
            (Engine::GodotOpengl, _) => Self::OpenGL,
            (Engine::D3d11Reflex | Engine::Guest, _) => Self::Reflex,
            (_, Route::Xwayland) => Self::Xwayland,
            _ => Self::Vulkan,
        }
    }
}

/// On captures, less than this many percent off cadence always passes.
const EVEN_ENOUGH: f64 = 0.3;

/// The targets that one cell can miss.
pub fn in_each_cell(results: &Results) -> Vec<Verdict> {
    use Family::{OpenGL, Reflex, Vulkan, Xwayland};
    use Method::{Floor, Own};
    let verdicts = [
        each_cell(results, Vulkan, OFF_CADENCE, Floor, 0.5),
        each_cell(results, Vulkan, LATENCY, Floor, 1.5),
        each_cell(results, Xwayland, OFF_CADENCE, Floor, 1.0),
        each_cell(results, Xwayland, LATENCY, Floor, 2.5),
        each_cell(results, Xwayland, LATENCY, Own, 0.0),
        each_cell(results, OpenGL, OFF_CADENCE, Floor, 0.5),
        each_cell(results, OpenGL, LATENCY, Floor, 1.5),
        each_cell(results, Reflex, OFF_CADENCE, Floor, 0.5),
        each_cell(results, Reflex, LATENCY, Floor, 1.0),
        rate_lost(results, Family::Uncapped, 1.0),
        rate_lost(results, Family::GpuBound, 5.0),
        rate_lost(results, Family::LateGpu, 5.0),
        queue_grown(results, Family::LateGpu, 0.1),
    ];
    verdicts.into_iter().flatten().collect()
}

/// All whose cells and methods were run.
pub fn judge(results: &Results) -> Vec<Verdict> {
    use Method::{Baseline, Early, Late, Own};
    let (vulkan, captures) = (Some(Family::Vulkan), Some(Family::Captures));
    let share = if results.busy { 0.7 } else { 0.5 };
    let off = results.mean(
        &contested(results, captures, Early),
        Method::Vpace,
        OFF_CADENCE.of,
    );
    let mut cadence = all_cells(results, captures, OFF_CADENCE, (share, Early), 0.0);
    if let Some(verdict) = cadence
        .as_mut()
        .filter(|_| off.is_some_and(|it| it < EVEN_ENOUGH))
    {
        verdict.outcome = Outcome::Met;
    }
    let overall = [
        all_cells(results, vulkan, OFF_CADENCE, (0.2, Own), 0.0),
        all_cells(results, vulkan, LATENCY, (1.0, Own), 0.0),
        cadence,
        all_cells(results, captures, ANIMATION, (share, Early), 0.0),
        all_cells(results, captures, LATENCY, (1.0, Late), 2.5),
        all_cells(results, None, OFF_CADENCE, (1.0, Baseline), 0.3),
        all_cells(results, None, LATENCY, (1.0, Baseline), 1.0),
    ];
    let mut verdicts = in_each_cell(results);
    verdicts.extend(overall.into_iter().flatten());
    verdicts
}

fn contested(results: &Results, family: Option<Family>, peer: Method) -> Vec<Cell> {
    let mut cells = results.contested(peer);
    cells.retain(|&cell| family.is_none_or(|it| it == Family::of(cell)));
    cells
}

/// In every cell, vpace's `figure` is at most `allowed` above the `peer`'s.
fn within(
    results: &Results,
    (family, peer): (Family, Method),
    target: String,
    allowed: f64,
    figure: fn(Score) -> f64,
) -> Option<Verdict> {
    let cells = contested(results, Some(family), peer).into_iter();
    let excesses =
        Vec::from_iter(cells.map(|cell| (cell, results.excess(&[cell], figure, peer, 1.0))));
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
    within(results, (family, peer), target, allowed, of)
}

/// A small difference of logarithms is the share that is lost.
fn rate_lost(results: &Results, family: Family, percent: f64) -> Option<Verdict> {
    let target = format!("at most {percent} % of the frame rate lost");
    within(results, (family, Method::Bare), target, percent, |it| {
        -100.0 * it.game_fps.ln()
    })
}

fn queue_grown(results: &Results, family: Family, frames: f64) -> Option<Verdict> {
    let target = format!("at most {frames} more frames between input and commit than alone");
    within(results, (family, Method::Bare), target, frames, |it| {
        it.commit_ms * it.game_fps / 1e3
    })
}

/// Over all cells, vpace's `figure` is at most `allowed` above `factor` times the `peer`'s.
fn all_cells(
    results: &Results,
    family: Option<Family>,
    Figure { name, unit, of }: Figure,
    (factor, peer): (f64, Method),
    allowed: f64,
) -> Option<Verdict> {
    let cells = contested(results, family, peer);
    cells.first()?;
    let family = family.map_or(String::new(), |it| format!("{it:?}: "));
    let limit = match allowed > 0.0 {
        true => format!("{allowed} {unit} above"),
        false => format!("{factor} ×"),
    };
    let mean = |method| results.mean(&cells, method, of);
    let against = |(ours, theirs)| format!("{ours:.2} against {theirs:.2}");
    Some(Verdict {
        target: format!("{family}{name} at most {limit} that of {peer}, over all cells"),
        outcome: results.excess(&cells, of, peer, factor).against(allowed),
        figures: (mean(Method::Vpace).zip(mean(peer))).map_or("a run failed".into(), against),
    })
}

#[cfg(test)]
mod tests {
    use super::super::cell::{Stack, Vsync};
    use super::super::results::Run;
    use super::*;

    /// The figures are off cadence, latency and frames a second.
    fn verdicts(runs: &[(Stack, Rate, Method, Option<[f64; 3]>)]) -> Vec<(Outcome, String)> {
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
            parts: figures.map_or(Vec::new(), |[off, ms, fps]| {
                [-0.02, 0.02].map(|it| score([off, ms + it, fps])).into()
            }),
            seconds: 1.0,
            steal_percent: 0.0,
            repeated: 0,
        }));
        let mut cells = Vec::from_iter(runs.iter().map(|run| run.cell));
        cells.dedup();
        let verdicts = judge(&Results {
            cells,
            runs,
            busy: false,
        })
        .into_iter();
        verdicts
            .map(|verdict| (verdict.outcome, verdict.figures))
            .collect()
    }

    #[test]
    fn the_baseline_is_judged_over_all_cells_and_a_miss_within_the_noise_is_doubtful() {
        use {Method::*, Outcome::*, Rate::*, Stack::*};
        let verdicts = verdicts(&[
            (D3d9, Thirty, Vpace, Some([0.5, 21.0, 30.0])),
            (D3d9, Thirty, Baseline, Some([0.0, 20.0, 30.0])),
            (Godot, Sixty, Vpace, Some([0.0, 16.02, 60.0])),
            (Godot, Sixty, Baseline, Some([0.0, 15.0, 60.0])),
        ]);
        let expected = [
            (Met, "0.25 against 0.00"),
            (Doubtful, "18.51 against 17.50"),
        ];
        assert_eq!(
            verdicts,
            expected.map(|(it, figures)| (it, figures.to_owned()))
        );
    }

    #[test]
    fn one_bad_cell_misses_a_target_and_so_does_a_crash() {
        use {Method::*, Outcome::*, Rate::*, Stack::*};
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
            (Met, "2 of 2 cells; worst +0.40 at D3D9, 30"),
            (Missed, "1 of 2 cells; worst +1.60 at D3D9, 30"),
            (Missed, "0 of 1 cells; a run failed at Godot Xwayland, 30"),
            (Missed, "0 of 1 cells; worst +1.51 at Godot, uncapped"),
            (Missed, "0.40 against 1.90"),
            (Met, "21.60 against 22.00"),
        ];
        assert_eq!(
            verdicts,
            expected.map(|(met, figures)| (met, figures.to_owned()))
        );
    }
}
