//! The desktop around the game.

pub mod notify;
pub mod power;
