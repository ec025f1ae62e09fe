//! What a game is started with: its layers, its translator's settings and its daemon.

pub(crate) mod handshake;
pub mod layer;
pub(crate) mod limiters;
pub(crate) mod process;
pub(crate) mod translators;
pub(crate) mod variable;
