//! What the real-time threads are made of: their scheduling, their memory, rings and wake-ups.

mod memory;
mod priority;
mod ring;
mod thread;
mod wakeup;

pub use memory::Locks;
pub use priority::{Grant, PRIORITIES, Placement};
pub use ring::{DropCount, Receiver, Sender, ring};
pub use thread::{RtThread, Worker};
pub use wakeup::{Wakeup, wait_readable};
