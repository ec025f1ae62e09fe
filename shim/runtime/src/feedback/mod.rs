//! When frames were shown.

mod source;
mod wayland;
mod wayland_presented;
mod wayland_seat;
mod x11;
mod x11_frames;

pub use source::FeedbackSource;
pub use wayland::WaylandSurface;
pub use x11::x11_feedback;
