//! When frames were shown.

mod source;
mod wayland;
mod wayland_protocol;

pub use source::FeedbackSource;
pub use wayland::WaylandSurface;
