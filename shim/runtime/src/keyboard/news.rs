//! What passes between the helper thread and whoever hears the keyboard, which may be one of the
//! game's threads: nothing here allocates or locks.

use crate::descriptors::BellPull;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};
use vpace_uapi::controls::{Bindings, Chord, KeyAction};

/// A queued press is its action's code, which is never 0, in this many bits.
const PRESS_BITS: u32 = 4;

const UNKNOWN: u8 = 0;
const FOCUSED: u8 = 1;
const BACKGROUND: u8 = 2;

#[derive(Default)]
pub struct Keyboard {
    /// The helper's. A pull orders the stores below.
    pub bell: BellPull,
    wanted: AtomicBool,
    bindings: [AtomicU32; KeyAction::ALL.len()],
    focus: AtomicU8,
    minimised: AtomicBool,
    /// A queue of up to 16 presses, with the newest in the lowest bits.
    pressed: AtomicU64,
    newest_serial: AtomicU32,
}

impl Keyboard {
    /// Until this is called, the game's keyboard is left alone.
    pub fn watch_for(&self, bindings: Bindings) {
        for (slot, Chord { pressed, held }) in self.bindings.iter().zip(bindings) {
            let [one, two, three] = held;
            slot.store(u32::from_le_bytes([pressed, one, two, three]), Relaxed);
        }
        self.wanted.store(true, Relaxed);
    }

    pub fn is_wanted(&self) -> bool {
        self.wanted.load(Relaxed)
    }

    pub fn bindings(&self) -> Bindings {
        self.bindings.each_ref().map(|slot| {
            let [pressed, held @ ..] = slot.load(Relaxed).to_le_bytes();
            Chord { pressed, held }
        })
    }

    /// Only a game that has had the focus can lose it: some draw to a window that never gets it.
    pub fn set_focus(&self, focused: Option<bool>) {
        let before = self.focus.load(Relaxed);
        let focus = match focused {
            Some(true) => FOCUSED,
            Some(false) if before != UNKNOWN => BACKGROUND,
            _ => UNKNOWN,
        };
        if self.focus.swap(focus, Relaxed) != focus {
            self.bell.pull();
        }
    }

    pub fn focus(&self) -> Option<bool> {
        let focus = self.focus.load(Relaxed);
        (focus != UNKNOWN).then_some(focus == FOCUSED)
    }

    /// Only the status needs it, so it can wait for the helper's next tick.
    pub fn set_minimised(&self, minimised: bool) {
        self.minimised.store(minimised, Relaxed);
    }

    pub fn is_minimised(&self) -> bool {
        self.minimised.load(Relaxed)
    }

    pub fn press(&self, action: KeyAction) {
        let _ = self.pressed.fetch_update(Relaxed, Relaxed, |queue| {
            (queue.leading_zeros() >= PRESS_BITS)
                .then(|| queue << PRESS_BITS | u64::from(action.code()))
        });
        self.bell.pull();
    }

    /// Each of a game's Wayland surfaces hears each press, under one serial.
    pub fn press_once(&self, action: KeyAction, serial: u32) {
        if self.newest_serial.fetch_max(serial, Relaxed) < serial {
            self.press(action);
        }
    }

    /// The oldest first.
    pub fn take_presses(&self) -> impl Iterator<Item = KeyAction> + use<> {
        let queue = self.pressed.swap(0, Relaxed);
        let places = (0..u64::BITS).step_by(PRESS_BITS as usize).rev();
        places.filter_map(move |at| KeyAction::from_code(((queue >> at) % (1 << PRESS_BITS)) as _))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_that_never_had_the_focus_is_not_in_the_background() {
        let keyboard = Keyboard::default();
        let after = |focused| {
            keyboard.set_focus(focused);
            keyboard.focus()
        };
        assert_eq!(after(Some(false)), None);
        assert_eq!(after(Some(true)), Some(true));
        assert_eq!(after(Some(false)), Some(false));
        assert_eq!(after(None), None);
    }

    #[test]
    fn presses_keep_their_number_and_order_until_sixteen_wait() {
        let keyboard = Keyboard::default();
        let presses = || KeyAction::ALL.iter().rev().flat_map(|it| [*it; 2]).cycle();
        presses().take(20).for_each(|action| keyboard.press(action));
        assert!(keyboard.take_presses().eq(presses().take(16)));
        assert_eq!(keyboard.take_presses().count(), 0);
    }

    #[test]
    fn a_press_that_two_surfaces_hear_counts_once() {
        let keyboard = Keyboard::default();
        let presses = [7, 7, 9, 7].map(|serial| {
            keyboard.press_once(KeyAction::Next, serial);
            keyboard.take_presses().count()
        });
        assert_eq!(presses, [1, 0, 1, 0]);
    }
}
