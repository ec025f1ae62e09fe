//! The layer's files: where this copy of vpace has them, and how the loader is told.

mod files;
pub mod install;
pub mod preload;
pub mod search;
pub mod stage;

pub use files::{Library, MANIFESTS, Width, is_disabled};
