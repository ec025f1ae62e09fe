//! The simulator, the test programs and what the end-to-end tests share.

pub mod compare;
pub mod guest;
pub mod harness;
pub mod jitter;
pub mod latch_point;
pub mod panel;
pub mod sim;
