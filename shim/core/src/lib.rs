//! Every decision that the layer takes: which present mode to declare, when a frame may start, and
//! when its present may go on. `docs/census.md` and `docs/aiming.md` explain them.
//!
//! Nothing here reads a clock, makes a syscall or allocates, so the simulator runs the same code.

#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]

mod aim;
mod decision;
mod frames;
mod gate;
mod line;
mod overrun;
mod pacer;
mod plan;
mod rule;
mod tally;
#[cfg(test)]
mod tests;

pub use decision::WaitRule;
pub use frames::Finished;
pub use line::census_line;
pub use pacer::{Abilities, Pacer, Present};
pub use plan::{ImageCounts, ModeSet, Plan, plan_swapchain};

use vpace_uapi::{Cap, PresentMode};

/// What the game's environment asks for. It holds for the life of the process.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// In charge while the record names no cap.
    pub cap: Option<Cap>,
    /// In charge while the record names no mode.
    pub container_mode: Option<PresentMode>,
    /// Mesa still sees its own variable: a container mode that also pins.
    pub driver_mode: Option<PresentMode>,
    pub aim: bool,
    /// Change nothing, but still measure.
    pub observe: bool,
    pub strict_image_count: bool,
    /// Under stock gamescope, whose latch is known without feedback.
    pub under_gamescope: bool,
    /// Ask for ready times even when uncapped.
    pub measure: bool,
}
