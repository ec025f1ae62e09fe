//! How both programs speak to people.

pub mod notify;
pub mod terminal;
