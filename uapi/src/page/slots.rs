//! A ring of slots with one head: the writer fills the next slot while readers copy the last.
//!
//! Readers use only relaxed 32-bit loads, the one atomic operation that is sound on a read-only
//! mapping in a 32-bit process; fences do the ordering.

use super::sync::Ordering::{Acquire, Relaxed, Release};
use super::sync::{AtomicU32, fence};

#[repr(C)]
pub struct Slots<const SLOTS: usize, const WORDS: usize> {
    head: AtomicU32,
    /// Starts the slots on a cache line of their own.
    padding: [u32; 15],
    slots: [[AtomicU32; WORDS]; SLOTS],
}

impl<const SLOTS: usize, const WORDS: usize> Slots<SLOTS, WORDS> {
    /// With the head this far on, the write in progress is still one short of the slot being read.
    const SAFE_ADVANCE: u32 = {
        assert!(SLOTS >= 2 && SLOTS.is_power_of_two(), "the head wraps");
        SLOTS as u32 - 2
    };

    pub fn new() -> Self {
        Self {
            head: AtomicU32::new(0),
            padding: [0; 15],
            slots: core::array::from_fn(|_| core::array::from_fn(|_| AtomicU32::new(0))),
        }
    }

    /// `count` goes up by one with each write.
    pub fn write(&self, count: u32, words: [u32; WORDS]) {
        // Pairs with the reader's second fence: who sees one of these words sees the last head.
        fence(Release);
        for (cell, word) in self.slots[count as usize % SLOTS].iter().zip(words) {
            cell.store(word, Relaxed);
        }
        // Pairs with the reader's first fence: who sees this head sees all of these words.
        self.head.store(count, Release);
    }

    /// Of the newest write, which a read that follows gets, or a later one.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.head.load(Relaxed)
    }

    #[inline(always)]
    pub fn read(&self) -> Option<[u32; WORDS]> {
        (0..2).find_map(|_| self.try_read())
    }

    // Out of line, the words go through the stack, and reading them back in pairs stalls.
    #[inline(always)]
    fn try_read(&self) -> Option<[u32; WORDS]> {
        let head = self.head.load(Relaxed);
        fence(Acquire); // Pairs with the writer's store of the head.
        let slot = &self.slots[head as usize % SLOTS];
        let words = core::array::from_fn(|at| slot[at].load(Relaxed));
        fence(Acquire); // Pairs with the writer's fence.
        let advance = self.head.load(Relaxed).wrapping_sub(head);
        (advance <= Self::SAFE_ADVANCE).then_some(words)
    }
}
