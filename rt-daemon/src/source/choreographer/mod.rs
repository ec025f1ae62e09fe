//! The `choreographer` source: Android's frame callbacks, on a thread with a looper.

mod calls;
mod looper;
mod ticks;

pub use looper::Choreographer;
