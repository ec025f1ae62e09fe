//! The frames that have passed the gate and are not yet presented, oldest first.

use crate::frame::Start;
use heapless::Vec;
use vpace_uapi::Instant;

/// More than any swapchain has images, or any translator lets a game run ahead.
const CAPACITY: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Starts {
    list: Vec<Start, CAPACITY>,
    /// The ids in the game's markers are those of its presents, as vkd3d-proton's are not.
    ids_match: bool,
}

impl Starts {
    pub fn push(&mut self, start: Start) {
        if let Err(start) = self.list.push(start) {
            self.list.remove(0);
            self.push(start);
        }
    }

    pub fn all(&self) -> &[Start] {
        &self.list
    }

    /// The oldest frame that has yet to get its image.
    pub fn without_image(&mut self) -> Option<&mut Start> {
        self.list.iter_mut().find(|start| start.image.is_none())
    }

    /// The frame that got this image has spent it on a generated one.
    pub fn await_another_image(&mut self, spent: u32) {
        for start in &mut self.list {
            start.image.take_if(|image| *image == spent);
        }
    }

    /// A game can give an image back unpresented.
    pub fn forget_image(&mut self, image: u32) {
        self.list.retain(|start| start.image != Some(image));
    }

    /// Images go with their swapchain, and a frame that makes a new one says nothing of the next's cost.
    pub fn leave_swapchain(&mut self) {
        self.list.retain(|start| start.image.is_none());
        (self.list.iter_mut()).for_each(|start| start.correction = None);
    }

    /// Keeps the first marker of the newest frame.
    pub fn mark_input(&mut self, at: Instant, present_id: u64) {
        if let Some(start) = self.list.last_mut() {
            start.input.get_or_insert((at, present_id));
        }
    }

    /// Whether more than its place in the order will tie this start to its present.
    pub fn is_tied(&self, start: &Start) -> bool {
        self.ids_match && start.input.is_some()
    }

    pub fn take_oldest(&mut self) -> Option<Start> {
        (!self.list.is_empty()).then(|| self.list.remove(0))
    }

    /// The frame that is being presented: by its image, else by the id in its input marker, else
    /// the oldest.
    pub fn take(&mut self, image: u32, present_id: Option<u64>) -> Option<Start> {
        if let Some(at) = self
            .list
            .iter()
            .position(|start| start.image == Some(image))
        {
            return Some(self.list.remove(at));
        }
        let marked = |start: &Start| start.input.is_some_and(|(_, id)| Some(id) == present_id);
        // Those before it were never presented.
        let own = self.list.iter().position(marked);
        self.ids_match |= own.is_some();
        self.list.drain(..own.unwrap_or(0));
        let at = self.list.iter().position(|start| start.image.is_none())?;
        Some(self.list.remove(at))
    }
}
