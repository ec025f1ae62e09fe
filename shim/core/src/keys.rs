//! Which key presses mean something. A key that is in no binding leaves no trace.

use vpace_uapi::controls::{Bindings, Chord, KeyAction};

/// The bound keys that are down.
#[derive(Clone, Debug, Default)]
pub struct HeldKeys(heapless::Vec<u8, { 4 * KeyAction::ALL.len() }>);

impl HeldKeys {
    /// For when the keyboard comes to the game with these keys already down. Only modifiers are
    /// taken, as the press of a binding's last key may be yet to be heard.
    pub fn already(bindings: &Bindings, down: impl Iterator<Item = u32>) -> Self {
        let is_modifier = |code: &u8| bindings.iter().any(|chord| chord.held.contains(code));
        let mut held = Self::default();
        for code in down.flat_map(u8::try_from).filter(is_modifier) {
            held.change(bindings, code.into(), true);
        }
        held
    }

    /// Takes a key's press or release, by Linux's input code. A repeat does nothing.
    pub fn change(&mut self, bindings: &Bindings, code: u32, down: bool) -> Option<KeyAction> {
        let code = u8::try_from(code).ok().filter(|code| *code != 0)?;
        let was_down = self.0.contains(&code);
        self.0.retain(|held| *held != code);
        let is_in = |chord: &Chord| chord.pressed == code || chord.held.contains(&code);
        if !down || !bindings.iter().any(is_in) || self.0.push(code).is_err() || was_down {
            return None;
        }
        let needs = |chord: &Chord| chord.held.into_iter().filter(|key| *key != 0);
        (KeyAction::ALL.iter().zip(bindings))
            .filter(|(_, chord)| chord.pressed == code)
            .filter(|(_, chord)| needs(chord).all(|key| self.0.contains(&key)))
            .max_by_key(|(_, chord)| needs(chord).count())
            .map(|(action, _)| *action)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHIFT: i32 = 54;
    const F6: i32 = 64;
    const F7: i32 = 65;

    /// A negative code is a release.
    fn typed(codes: &[i32]) -> (heapless::Vec<KeyAction, 8>, HeldKeys) {
        let chord = |pressed: i32, held: i32| Chord {
            pressed: pressed as u8,
            held: [0, 0, held as u8],
        };
        let bindings = [
            chord(F6, SHIFT),
            chord(F7, SHIFT),
            chord(F7, 0),
            chord(0, 0),
            chord(0, 0),
            chord(0, 0),
            chord(0, 0),
        ];
        let mut held = HeldKeys::default();
        let change = |code: &i32| held.change(&bindings, code.unsigned_abs(), *code >= 0);
        (codes.iter().filter_map(change).collect(), held)
    }

    #[test]
    fn a_chord_acts_once_for_each_press_of_its_last_key() {
        use KeyAction::{Next, Previous, Toggle};
        assert_eq!(typed(&[SHIFT, F6, F6, -F6, F6]).0, [Previous, Previous]);
        assert_eq!(typed(&[F6, SHIFT, -F6, -SHIFT, F6]).0, []);
        assert_eq!(typed(&[F7, -F7, SHIFT, F7]).0, [Toggle, Next]);
        // A player holds W meanwhile.
        assert_eq!(typed(&[17, SHIFT, F6]).0, [Previous]);
    }

    #[test]
    fn other_keys_are_not_kept() {
        let (actions, held) = typed(&[0, 17, 42, 256 + F7, SHIFT]);
        assert_eq!((actions.len(), &held.0[..]), (0, &[SHIFT as u8][..]));
    }
}
