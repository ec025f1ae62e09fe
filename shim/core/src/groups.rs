//! Finds a frame generator above the shim, which presents a *group* of images for each frame that the
//! game draws. The last of a group stands for the frame, and the others pass untouched.
//!
//! The best sign that the game gives tells the size of a group: the ids in its present markers, else
//! how often it sleeps before input, else presents that come back to back.

use vpace_uapi::{Instant, Span};

/// No generator makes larger groups.
const LARGEST: u32 = 8;
/// Signs are judged over this many presents. Each multiplier divides it.
const WINDOW: u32 = 24;
/// No game that needs a generator draws a frame in this time.
const BACK_TO_BACK: Span = Span::from_us(1_500);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Groups {
    /// Presents in a group besides the last, and how many of this group's are still to come.
    pub extra: u32,
    left: u32,
    /// The id in the last marker, and the presents since it first came.
    marked: (u64, u32),
    /// What the sign before gave for `extra`. One alone may be a call that was left out.
    last_sign: u32,
    /// The game's time outside the shim's calls since its last present, and from when more counts.
    pause: (Span, Option<Instant>),
    pub window: Window,
    /// A generator that runs ahead always has its next images ready while the gate holds it back. So
    /// it shows its rhythm only if the gate is open for one window.
    pub is_on_trial: bool,
    was_tried: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Window {
    multiplier: Option<u32>,
    presents: u32,
    pub sleeps: u32,
    answered: bool,
    /// For each place in a group: how many presents came back to back, and all their pauses.
    places: [(u32, Span); 4],
}

impl Groups {
    /// The next present shows the game's frame with this id, or an image made from it.
    pub fn marked(&mut self, id: u64) {
        if id != self.marked.0 {
            self.take_sign(self.marked.1);
            (self.marked, self.left) = ((id, 0), self.extra);
        }
    }

    fn take_sign(&mut self, size: u32) {
        let extra = if size > LARGEST { 0 } else { size.max(1) - 1 };
        let is_sure = core::mem::replace(&mut self.last_sign, extra) == extra || extra == 0;
        self.extra = if is_sure { extra } else { self.extra };
        self.left = self.left.min(self.extra);
    }

    /// The game enters the shim, or waits for an image.
    pub fn end_pause(&mut self, now: Instant) {
        let (so_far, since) = self.pause;
        self.pause = (since.map_or(so_far, |since| so_far + (now - since)), None);
    }

    pub fn begin_pause(&mut self, now: Instant) {
        self.pause.1.get_or_insert(now);
    }

    /// The gate has kept a translator's game waiting until now.
    pub fn answered(&mut self, now: Instant) {
        (self.window.answered, self.pause) = (true, (Span::ZERO, Some(now)));
    }

    /// Takes a present, and gives whether it comes before the last of its group. Pauses count only
    /// where the player has given a `multiplier`.
    pub fn is_extra(&mut self, now: Instant, multiplier: Option<u32>) -> bool {
        self.marked.1 = self.marked.1.saturating_add(1);
        if multiplier != self.window.multiplier {
            (self.window, self.is_on_trial, self.was_tried) = Default::default();
            self.window.multiplier = multiplier;
        }
        let is_extra = self.left > 0;
        self.left = self.left.checked_sub(1).unwrap_or(self.extra);
        self.end_pause(now);
        let (window, pause) = (&mut self.window, core::mem::take(&mut self.pause.0));
        let place = window.presents % multiplier.unwrap_or(1);
        if let Some(place) = window.places.get_mut(place as usize) {
            *place = (place.0 + u32::from(pause < BACK_TO_BACK), place.1 + pause);
        }
        window.presents += 1;
        if window.presents == WINDOW {
            let window = core::mem::take(window);
            self.window.multiplier = multiplier;
            self.judge(&window);
        }
        is_extra
    }

    fn judge(&mut self, window: &Window) {
        let was_on_trial = core::mem::take(&mut self.is_on_trial);
        if self.marked.0 != 0 && self.marked.1 <= LARGEST {
            return;
        }
        // A game's thread runs ahead of its presents, so only the number of its sleeps tells.
        let Some(size) = (window.multiplier).filter(|_| window.sleeps * LARGEST < WINDOW) else {
            return self.take_sign((WINDOW + window.sleeps / 2) / window.sleeps.max(1));
        };
        let back_to_back: u32 = window.places.iter().map(|place| place.0).sum();
        match window.first_of_group(size) {
            // A translator's game pauses wherever the gate has let it go.
            Some(_) if window.answered && self.extra > 0 => {}
            // The next present has place 0.
            Some(first) => (self.extra, self.left) = (size - 1, (first + size - 1) % size),
            None if back_to_back * 8 <= WINDOW => {
                self.take_sign(1);
                self.was_tried &= was_on_trial || back_to_back > 0;
            }
            None if self.was_tried || self.extra > 0 => {}
            None => (self.is_on_trial, self.was_tried) = (true, true),
        }
    }
}

impl Window {
    /// The place before which the game draws, if at another the presents come back to back.
    fn first_of_group(&self, size: u32) -> Option<u32> {
        let (groups, places) = (WINDOW / size, (0..size).zip(self.places));
        let (first, (back_to_back, _)) = places.clone().max_by_key(|(_, place)| place.1)?;
        let most = places.map(|(_, place)| place.0).max()?;
        (back_to_back * 3 <= groups && most * 4 >= groups * 3).then_some(first)
    }
}
