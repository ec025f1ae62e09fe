//! The same scripted game on OpenGL, always in the serial shape.

#![allow(unsafe_code)]

mod canvas;
mod egl;
mod glx;
mod library;
mod play;

pub use play::play_round;
