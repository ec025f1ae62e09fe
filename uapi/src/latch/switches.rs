//! Whether the hold is on and how far it carries, as the user's switches decide.

use core::{fmt, str::FromStr};

/// Where a switch was set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    Default,
    Variable,
    /// An Android system property.
    Property,
}

/// The hold's settings. Displays as the line that a compositor logs once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hold {
    pub enabled: bool,
    /// Where `enabled` was decided.
    pub origin: Origin,
    /// How many paints in a row may show a carried commit; 0 is no bound.
    pub max_carry: u32,
}

/// A switch that was ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("ignoring {name}={value:?}: it must be {allowed}")]
pub struct BadSwitch<'a> {
    name: &'static str,
    value: &'a str,
    allowed: &'static str,
}

struct Switch {
    property: &'static str,
    variable: &'static str,
    allowed: &'static str,
}

const ENABLED: Switch = Switch {
    property: "debug.vpace.mailbox_hold",
    variable: "VPACE_MAILBOX_HOLD",
    allowed: "-1 (auto), 0 or 1",
};

const MAX_CARRY: Switch = Switch {
    property: "debug.vpace.mailbox_hold_max_carry",
    variable: "VPACE_MAILBOX_HOLD_MAX_CARRY",
    allowed: "a number of paints, or 0 for no bound",
};

impl Switch {
    /// The first good value, the property's before the variable's. Empty counts as unset.
    fn read<T: FromStr, S: AsRef<str>>(
        &self,
        look_up: &impl Fn(Origin, &str) -> Option<S>,
        is_allowed: fn(&T) -> bool,
        complain: &mut impl FnMut(BadSwitch),
    ) -> Option<(T, Origin)> {
        let places = [
            (Origin::Property, self.property),
            (Origin::Variable, self.variable),
        ];
        places.into_iter().find_map(|(origin, name)| {
            let text = look_up(origin, name)?;
            let value = Some(text.as_ref().trim()).filter(|value| !value.is_empty())?;
            let parsed = value.parse().ok().filter(is_allowed);
            if parsed.is_none() {
                let allowed = self.allowed;
                complain(BadSwitch {
                    name,
                    value,
                    allowed,
                });
            }
            Some((parsed?, origin))
        })
    }
}

impl Hold {
    pub const ON: Self = Self {
        enabled: true,
        origin: Origin::Default,
        max_carry: 8,
    };
    pub const OFF: Self = Self {
        enabled: false,
        ..Self::ON
    };

    pub const fn with_max_carry(self, max_carry: u32) -> Self {
        Self { max_carry, ..self }
    }

    /// Reads the switches through `look_up`. Left on auto, the hold is on if a daemon is attached.
    pub fn resolve<S: AsRef<str>>(
        daemon_attached: bool,
        look_up: impl Fn(Origin, &str) -> Option<S>,
        mut complain: impl FnMut(BadSwitch),
    ) -> Self {
        const AUTO: i8 = -1;
        let (choice, origin) = ENABLED
            .read(&look_up, |n| (AUTO..=1).contains(n), &mut complain)
            .unwrap_or((AUTO, Origin::Default));
        let max_carry = MAX_CARRY.read(&look_up, |_| true, &mut complain);
        Self {
            enabled: choice == 1 || (choice == AUTO && daemon_attached),
            origin,
            max_carry: max_carry.map_or(Self::ON.max_carry, |(paints, _)| paints),
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let source = match self.origin {
            Origin::Default => "default",
            Origin::Variable => "env",
            Origin::Property => "prop",
        };
        let (enabled, max_carry) = (u8::from(self.enabled), self.max_carry);
        write!(
            f,
            "mailbox_hold={enabled} source={source} max_carry={max_carry}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The log's lines, for switches given by name.
    fn log(daemon_attached: bool, switches: &[(&str, &str)]) -> Vec<String> {
        let look_up = |origin, name: &str| {
            assert_eq!(origin == Origin::Property, name.starts_with("debug."));
            let switch = switches.iter().find(|switch| switch.0 == name)?;
            Some(switch.1)
        };
        let mut lines = Vec::new();
        let hold = Hold::resolve(daemon_attached, look_up, |bad| lines.push(bad.to_string()));
        lines.push(hold.to_string());
        lines
    }

    #[test]
    fn auto_follows_the_daemon() {
        let auto = [("VPACE_MAILBOX_HOLD", "-1")];
        let on = [("VPACE_MAILBOX_HOLD", " 1")];
        assert_eq!(
            log(true, &[]),
            ["mailbox_hold=1 source=default max_carry=8"]
        );
        assert_eq!(log(false, &auto), ["mailbox_hold=0 source=env max_carry=8"]);
        assert_eq!(log(false, &on), ["mailbox_hold=1 source=env max_carry=8"]);
    }

    #[test]
    fn properties_win() {
        let switches = [
            ("VPACE_MAILBOX_HOLD", "1"),
            ("VPACE_MAILBOX_HOLD_MAX_CARRY", "3"),
            ("debug.vpace.mailbox_hold", "0"),
            ("debug.vpace.mailbox_hold_max_carry", "0"),
        ];
        let lines = log(true, &switches);
        assert_eq!(lines, ["mailbox_hold=0 source=prop max_carry=0"]);
    }

    #[test]
    fn a_bad_value_is_named_and_ignored() {
        let switches = [
            ("debug.vpace.mailbox_hold", "2"),
            ("debug.vpace.mailbox_hold_max_carry", ""),
            ("VPACE_MAILBOX_HOLD", "0"),
            ("VPACE_MAILBOX_HOLD_MAX_CARRY", "-4"),
        ];
        let lines = [
            r#"ignoring debug.vpace.mailbox_hold="2": it must be -1 (auto), 0 or 1"#,
            r#"ignoring VPACE_MAILBOX_HOLD_MAX_CARRY="-4": it must be a number of paints, or 0 for no bound"#,
            "mailbox_hold=0 source=env max_carry=8",
        ];
        assert_eq!(log(true, &switches), lines);
    }
}
