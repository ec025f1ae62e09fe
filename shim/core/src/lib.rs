//! The life of a frame, from its wait to its fate: events in, decisions out.
//!
//! A shim turns each of the game's calls into a [`Call`], and carries out the [`Step`]s that
//! [`FrameLoop::step`] gives for it. The rule for when a frame starts is in `schedule.rs`.
//!
//! Nothing here reads a clock, makes a syscall or allocates, so the simulator runs the same code.

#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]

mod auto_cap;
mod band;
mod call;
mod costs;
mod counters;
mod frame;
mod frame_loop;
mod groups;
mod habits;
mod keys;
mod lead;
mod line;
mod overrun;
mod plain;
mod plan;
mod rule;
mod schedule;
mod starts;
#[cfg(test)]
mod tests;
mod trust;

pub use call::{Call, Order, Outcome, Present, Step, WaitRule};
pub use frame::{Finished, FrameId};
pub use frame_loop::FrameLoop;
pub use keys::HeldKeys;
pub use line::CensusLine;
pub use plan::{Abilities, ImageCounts, ModeSet, Plan, Settings, plan_swapchain};
pub use rule::Asks;
