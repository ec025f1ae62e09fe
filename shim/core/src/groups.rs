//! Finds a frame generator above the shim, which presents a *group* of images for each frame that the
//! game draws. The last of a group stands for the frame, and the others pass untouched.
//!
//! The best sign that the game gives tells the size of a group: the ids in its present markers, else
//! how often it sleeps before input, else presents that come back to back.

use vpace_uapi::{Instant, Span};

/// No generator makes larger groups, and a call that so many presents have gone without has lapsed.
const LARGEST: u32 = 8;
/// Sleeps and pauses are judged over this many presents. Each multiplier divides it.
const WINDOW: u32 = 24;
/// No game that needs a generator draws a frame in this time.
const BACK_TO_BACK: Span = Span::from_us(1_500);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Groups {
    /// Presents in a group besides the last, and how many of this group's are still to come.
    extra: u32,
    left: u32,
    /// The id in the last marker, the presents since it first came, and how many the one before had.
    marked: Option<(u64, u32, u32)>,
    /// Presents since the last sleep, if it has not lapsed.
    since_sleep: Option<u32>,
    /// The time that the game has spent outside the shim's calls since its last present, and from
    /// when more counts.
    pause: (Span, Option<Instant>),
    window: Window,
    trial: Trial,
}

#[derive(Clone, Copy, Debug, Default)]
struct Window {
    multiplier: Option<u32>,
    presents: u32,
    sleeps: u32,
    answered: bool,
    /// For each place in a group: how many presents came back to back, and all their pauses.
    places: [(u32, Span); 4],
}

/// A generator that runs ahead always has its next images ready while the gate holds it back. So it
/// shows its rhythm only if the gate is open for one window.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Trial {
    #[default]
    Allowed,
    Running,
    Spent,
}

impl Groups {
    pub fn are_found(&self) -> bool {
        self.extra > 0
    }

    pub fn is_on_trial(&self) -> bool {
        self.trial == Trial::Running
    }

    /// The next present shows the game's frame with this id, or an image made from it.
    pub fn marked(&mut self, id: u64) {
        let (last, run, before) = self.marked.unwrap_or((id, 0, 0));
        self.marked = Some(if id == last {
            (id, run, before)
        } else {
            (id, 0, run)
        });
        if id != last {
            // One long run is a marker that was left out.
            self.extra = run.min(before).saturating_sub(1);
            self.left = self.extra;
        }
    }

    pub fn slept(&mut self) {
        self.since_sleep = Some(0);
        self.window.sleeps = self.window.sleeps.saturating_add(1);
    }

    /// A wait for an image is the gate's or the display's doing, unless neither holds the game.
    pub fn asks_for_image(&mut self, now: Instant) {
        if !self.is_on_trial() {
            self.end_pause(now);
        }
    }

    fn end_pause(&mut self, now: Instant) {
        let (so_far, since) = self.pause;
        self.pause = (since.map_or(so_far, |since| so_far + (now - since)), None);
    }

    pub fn got_image(&mut self, now: Instant) {
        self.pause.1.get_or_insert(now);
    }

    pub fn present_returns(&mut self, now: Instant) {
        self.pause.1 = Some(now);
    }

    /// The gate has kept a translator's game waiting until now.
    pub fn answered(&mut self, now: Instant) {
        self.window.answered = true;
        self.pause = (Span::ZERO, Some(now));
    }

    /// Takes a present, and gives whether it comes before the last of its group. Pauses count only
    /// where the player has given a `multiplier`.
    pub fn is_extra(&mut self, now: Instant, multiplier: Option<u32>) -> bool {
        let had_sign = self.has_sign();
        let counted = |presents: u32| (presents < LARGEST).then_some(presents + 1);
        self.marked = (self.marked).and_then(|(id, run, before)| Some((id, counted(run)?, before)));
        self.since_sleep = self.since_sleep.and_then(counted);
        if multiplier != self.window.multiplier || had_sign != self.has_sign() {
            self.window = Window::new(multiplier);
            self.trial = Trial::Allowed;
            if !self.has_sign() {
                (self.extra, self.left) = (0, 0);
            }
        }
        let is_extra = self.left > 0;
        self.left = self.left.checked_sub(1).unwrap_or(self.extra);
        self.end_pause(now);
        self.window.add(core::mem::take(&mut self.pause.0));
        if self.window.presents == WINDOW {
            let window = core::mem::replace(&mut self.window, Window::new(multiplier));
            self.judge(&window);
        }
        is_extra
    }

    fn has_sign(&self) -> bool {
        self.marked.is_some() || self.since_sleep.is_some()
    }

    fn judge(&mut self, window: &Window) {
        let was_on_trial = self.is_on_trial();
        if was_on_trial {
            self.trial = Trial::Spent;
        }
        match window.multiplier {
            _ if self.marked.is_some() => {}
            // A game's thread runs ahead of its presents, so only the number of its sleeps tells.
            _ if self.since_sleep.is_some() && window.sleeps * LARGEST >= WINDOW => {
                self.extra = ((WINDOW + window.sleeps / 2) / window.sleeps).saturating_sub(1);
                self.left = self.left.min(self.extra);
            }
            Some(size) => match window.first_of_group(size) {
                // A translator's game pauses wherever the gate has let it go.
                Some(_) if window.answered && self.are_found() => {}
                // The next present has place 0.
                Some(first) => (self.extra, self.left) = (size - 1, (first + size - 1) % size),
                None if window.back_to_back() * 8 <= WINDOW => {
                    (self.extra, self.left) = (0, 0);
                    if !was_on_trial && window.back_to_back() == 0 {
                        self.trial = Trial::Allowed;
                    }
                }
                None if self.trial == Trial::Allowed && !self.are_found() => {
                    self.trial = Trial::Running
                }
                None => {}
            },
            None => {}
        }
    }
}

impl Window {
    fn new(multiplier: Option<u32>) -> Self {
        Self {
            multiplier,
            ..Self::default()
        }
    }

    fn add(&mut self, pause: Span) {
        let place = self.presents % self.multiplier.unwrap_or(1);
        if let Some((back_to_back, pauses)) = self.places.get_mut(place as usize) {
            *back_to_back += u32::from(pause < BACK_TO_BACK);
            *pauses += pause;
        }
        self.presents += 1;
    }

    fn back_to_back(&self) -> u32 {
        self.places.iter().map(|place| place.0).sum()
    }

    /// The place before which the game draws, if at another the presents come back to back.
    fn first_of_group(&self, size: u32) -> Option<u32> {
        let (groups, places) = (WINDOW / size, (0..size).zip(self.places));
        let (first, (back_to_back, _)) = places.clone().max_by_key(|(_, place)| place.1)?;
        let most = places.map(|(_, place)| place.0).max()?;
        (back_to_back * 3 <= groups && most * 4 >= groups * 3).then_some(first)
    }
}
