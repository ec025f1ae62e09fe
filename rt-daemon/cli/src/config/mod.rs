//! `config.toml`: defaults, and sections for single games.

mod file;
mod parse;
mod save;
mod settings;
#[cfg(test)]
mod tests;

pub use parse::Mistake;
pub(crate) use save::save_cap;
pub use settings::Config;
