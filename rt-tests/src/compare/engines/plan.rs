//! Which cells are run, and for how long.

use super::cell::{Cell, Method, Rate, Stack, Vsync};
use crate::guest::Work;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use vpace_uapi::Span;
use vpace_uapi::env::{LAYER_LIBRARY, OPENGL_LIBRARY};

/// A late frame spoils two intervals, so a target of 0.5 points then allows two late frames.
const SCORED_FRAMES: f64 = 810.0;
const CAPTURE_BEATS: f64 = 3.0;
/// Of each turn.
const UNCAPPED_LENGTH: Span = Span::from_secs(3);

/// One game under one limiter.
pub(super) type Trial = (Cell, Method);

/// Runs real engines under each limiter on vpace-panel, and scores what its photodiode saw.
///
/// Each run replaces the last of its cell and method, and the table takes the others from earlier runs.
#[derive(Clone, Debug, clap::Args)]
#[command(
    args_override_self = true,
    after_help = "Example:\n  make compare ARGS='--stacks d3d11 --rates 30 --vsync off --methods floor,vpace'"
)]
pub struct Plan {
    /// The games and their ways to the display; Wayland unless one is named
    #[arg(long, value_delimiter = ',')]
    #[arg(
        default_value = "d3d11,d3d9,godot,d3d11-gamescope,godot-gamescope,d3d11-xwayland,godot-xwayland,godot-opengl,d3d11-reflex,anti-lag"
    )]
    stacks: Vec<Stack>,
    /// The caps [default: those that the stack has a target for]
    #[arg(long, value_delimiter = ',')]
    rates: Vec<Rate>,
    /// What the game asks for [default: both, or off alone without a cap and with Reflex or Anti-Lag]
    #[arg(long, value_delimiter = ',')]
    vsync: Vec<Vsync>,
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "floor,vpace,baseline,bare,own,late,early"
    )]
    methods: Vec<Method>,
    /// A folder with another build of vpace, which is then run beside this one
    #[arg(long, value_name = "FOLDER", value_parser = whole_build)]
    pub(super) baseline: Option<PathBuf>,
    /// How long each run is scored; a limiter on its own clock gets as many whole beats as fit, at
    /// least one [default: 810 frames for the floor and vpace, one beat for the others, three on a
    /// capture, and turns of 3 s uncapped]
    #[arg(long, value_parser = 1..=3600)]
    seconds: Option<i64>,
    /// Take frame costs from each of these in turn: a frame log that `vpace report` reads, one cost in
    /// ms a line, or game:MEAN:SEED for costs like a real game's
    #[arg(long, value_name = "FILE", value_delimiter = ',', value_parser = capture)]
    pub(super) replay: Vec<Work>,
    /// Keep the cores 60 % busy, with stress-ng
    #[arg(long)]
    pub(super) busy: bool,
    /// Run one game at a time, not several side by side
    #[arg(long)]
    alone: bool,
    /// Do not keep the cores awake with idle-priority spinners
    #[arg(long)]
    pub(super) no_spinners: bool,
    /// How often a cell's runs are made again when the machine spoilt them
    #[arg(long, default_value_t = 2)]
    pub(super) retries: u32,
    /// Run nothing: make the table and the plot from earlier runs
    #[arg(long)]
    pub(super) kept: bool,
    /// Where the table, the plot and each run's results, frames and messages go
    #[arg(long, value_name = "FOLDER", default_value = "target/compare")]
    pub(super) out: PathBuf,
}

/// Without one of these, `vpace run` could take an installed one, or leave a game unpaced.
fn whole_build(folder: &str) -> Result<PathBuf> {
    let folder = std::path::absolute(folder)?;
    for file in ["vpace", "vpace-daemon", LAYER_LIBRARY, OPENGL_LIBRARY] {
        ensure!(folder.join(file).is_file(), "it has no {file}");
    }
    Ok(folder)
}

fn capture(text: &str) -> Result<Work, String> {
    let work = if text.starts_with("game:") {
        text.parse()
    } else {
        Work::replay(text.as_ref())
    };
    work.map_err(|error| format!("{error:#}"))
}

