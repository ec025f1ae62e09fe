//! What a user may give for a cap.

use crate::Cap;
use crate::wire::field_as;
use core::{fmt, str::FromStr};

/// A cap, or `auto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CapSetting {
    Fixed(Cap),
    /// Each game takes the highest even cap that it holds.
    Auto,
}

/// Says what is allowed; the caller names the value and where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a cap is off, auto, a rate from 1 to 1000 (45, 59.94), refresh, refresh/N or refresh-N")]
#[non_exhaustive]
pub struct CapSettingError;

impl CapSetting {
    /// From a cap and the flag that goes beside it on the page and in the status.
    pub fn of(cap: Cap, auto: bool) -> Self {
        if auto { Self::Auto } else { Self::Fixed(cap) }
    }

    /// The highest cap that it gives, and what stands for it where `auto` is not known.
    pub fn ceiling(self) -> Cap {
        match self {
            Self::Fixed(cap) => cap,
            Self::Auto => Cap::RefreshOver(1),
        }
    }

    /// As [`Cap::to_words`], with a kind of its own for `auto`.
    pub fn to_words(self) -> [u32; 2] {
        match self {
            Self::Fixed(cap) => cap.to_words(),
            Self::Auto => AUTO_WORDS,
        }
    }

    pub fn from_words(words: [u32; 2]) -> Option<Self> {
        match words {
            AUTO_WORDS => Some(Self::Auto),
            _ => Cap::from_words(words).map(Self::Fixed),
        }
    }
}

const AUTO_WORDS: [u32; 2] = [5, 0];

field_as!(
    CapSetting,
    [u32; 2],
    CapSetting::to_words,
    CapSetting::from_words
);

impl From<Cap> for CapSetting {
    fn from(cap: Cap) -> Self {
        Self::Fixed(cap)
    }
}

impl FromStr for CapSetting {
    type Err = CapSettingError;

    fn from_str(text: &str) -> Result<Self, CapSettingError> {
        match text.trim().eq_ignore_ascii_case("auto") {
            true => Ok(Self::Auto),
            false => text.parse().map(Self::Fixed).map_err(|_| CapSettingError),
        }
    }
}

impl fmt::Display for CapSetting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fixed(cap) => cap.fmt(f),
            Self::Auto => f.write_str("auto"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_auto_and_every_cap() {
        for (typed, shown, ceiling) in [
            (" Auto ", "auto", "refresh"),
            ("refresh", "refresh", "refresh"),
            ("59,94", "59.94", "59.94"),
            ("0", "off", "off"),
        ] {
            let setting: CapSetting = typed.parse().unwrap();
            assert_eq!(setting.to_string(), shown);
            assert_eq!(setting.ceiling().to_string(), ceiling);
        }
        for typed in ["", "automatic", "auto/2", "1001"] {
            assert_eq!(typed.parse::<CapSetting>(), Err(CapSettingError), "{typed}");
        }
    }
}
