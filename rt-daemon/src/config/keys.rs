//! Keys by their names. A key is a place on the keyboard, whatever the layout makes it type.

use std::str::FromStr;
use vpace_uapi::controls::{Bindings, Chord};

/// Runs of Linux's input codes: the first code, and X11's name for each.
const NAMES: &[(u8, &str)] = &[
    (1, "Escape 1 2 3 4 5 6 7 8 9 0 minus equal BackSpace Tab"),
    (16, "Q W E R T Y U I O P bracketleft bracketright Return"),
    (29, "Control_L A S D F G H J K L semicolon apostrophe grave"),
    (42, "Shift_L backslash Z X C V B N M comma period slash"),
    (54, "Shift_R KP_Multiply Alt_L space Caps_Lock"),
    (59, "F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 Num_Lock Scroll_Lock"),
    (71, "KP_7 KP_8 KP_9 KP_Subtract KP_4 KP_5 KP_6 KP_Add"),
    (79, "KP_1 KP_2 KP_3 KP_0 KP_Decimal"),
    (87, "F11 F12"),
    (96, "KP_Enter Control_R KP_Divide Print Alt_R"),
    (102, "Home Up Page_Up Left Right End Down Page_Down"),
    (110, "Insert Delete"),
    (119, "Pause"),
    (125, "Super_L Super_R Menu"),
    (183, "F13 F14 F15 F16 F17 F18 F19 F20 F21 F22 F23 F24"),
];

pub fn default_bindings() -> Bindings {
    let with_shift = |key| format!("Shift_R+{key}").parse().map(|Binding(it)| it);
    ["F6", "F7", "F8", "F5", "F9", "F4", "F3"].map(|key| with_shift(key).unwrap_or_default())
}

/// Such as `Shift_R+F6`, or `off`.
pub struct Binding(pub Chord);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BindingError {
    #[error(
        "{0:?} is no key; keys have names like F6, K, Home, Shift_R, Control_L and Alt_L, \
        and \"off\" binds none"
    )]
    Unknown(String),
    #[error("give up to four different keys, joined by +")]
    Shape,
}

fn code(name: &str) -> Result<u8, BindingError> {
    let name = name.trim();
    (NAMES.iter())
        .flat_map(|(first, names)| names.split(' ').zip(*first..))
        .find_map(|(known, code)| known.eq_ignore_ascii_case(name).then_some(code))
        .ok_or_else(|| BindingError::Unknown(name.chars().take(30).collect()))
}

impl FromStr for Binding {
    type Err = BindingError;

    fn from_str(text: &str) -> Result<Self, BindingError> {
        if ["", "off", "false"].contains(&text.trim().to_lowercase().as_str()) {
            return Ok(Self(Chord::default()));
        }
        let mut codes: Vec<u8> = text.split('+').map(code).collect::<Result<_, _>>()?;
        let (pressed, count) = (codes.pop().unwrap_or_default(), codes.len());
        codes.sort_unstable();
        codes.dedup();
        let mut held = [0; 3];
        if codes.len() != count || count > held.len() || codes.contains(&pressed) {
            return Err(BindingError::Shape);
        }
        held[3 - count..].copy_from_slice(&codes);
        Ok(Self(Chord { pressed, held }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_have_linuxs_codes() {
        // The last of each run, from linux/input-event-codes.h.
        let last = NAMES.iter().flat_map(|run| run.1.rsplit(' ').next());
        assert_eq!(
            Vec::from_iter(last.flat_map(code)),
            [
                15, 28, 41, 53, 58, 70, 78, 83, 88, 100, 109, 111, 119, 127, 194
            ]
        );
    }

    #[test]
    fn a_chord_reads_the_same_however_it_is_typed() {
        let read = |text: &str| text.parse().map(|Binding(it)| (it.held, it.pressed));
        assert_eq!(read("Shift_R+F6"), Ok(([0, 0, 54], 64)));
        assert_eq!(read(" alt_l + CONTROL_L+k"), Ok(([0, 29, 56], 37)));
        assert_eq!(read("Off"), Ok(([0; 3], 0)));
        assert_eq!(read("Shift+F6"), Err(BindingError::Unknown("Shift".into())));
        for text in ["F6+F6", "A+A+B", "A+B+C+D+E"] {
            assert_eq!(read(text), Err(BindingError::Shape));
        }
    }
}
