//! What the daemon tells one game alone: its settings and its keys. For vpace's own programs:
//! `docs/reference/protocol.md` has the bytes, which alone are stable.

use crate::client::Prefer;
use crate::wire::{DecodeError, Field, Packet, named_codes, tagged_fields};
use crate::{Cap, CapSetting, Generation, PresentMode};

named_codes! {
    /// What a key does.
    pub enum KeyAction {
        Previous = 1 => "previous",
        Next = 2 => "next",
        Toggle = 3 => "toggle",
        Log = 4 => "log",
        Save = 5 => "save",
        Panel = 6 => "panel",
        Trial = 7 => "trial",
    }
}

/// Keys by Linux's input codes, with 0 for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Chord {
    pub pressed: u8,
    /// In ascending order.
    pub held: [u8; 3],
}

/// The list of actions may grow, so an action past the end of a message's list has no keys.
impl Field for Chord {
    fn put(&self, packet: &mut Packet) {
        self.pressed.put(packet);
        self.held.put(packet);
    }

    fn take(bytes: &mut &[u8]) -> Result<Self, DecodeError> {
        let [pressed, held @ ..] = <[u8; 4]>::take(bytes).unwrap_or_default();
        Ok(Self { pressed, held })
    }
}

/// In the order of [`KeyAction::ALL`].
pub type Bindings = [Chord; KeyAction::ALL.len()];

/// They take the place of the session's default, which is on the page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GameSettings {
    pub cap: Option<CapSetting>,
    pub container_mode: Option<PresentMode>,
    pub prefer: Option<Prefer>,
    pub generation: Option<Generation>,
    /// It is no game, and stays out of the game's frame log.
    pub launcher: Option<bool>,
}
tagged_fields!(GameSettings: cap = 1, container_mode = 2, prefer = 3, generation = 4, launcher = 5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// Until there are any, a shim leaves the keyboard alone.
    pub keys: Option<Bindings>,
    /// Only from a host. The daemon makes it the ceiling while it applies.
    pub background_cap: Option<Cap>,
    /// The game runs no faster than this, for as long as the daemon is there.
    pub ceiling: Option<Cap>,
    pub settings: Option<GameSettings>,
    /// For a trial: a plain limiter holds the cap, from this one of [`PLAIN_PHASES`] on.
    pub plain: Option<u8>,
}
tagged_fields!(Controls: keys = 1, background_cap = 2, ceiling = 3, settings = 4, plain = 5);

/// Into how many equal parts a trial divides the display's period.
pub const PLAIN_PHASES: u8 = 24;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::message::ToGame;

    #[test]
    fn the_layout_is_fixed() {
        let mut keys = Bindings::default();
        (keys[0].pressed, keys[0].held[2]) = (64, 54);
        let controls = Controls {
            keys: Some(keys),
            background_cap: None,
            ceiling: "refresh/2".parse().ok(),
            settings: Some(GameSettings {
                cap: Some(CapSetting::Auto),
                prefer: Some(Prefer::Smooth),
                ..GameSettings::default()
            }),
            plain: None,
        };
        let parts: [&[u8]; 4] = [
            &[17, 0, 1, 28, 64, 0, 0, 54],
            &[0; 24],
            &[3, 8, 3, 0, 0, 0, 2, 0, 0, 0],
            &[4, 14, 1, 8, 5, 0, 0, 0, 0, 0, 0, 0, 3, 1, 3, 0, 0],
        ];
        let message = ToGame::Controls { controls };
        assert_eq!(message.encode()[..], parts.concat());
        assert_eq!(ToGame::decode(&parts.concat()), Ok(message));

        let page = ToGame::Page.encode_with(&controls);
        assert_eq!(ToGame::decode(&page), Ok(ToGame::Page));
        assert_eq!(ToGame::Page.tail(&page), Some(controls));

        let one_key = Controls::take(&mut &[1, 4, 64, 0, 0, 54, 0][..]);
        assert_eq!(one_key.unwrap().keys, Some(keys));
    }
}
