//! Where a game can be made to wait before it reads input, judged by which threads call what.

use crate::plan::Abilities;
use vpace_uapi::client::{Api, Engine, GatePoint};

/// A call stays a habit for this many presents.
pub(crate) const LAPSE: u8 = 4;
/// This many frames in a row make one.
const STREAK: u8 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Habits {
    /// Presents until each call lapses.
    pub sleeps: u8,
    pub waits_for_presents: u8,
    /// How many images the game holds, and the thread that got the only one.
    pub held: (u32, Option<usize>),
    /// Frames in a row that one thread took from acquire to present, one at a time.
    serial: u8,
}

impl Habits {
    /// The earliest place that the game offers.
    pub fn gate_point(&self, of: &Abilities, limits_itself: bool) -> GatePoint {
        match of.engine {
            _ if self.sleeps > 0 => GatePoint::Marker,
            _ if of.api == Api::OpenGl => GatePoint::Swap,
            // A wait ahead of a game's own limiter would count that limiter's sleep as work.
            Engine::Native if self.serial >= STREAK && !limits_itself => GatePoint::Present,
            Engine::Native => GatePoint::Acquire,
            // A translator presents on a thread of its own, long after the game read input.
            _ if self.waits_for_presents > 0 => GatePoint::PresentWait,
            _ => GatePoint::Acquire,
        }
    }

    pub fn acquired(&mut self, thread: usize) {
        let images = self.held.0;
        self.held = (images.saturating_add(1), (images == 0).then_some(thread));
    }

    pub fn gave_up_image(&mut self) {
        self.held.0 = self.held.0.saturating_sub(1);
    }

    pub fn presenting(&mut self, thread: usize) {
        let is_serial = self.held.1.take() == Some(thread);
        self.serial = self.serial.saturating_add(1) * u8::from(is_serial);
        self.gave_up_image();
        self.sleeps = self.sleeps.saturating_sub(1);
        self.waits_for_presents = self.waits_for_presents.saturating_sub(1);
    }
}
