//! What any shim needs inside a game, whatever its graphics API. A shim turns the game's calls into
//! [`vpace_shim_core::Call`]s, and a [`Runner`] does the rest.
//!
//! For vpace's own shims: nothing here is a stable interface.

#![doc(hidden)]

mod descriptors;
mod dxvk;
mod feedback;
mod gamescope;
mod keyboard;
mod link;
mod options;
mod platform;
pub mod registry;
mod runner;
mod shield;
pub mod sleeper;
mod turns;
mod x11;

pub use dxvk::tear_free_in_file;
pub use feedback::{FeedbackSource, WaylandSurface, x11_feedback};
pub use gamescope::gamescope_forces_fifo;
pub use link::{Link, Notice, Window};
pub use options::{OPTIONS, Options};
pub use platform::{Process, Worker, contain, lock, thread_id};
pub use runner::{ReadyFences, Runner, Setup};
pub use shield::{carries_on, exposed, shielded};
pub use x11::destroyed_x11_windows;
