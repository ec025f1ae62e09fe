//! `vpace-sim`: the shipping fit, frame loop and latch, run on simulated time against a
//! model of a game and a compositor. `docs/testing.md` describes the models.
//!
//! A run is a pure function of its [`Setup`].

pub mod command;
mod daemon;
mod display;
mod game;
pub mod scenarios;
mod setup;
mod shim;
mod threads;
mod trace;
mod world;

pub use game::simulate;
pub use setup::{Change, Compositor, Feedback, Game, Generator, Limiter, Screen, Setup, Shim};
pub use trace::{Frame, Score, Trace};
