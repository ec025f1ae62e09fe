//! Vulkan layers that stand below vpace's in its tests: one plays a driver with the extensions and
//! faults that lavapipe lacks, one plays a frame generator, one a display, and two time the others. Each
//! has an entry point of its own, which its manifest names.

// Nearly every line here reads what a Vulkan call passed, or makes one.
#![allow(unsafe_code)]

mod chain;
mod display;
mod driver;
pub mod extensions;
mod generator;
mod link;
mod monitor;
mod settings;
mod stopwatch;

pub use settings::{Call, Driver, Event, Fault, Generator, Loss, Monitor, PresentWait, Showing};
pub use stopwatch::Stopwatch;
