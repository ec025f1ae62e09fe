//! What the layer decided for a swapchain, and what it counted there.

use crate::wire::{named_codes, parsed_by_name, struct_field};
use crate::{Generation, PresentMode, Rate, Span};

named_codes! {
    /// Who chose the declared present mode.
    pub enum ModeSource {
        Guest = 1 => "guest",
        Env = 2 => "env",
        CapCompat = 3 => "cap-compat",
        CapRate = 4 => "cap-rate",
    }
}

named_codes! {
    /// Whether a host has announced a gamescope-style limiter.
    pub enum Route {
        Direct = 1 => "direct",
        Gamescope = 2 => "gamescope",
    }
}

named_codes! {
    /// What the gate times its releases by.
    pub enum GateKind {
        Off = 1 => "off",
        Clock = 2 => "clock",
        Vsync = 3 => "vsync",
    }
}

parsed_by_name!(GateKind, ModeSource, Route);

/// The fields of the census line, and the reasons behind them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pacing {
    /// The mode really in force.
    pub declared: PresentMode,
    pub requested: PresentMode,
    pub source: ModeSource,
    pub route: Route,
    pub cap: Option<Rate>,
    pub gate: GateKind,
    pub generation: Generation,
    /// The row of the mode table that fitted, from 1 to 9; 0 while only observing.
    pub row: u8,
    /// The row wants a mode that this swapchain cannot take.
    pub pinned: bool,
    /// FIFO should have held the cap and did not, so the gate is on.
    pub fifo_overran: bool,
}
struct_field!(Pacing: declared, requested, source, route, cap, gate, generation, row, pinned, fifo_overran);

/// Running totals. `None` is a counter that the platform cannot give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub acquires: u64,
    pub commits: u64,
    pub declared_fifo: u64,
    pub declared_other: u64,
    /// Slots booked by the gate.
    pub releases: u64,
    /// Frames whose fate the compositor told.
    pub feedback: Option<u64>,
    pub presented: Option<u64>,
    pub discarded: Option<u64>,
    /// Present waits answered by the backstop.
    pub fallback: u64,
    /// Acquires that the gate made wait.
    pub gate_holds: u64,
    /// Starts over 0.5 ms after their release.
    pub gate_late: u64,
    /// Slots passed by late starts.
    pub skipped: u64,
    /// Acquires that passed the gate, then waited for an image.
    pub slot_waits: u64,
    /// Smoothed acquire-to-ready time: a level, not a total.
    pub commit_latency: Option<Span>,
    /// Commit gaps as a share of the cap's interval: below 0.9, 0.97, 1.03, 1.2, and above.
    pub spacing: [u64; 5],
}
struct_field!(Counters: acquires, commits, declared_fifo, declared_other, releases, feedback,
    presented, discarded, fallback, gate_holds, gate_late, skipped, slot_waits, commit_latency,
    spacing);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Census {
    pub pacing: Pacing,
    pub counters: Counters,
}
struct_field!(Census: pacing, counters);
