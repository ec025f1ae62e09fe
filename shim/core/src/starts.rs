//! The frames that have passed the gate and are not yet presented. Only here is a start tied to its
//! present: by its image, else by the id in its input marker, else by order.

use crate::frame::Frame;
use heapless::Vec;
use vpace_uapi::{Instant, client::GatePoint::Marker};

/// An engine's game thread runs at most this many frames ahead of its presents.
const MOST_SLEEPS_AHEAD: usize = 3;
/// This many starts in a row that waited with an earlier one unpresented show that one has no frame.
const SURPLUS_AFTER: u32 = 6;

#[derive(Clone, Debug, Default)]
pub(crate) struct Starts {
    /// Oldest first, and more than any swapchain has images or any translator lets a game run ahead.
    pub list: Vec<Frame, 16>,
    /// The game sends input markers, and their ids are those of its presents, as vkd3d-proton's are not.
    marks_input: bool,
    ids_match: bool,
    overlaps: u32,
}

impl Starts {
    /// By order alone, one start too many would for ever add an interval to every cost.
    pub fn push(&mut self, start: Frame) {
        let is_loose = |it: &Frame| it.image.is_none() && !(self.ids_match && it.input.is_some());
        let overlaps = start.gated && self.list.first().is_some_and(is_loose);
        self.overlaps = if overlaps { self.overlaps + 1 } else { 0 };
        if self.overlaps >= SURPLUS_AFTER || self.list.is_full() {
            self.overlaps = 0;
            self.list.remove(0);
        }
        self.list.extend([start]);
    }

    /// Whether the game's sleep before input is for a frame that has had one.
    pub fn repeats_sleep(&mut self) -> bool {
        let unmarked =
            |it: &Frame| self.marks_input && it.point == Some(Marker) && it.input.is_none();
        let repeats =
            self.list.len() >= MOST_SLEEPS_AHEAD || self.list.last().is_some_and(unmarked);
        if repeats {
            // A start that was dropped as surplus would be booked again, at the cost of a slot.
            self.overlaps = 0;
        }
        repeats
    }

    /// Keeps the first marker of the newest frame.
    pub fn mark_input(&mut self, at: Instant, present_id: u64) {
        self.marks_input = true;
        if let Some(start) = self.list.last_mut() {
            start.input.get_or_insert((at, present_id));
        }
    }

    /// The frame that is being presented.
    pub fn take(&mut self, image: u32, present_id: Option<u64>) -> Option<Frame> {
        if let Some(at) = self.list.iter().position(|it| it.image == Some(image)) {
            return Some(self.list.remove(at));
        }
        let marked = |it: &Frame| it.input.is_some_and(|(_, id)| Some(id) == present_id);
        let own = self.list.iter().position(marked);
        self.ids_match |= own.is_some();
        // Those before it were never presented.
        self.list.drain(..own.unwrap_or(0));
        let at = self.list.iter().position(|it| it.image.is_none())?;
        Some(self.list.remove(at))
    }
}
