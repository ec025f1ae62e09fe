//! Settings from the environment, and the on-or-off values that flags and `config.toml` share with it.

use crate::terminal::say;
use crate::xdg;
use std::fmt::Display;
use std::str::FromStr;

/// A variable's value. A bad one is reported and ignored, as the layer would.
pub fn parsed<T: FromStr<Err: Display>>(name: &str) -> Option<T> {
    let value = xdg::variable(name)?;
    (value.to_string_lossy().parse())
        .inspect_err(|allowed| say!("ignoring {name}={value:?}: {allowed}"))
        .ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    Off,
    On,
}

impl FromStr for Switch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_ascii_lowercase().as_str() {
            "1" | "on" | "true" | "yes" => Ok(Self::On),
            "0" | "off" | "false" | "no" => Ok(Self::Off),
            _ => Err("a switch is on or off, 1 or 0, true or false"),
        }
    }
}
