//! Which cells are run, and for how long.

use super::cell::{Cell, Method, Rate, Stack, Vsync};
use std::path::PathBuf;
use vpace_uapi::Span;

/// Runs real engines under each limiter on vpace-panel, and scores what its photodiode saw.
///
/// Each run replaces the last of its cell and method, and the table takes the others from earlier runs.
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  make compare ARGS='--stacks d3d11 --rates 30 --vsync off --methods floor,vpace'"
)]
pub struct Plan {
    /// The games and their ways to the display; Wayland unless one is named
    #[arg(long, value_delimiter = ',')]
    #[arg(
        default_value = "d3d11,d3d9,godot,d3d11-gamescope,godot-gamescope,d3d11-xwayland,godot-xwayland,godot-opengl,d3d11-reflex"
    )]
    stacks: Vec<Stack>,
    /// The caps [default: those that the stack has a target for]
    #[arg(long, value_delimiter = ',')]
    rates: Vec<Rate>,
    /// What the game asks for [default: both, or off alone without a cap and with Reflex]
    #[arg(long, value_delimiter = ',')]
    vsync: Vec<Vsync>,
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "floor,vpace,bare,own,late,early"
    )]
    methods: Vec<Method>,
    /// How long a run is scored. A limiter on its own clock gets as many whole beats as fit, at least one
    #[arg(long, default_value_t = 12, value_parser = 1..=3600)]
    seconds: i64,
    /// Run one game at a time, not a cell's methods side by side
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

impl Plan {
    pub(super) fn cells(&self) -> Vec<Cell> {
        let mut cells = Vec::new();
        for &stack in &self.stacks {
            let rates: &[Rate] = match stack {
                _ if !self.rates.is_empty() => &self.rates,
                Stack::D3d11 | Stack::Godot => &[Rate::Thirty, Rate::Sixty, Rate::Uncapped],
                Stack::D3d11Xwayland | Stack::GodotXwayland => &[Rate::Thirty],
                _ => &[Rate::Thirty, Rate::Sixty],
            };
            for &rate in rates {
                let vsync: &[Vsync] = match (stack, rate) {
                    _ if !self.vsync.is_empty() => &self.vsync,
                    (Stack::D3d11Reflex, _) | (_, Rate::Uncapped) => &[Vsync::Off],
                    _ => &[Vsync::Off, Vsync::On],
                };
                cells.extend(vsync.iter().map(|&vsync| Cell::new(stack, rate, vsync)));
            }
        }
        cells
    }

    /// The methods of `cell`, in the groups that run side by side. Those that follow the display
    /// can be kept out of each other's way; the others drift through every phase.
    pub(super) fn groups(&self, cell: Cell) -> Vec<Vec<Method>> {
        let methods = self
            .methods
            .iter()
            .copied()
            .filter(|&method| cell.has(method));
        // Uncapped games would compete for the cores.
        if self.alone || cell.rate == Rate::Uncapped {
            return methods.map(|method| vec![method]).collect();
        }
        let (drifting, locked): (Vec<_>, _) =
            methods.partition(|method| method.keeps_its_own_clock());
        [locked, drifting]
            .into_iter()
            .filter(|group| !group.is_empty())
            .collect()
    }

    pub(super) fn length(&self, cell: Cell, method: Method) -> Span {
        let wanted = Span::from_secs(self.seconds);
        match cell.rate.beat().filter(|_| method.keeps_its_own_clock()) {
            Some(beat) => beat.scaled(wanted.ratio(beat).floor().max(1.0)),
            None => wanted,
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
        assert_eq!(plan("").cells().len(), 32);
        let plan =
            plan("--stacks godot --rates 60 --vsync on --methods own,bare,vpace --seconds 17");
        let cell = Cell::new(Stack::Godot, Rate::Sixty, Vsync::On);
        assert_eq!(plan.cells(), [cell]);
        assert_eq!(plan.groups(cell), [[Method::Vpace], [Method::Own]]);
        let ms = |method| plan.length(cell, method).as_ns() / 1_000_000;
        assert_eq!([ms(Method::Vpace), ms(Method::Own)], [17_000, 15_748]);
    }
}