impl Plan {
    /// For its files.
    pub(super) fn name(&self) -> &'static str {
        match (self.replay.is_empty(), self.busy) {
            (true, false) => "engines",
            (true, true) => "engines-busy",
            (false, false) => "captures",
            (false, true) => "captures-busy",
        }
    }

    /// Whether `method` can be run. If not, its earlier runs are left out too.
    pub(super) fn knows(&self, method: Method) -> bool {
        method != Method::Baseline || self.baseline.is_some()
    }

    pub(super) fn cells(&self) -> Vec<Cell> {
        let mut cells = Vec::new();
        for &stack in &self.stacks {
            let rates: &[Rate] = match stack {
                _ if !self.rates.is_empty() => &self.rates,
                Stack::D3d11 => &[Rate::Thirty, Rate::Sixty, Rate::Uncapped, Rate::GpuBound],
                Stack::D3d11Reflex => &[Rate::Thirty, Rate::Sixty, Rate::GpuBound],
                Stack::D3d12Gpu => &[Rate::Thirty, Rate::Uncapped, Rate::BeyondReach],
                Stack::Godot => &[Rate::Thirty, Rate::Sixty, Rate::Uncapped],
                Stack::D3d11Xwayland | Stack::GodotXwayland => &[Rate::Thirty],
                _ => &[Rate::Thirty, Rate::Sixty],
            };
            for &rate in rates {
                let vsync: &[Vsync] = match (stack, rate) {
                    _ if !self.vsync.is_empty() => &self.vsync,
                    // vkd3d-proton makes present waits only with VSync.
                    (Stack::D3d12Gpu, Rate::Uncapped) => &[Vsync::On],
                    (Stack::D3d11Reflex | Stack::AntiLag, _)
                    | (_, Rate::Uncapped | Rate::GpuBound) => &[Vsync::Off],
                    _ => &[Vsync::Off, Vsync::On],
                };
                cells.extend(vsync.iter().map(|&vsync| Cell::new(stack, rate, vsync)));
            }
        }
        if self.replay.is_empty() {
            return cells;
        }
        let each = |cell| {
            (1..=self.replay.len())
                .map(Some)
                .map(move |capture| Cell { capture, ..cell })
        };
        cells.into_iter().flat_map(each).collect()
    }

    /// All trials, in the groups that run side by side. The floor and vpace follow the display, so
    /// they can be kept out of each other's way. The others drift through every phase anyway.
    /// Uncapped games would compete for the cores, so those of a group take turns.
    pub(super) fn groups(&self) -> Vec<Vec<Trial>> {
        let mut groups = Vec::new();
        let share = |a: &Cell, b: &Cell| {
            (a.stack, a.rate) == (b.stack, b.rate) && !a.stack.is_heavy() && a.capture.is_none()
        };
        for cells in self.cells().chunk_by(share) {
            let mut drifting = Vec::new();
            for &cell in cells {
                let methods = self
                    .methods
                    .iter()
                    .filter(|&&method| cell.has(method) && self.knows(method));
                let trials = methods.map(|&method| (cell, method));
                // On a capture all must meet the same frames and the same noise.
                if cell.rate.cap().is_none() || (cell.capture.is_some() && !self.alone) {
                    groups.push(trials.collect());
                    continue;
                }
                if self.alone {
                    groups.extend(trials.map(|trial| vec![trial]));
                    continue;
                }
                let (own_clock, locked): (Vec<_>, _) =
                    trials.partition(|(_, method)| method.keeps_its_own_clock());
                groups.push(locked);
                drifting.extend(own_clock);
            }
            groups.push(drifting);
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    pub(super) fn length(&self, (cell, method): Trial) -> Span {
        let wanted = self.seconds.map(Span::from_secs);
        match (cell.rate.cap(), cell.rate.beat()) {
            (_, Some(beat)) if cell.capture.is_some() => {
                beat.scaled(wanted.map_or(CAPTURE_BEATS, |it| it.ratio(beat).floor().max(1.0)))
            }
            (_, Some(beat)) if method.keeps_its_own_clock() => {
                beat.scaled(wanted.unwrap_or(beat).ratio(beat).floor().max(1.0))
            }
            (Some(cap), _) => wanted.unwrap_or(Span::from_hz(cap.into()).scaled(SCORED_FRAMES)),
            (None, _) => wanted.unwrap_or(UNCAPPED_LENGTH),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::{Args, FromArgMatches};

    fn plan(words: &str) -> Plan {
        let command = Plan::augment_args(clap::Command::new("engines")).no_binary_name(true);
        Plan::from_arg_matches(&command.get_matches_from(words.split_whitespace())).unwrap()
    }

    #[test]
    fn filters_choose_cells_and_clock_limiters_get_whole_beats() {
        assert_eq!(plan("").cells().len(), 36);
        let plan =
            plan("--stacks godot --rates 60 --vsync on --methods own,bare,vpace --seconds 17");
        let cell = Cell::new(Stack::Godot, Rate::Sixty, Vsync::On);
        assert_eq!(plan.cells(), [cell]);
        let trials = [(cell, Method::Vpace), (cell, Method::Own)];
        assert_eq!(plan.groups(), trials.map(|trial| [trial]));
        let ms = trials.map(|trial| plan.length(trial).as_ns() / 1_000_000);
        assert_eq!(ms, [17_000, 15_748]);
    }

    #[test]
    fn a_baseline_runs_beside_vpace_and_must_be_a_whole_build() {
        let mut plan = plan("--stacks godot --rates 60 --vsync on --methods vpace,baseline");
        let cell = Cell::new(Stack::Godot, Rate::Sixty, Vsync::On);
        assert_eq!(plan.groups(), [[(cell, Method::Vpace)]]);
        plan.baseline = Some("old".into());
        assert_eq!(
            plan.groups(),
            [[(cell, Method::Vpace), (cell, Method::Baseline)]]
        );
        assert_eq!(whole_build("/").unwrap_err().to_string(), "it has no vpace");
    }

    #[test]
    fn the_floor_runs_beside_vpace_and_nothing_else() {
        let plan = plan("--stacks d3d9 --rates 30,uncapped");
        let shape = |group: &Vec<Trial>| (group.len(), plan.length(group[0]).as_ms_f64().round());
        let expected = [(2, 27e3), (2, 27e3), (6, 10e3), (2, 3e3)];
        assert_eq!(Vec::from_iter(plan.groups().iter().map(shape)), expected);
    }
}
