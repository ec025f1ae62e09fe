//! Where vblanks come from.
//!
//! The select thread does everything that may block or allocate: it finds the game's output and
//! opens a [`Reader`] on it. The vblank thread only reads that, or the [`EventQueue`] of a source
//! that arrives on another thread.

mod choreographer;
mod drm;
mod output;
mod queue;
mod reader;
mod selector;
mod spec;
mod system;
mod thread;
mod timer;
mod x11;

pub use queue::EventQueue;
pub use reader::Reader;
pub use selector::{Demand, Surface, Switch};
pub use spec::{Source, SourceError};
pub use thread::SelectThread;
