//! What can be set for a game, by whatever source.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};
use vpace_uapi::client::Prefer;
use vpace_uapi::{Cap, CapSetting, CapSettingError, Generation, PresentMode};

macro_rules! settings {
    ($($(#[$doc:meta])* $key:ident: $type:ty,)*) => {
        /// What one source says, under the keys of `config.toml`. `None` leaves it to the next.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct Settings {
            $($(#[$doc])*
            #[serde(with = "optional_text", skip_serializing_if = "Option::is_none")]
            pub $key: Option<$type>,)*
        }

        impl Settings {
            pub(crate) const KEYS: &[&str] = &[$(stringify!($key)),*];

            /// Says whether the key had a value already, or else what it allows.
            pub fn set(&mut self, key: &str, text: &str) -> Result<bool, String> {
                match key {
                    $(stringify!($key) => (text.parse::<$type>())
                        .map(|value| self.$key.replace(value).is_some())
                        .map_err(|allowed| allowed.to_string()),)*
                    _ => Ok(false),
                }
            }

            /// The keys that are set, with their values as a user would type them.
            pub fn entries(&self) -> impl Iterator<Item = (&'static str, String)> + use<> {
                let all = [$(self.$key.as_ref().map(|it| (stringify!($key), it.to_string()))),*];
                all.into_iter().flatten()
            }

            pub(crate) fn fill_from(&mut self, weaker: &Self) {
                $(self.$key = self.$key.take().or_else(|| weaker.$key.clone());)*
            }
        }
    };
}

settings! {
    cap: CapSetting,
    caps: Caps,
    background_cap: Cap,
    battery_cap: Cap,
    prefer: Prefer,
    present_mode: PresentMode,
    generation: Generation,
    translator_settings: Switch,
    /// Whether a change is shown on the screen.
    sign: Switch,
    /// These two overrule what a program's name suggests.
    launcher: Switch,
    engine: Switch,
    /// Only tells people whose section it is.
    name: String,
}

impl Settings {
    pub fn get(&self, key: &str) -> Option<String> {
        Some(self.entries().find(|(its, _)| *its == key)?.1)
    }
}

/// What the keys step through. As text, semicolons part them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caps(pub Vec<CapSetting>);

impl FromStr for Caps {
    type Err = CapSettingError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Result::from_iter(text.split(';').map(str::parse)).map(Self)
    }
}

impl fmt::Display for Caps {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(CapSetting::to_string)).join("; "))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch(pub bool);

impl FromStr for Switch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_ascii_lowercase().as_str() {
            "1" | "on" | "true" | "yes" => Ok(Self(true)),
            "0" | "off" | "false" | "no" => Ok(Self(false)),
            _ => Err("a switch is on or off, 1 or 0, true or false"),
        }
    }
}

impl fmt::Display for Switch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A value as a user would type it, or null. One that this release does not know reads as null.
pub mod optional_text {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use std::{fmt::Display, str::FromStr};

    pub fn serialize<S: Serializer>(it: &Option<impl Display>, to: S) -> Result<S::Ok, S::Error> {
        it.as_ref().map(ToString::to_string).serialize(to)
    }

    pub fn deserialize<'de, T: FromStr, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<T>, D::Error> {
        Ok(Option::<String>::deserialize(from)?.and_then(|text| text.parse().ok()))
    }
}
