//! The life of a frame, from its wait to its fate: events in, decisions out.
//!
//! A shim turns each of the game's calls into a [`Call`], and carries out the [`Step`]s that
//! [`FrameLoop::step`] gives for it. `docs/architecture.md` follows one frame through.
//!
//! Nothing here reads a clock, makes a syscall or allocates, so the simulator runs the same code.

#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]

mod aim;
mod auto_cap;
mod batch;
mod call;
mod counters;
mod decision;
mod frame;
mod frame_loop;
mod frames;
mod gate;
mod gpu_queue;
mod groups;
mod habits;
mod keys;
mod lateness;
mod line;
mod overrun;
mod pacer;
mod plain;
mod plan;
mod rule;
mod settings;
mod starts;
#[cfg(test)]
mod tests;

pub use call::{Call, Order, Outcome, Present, Step};
pub use decision::WaitRule;
pub use frame::{Finished, FrameId};
pub use frame_loop::FrameLoop;
pub use keys::HeldKeys;
pub use line::census_line;
pub use plan::{Abilities, ImageCounts, ModeSet, Plan, plan_swapchain};
pub use settings::Settings;
