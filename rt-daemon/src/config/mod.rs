//! `config.toml`: defaults, and sections for single games.

mod file;
mod keys;
mod parse;
mod save;
mod sections;
mod settings;
#[cfg(test)]
mod tests;
mod watch;

pub use save::{forget, save};
pub use sections::{Config, Section, fold};
pub(crate) use settings::optional_text;
pub use settings::{Settings, Switch};
pub(crate) use watch::ConfigWatch;
