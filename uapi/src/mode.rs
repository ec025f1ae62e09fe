//! Present modes and the frame-generation multiplier.

use crate::wire::{field_as, named_codes};
use core::{fmt, str::FromStr};

named_codes! {
    /// The four present modes that vpace reasons about, under Mesa's names.
    pub enum PresentMode {
        Fifo = 1 => "fifo",
        Relaxed = 2 => "relaxed",
        Mailbox = 3 => "mailbox",
        Immediate = 4 => "immediate",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a present mode is fifo, relaxed, mailbox or immediate")]
pub struct PresentModeError;

impl FromStr for PresentMode {
    type Err = PresentModeError;

    fn from_str(text: &str) -> Result<Self, PresentModeError> {
        Self::from_name(text).ok_or(PresentModeError)
    }
}

/// How many frames a generator shows for each one that the game draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Generation(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("frame generation is off, 2, 3 or 4")]
pub struct GenerationError;

impl Generation {
    pub const OFF: Self = Self(0);

    /// From the multiplier, with 0 for off.
    pub fn from_code(code: u32) -> Option<Self> {
        matches!(code, 0 | 2..=4).then_some(Self(code))
    }

    pub fn code(self) -> u32 {
        self.0
    }

    pub fn multiplier(self) -> Option<u32> {
        (self != Self::OFF).then_some(self.0)
    }
}

field_as!(Generation, u32, Generation::code, Generation::from_code);

impl FromStr for Generation {
    type Err = GenerationError;

    fn from_str(text: &str) -> Result<Self, GenerationError> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("off") {
            return Ok(Self::OFF);
        }
        (text.parse().ok())
            .and_then(Self::from_code)
            .ok_or(GenerationError)
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.multiplier() {
            Some(multiplier) => multiplier.fmt(f),
            None => f.write_str("off"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modes_go_by_mesas_names() {
        assert_eq!(" Mailbox".parse(), Ok(PresentMode::Mailbox));
        assert_eq!("fifo_relaxed".parse::<PresentMode>(), Err(PresentModeError));
    }

    #[test]
    fn generation_is_off_or_two_to_four() {
        let multiplier = |text: &str| text.parse().map(Generation::multiplier);
        assert_eq!(multiplier("Off"), Ok(None));
        assert_eq!(multiplier("4"), Ok(Some(4)));
        assert_eq!(multiplier("1"), Err(GenerationError));
        assert_eq!(multiplier("5"), Err(GenerationError));
    }
}
