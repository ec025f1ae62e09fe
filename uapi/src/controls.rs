//! What a player has set up for one game, beyond the session's settings: keys, and caps that apply
//! only at times. For vpace's own programs: `docs/protocol.md` has the bytes, which alone are stable.

use crate::wire::{named_codes, struct_field, tagged_fields};
use crate::{Cap, Span};

named_codes! {
    /// What a key does.
    pub enum KeyAction {
        Previous = 1 => "previous",
        Next = 2 => "next",
        Toggle = 3 => "toggle",
        Log = 4 => "log",
    }
}

/// Keys by Linux's input codes, with 0 for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Chord {
    pub pressed: u8,
    /// In ascending order.
    pub held: [u8; 3],
}
struct_field!(Chord: pressed, held);

/// In the order of [`KeyAction::ALL`].
pub type Bindings = [Chord; 4];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    pub keys: Option<Bindings>,
    pub background_cap: Option<Cap>,
    /// Only while the machine runs on its battery.
    pub battery_cap: Option<Cap>,
}
tagged_fields!(Controls: keys = 1, background_cap = 2, battery_cap = 3);

impl Controls {
    /// A game whose focus is not known is not in the background.
    pub fn ceilings(&self, focused: Option<bool>) -> Ceilings {
        Ceilings {
            background: self.background_cap.filter(|_| focused == Some(false)),
            battery: self.battery_cap,
        }
    }
}

/// The caps that apply to a game for now, beside the player's usual one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ceilings {
    pub background: Option<Cap>,
    pub battery: Option<Cap>,
}

impl Ceilings {
    /// The lowest, and its name, if it is lower than `usual`.
    pub fn below(&self, usual: Cap, period: Option<Span>) -> Option<(&'static str, Cap)> {
        [("background", self.background), ("battery", self.battery)]
            .into_iter()
            .filter_map(|(name, cap)| Some((name, cap?)))
            .filter(|(_, cap)| cap.interval(period) > usual.interval(period))
            .max_by_key(|(_, cap)| cap.interval(period))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::message::ToGame;

    #[test]
    fn the_lowest_cap_that_applies_binds() {
        let controls = Controls {
            keys: None,
            background_cap: "refresh/8".parse().ok(),
            battery_cap: "30".parse().ok(),
        };
        let binds = |focused, usual: &str, hz| {
            let ceilings = controls.ceilings(focused);
            Some((ceilings.below(usual.parse().unwrap(), Some(Span::from_hz(hz)))?).0)
        };
        assert_eq!(binds(Some(false), "off", 120.0), Some("background"));
        assert_eq!(binds(Some(false), "off", 360.0), Some("battery"));
        assert_eq!(binds(None, "60", 120.0), Some("battery"));
        assert_eq!(binds(Some(true), "30", 120.0), None);
        assert_eq!(binds(Some(false), "10", 120.0), None);
    }

    #[test]
    fn the_layout_is_fixed() {
        let mut keys = Bindings::default();
        (keys[0].pressed, keys[0].held[2]) = (64, 54);
        let controls = Controls {
            keys: Some(keys),
            background_cap: None,
            battery_cap: "refresh/2".parse().ok(),
        };
        let parts: [&[u8]; 3] = [
            &[17, 0, 1, 16, 64, 0, 0, 54],
            &[0; 12],
            &[3, 8, 3, 0, 0, 0, 2, 0, 0, 0, 0],
        ];
        let message = ToGame::Controls { controls };
        assert_eq!(message.encode()[..], parts.concat());
        assert_eq!(ToGame::decode(&parts.concat()), Ok(message));
    }
}
