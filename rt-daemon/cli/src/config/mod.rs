//! `config.toml`: defaults, and sections for single games.

mod file;
mod keys;
mod parse;
mod save;
mod settings;
#[cfg(test)]
mod tests;

pub use parse::Mistake;
pub(crate) use save::{Saved, save};
pub use settings::Config;
pub(crate) use settings::Settings;
