//! `config.toml`: defaults, and sections for single games.

mod file;
mod parse;
mod settings;
#[cfg(test)]
mod tests;

pub use parse::Mistake;
pub use settings::Config;
