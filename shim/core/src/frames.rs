//! The frames between their present and the last report on them.

use crate::frame::{Finished, Frame, FrameId};
use heapless::Deque;
use vpace_uapi::{Instant, Span};

const CAPACITY: usize = 64;
/// Feedback is read on the game's thread, so it can take a few frames, however slow they are.
const PATIENCE: Span = Span::from_ms(500);
const PATIENCE_FRAMES: usize = 6;

#[derive(Clone, Debug, Default)]
pub(crate) struct Frames {
    waiting: Deque<Frame, CAPACITY>,
    last_taken: Option<Frame>,
}

impl Frames {
    /// Forgets the oldest frame if nobody has taken it in time.
    pub fn push(&mut self, frame: Frame) {
        self.drop_presenting();
        if let Err(frame) = self.waiting.push_back(frame) {
            self.waiting.pop_front();
            self.push(frame);
        }
    }

    pub fn get(&mut self, id: FrameId) -> Option<&mut Frame> {
        self.waiting.iter_mut().rev().find(|frame| frame.id == id)
    }

    pub fn newest_first(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        self.waiting.iter().rev().chain(&self.last_taken)
    }

    /// A frame, and the one presented before it.
    pub fn with_previous(&self, id: FrameId) -> Option<(&Frame, Option<&Frame>)> {
        let mut frames = self.newest_first().skip_while(|frame| frame.id != id);
        Some((frames.next()?, frames.next()))
    }

    /// Whether more frames await their fences than any GPU is ever behind by.
    pub fn are_unfenced(&self) -> bool {
        self.waiting.len() > PATIENCE_FRAMES && self.waiting.iter().all(|it| it.awaits_ready)
    }

    /// The frame whose present has begun and not returned.
    pub fn presenting(&mut self) -> Option<&mut Frame> {
        (self.waiting.back_mut()).filter(|frame| frame.presented.is_none())
    }

    pub fn drop_presenting(&mut self) {
        if self.presenting().is_some() {
            self.waiting.pop_back();
        }
    }

    pub fn take_finished(&mut self, now: Instant) -> Option<Finished> {
        let frame = self.waiting.front()?;
        let finished = frame.finished()?;
        let given_up = now == Instant::NEVER
            || self.waiting.is_full()
            || (now - finished.times.presented > PATIENCE && self.waiting.len() > PATIENCE_FRAMES);
        if (frame.awaits_ready || frame.awaits_fate) && !given_up {
            return None;
        }
        self.last_taken = self.waiting.pop_front();
        Some(finished)
    }
}
