//! What the real-time threads are made of: their scheduling, their memory, rings and wake-ups.

mod bell;
mod memory;
mod priority;
mod ring;
mod thread;

pub use bell::{Bell, wait_readable};
pub use memory::Locks;
pub use priority::{Grant, Placement};
pub use ring::{DropCount, Receiver, Sender, ring};
pub use thread::{RtThread, Worker};
