//! The game's focus and the player's keys, from the game's own window.

mod grab;
mod news;
mod x11;

pub use news::Keyboard;
pub use x11::X11Watch;
