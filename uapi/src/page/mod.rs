//! The shared page: one writer in the daemon, any number of readers in games.
//!
//! A read is wait-free: at most two passes over one slot, with no syscall and no allocation. It
//! is never torn, even if the writer is stopped or killed in mid-write. A reader that the writer
//! laps twice keeps its last good record.

#[cfg(all(test, loom))]
mod model;
mod slots;
mod sync;

use crate::Record;
use slots::Slots;
use sync::{AtomicU32, Ordering::Relaxed};

/// The same 640 bytes in 32- and 64-bit processes.
#[repr(C)]
pub struct Page {
    magic: AtomicU32,
    version: AtomicU32,
    reserved: [AtomicU32; 14],
    slots: Slots<8, { Record::WORDS }>,
}

#[cfg(not(loom))]
const _: () = assert!(size_of::<Page>() == 640 && core::mem::offset_of!(Page, slots) == 64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PageError {
    #[error("the daemon sent something that is not a vpace page")]
    Magic,
    #[error("the daemon's page has version {0}, and this layer reads version {v}", v = Page::VERSION)]
    Version(u32),
}

impl Page {
    pub const MAGIC: u32 = u32::from_le_bytes(*b"VPAC");
    pub const VERSION: u32 = 1;

    /// Whether this is a page that [`Self::read`] understands.
    pub fn check(&self) -> Result<(), PageError> {
        match (self.magic.load(Relaxed), self.version.load(Relaxed)) {
            (Self::MAGIC, Self::VERSION) => Ok(()),
            (Self::MAGIC, version) => Err(PageError::Version(version)),
            _ => Err(PageError::Magic),
        }
    }

    /// Changes with every record, so that a reader need not decode one twice.
    #[inline]
    pub fn edition(&self) -> u32 {
        self.slots.count()
    }

    /// The newest record; `None` if the writer lapped both tries, when the last good one stands.
    #[inline]
    pub fn read(&self) -> Option<Record> {
        self.slots.read().map(Record::from_words)
    }
}

/// A blank page in this process's own memory.
impl Default for Page {
    fn default() -> Self {
        Self {
            magic: AtomicU32::new(0),
            version: AtomicU32::new(0),
            reserved: core::array::from_fn(|_| AtomicU32::new(0)),
            slots: Slots::new(),
        }
    }
}

/// The page's only writer. `P` is whatever keeps the page alive.
pub struct Writer<P> {
    page: P,
    /// Private, so that nothing in shared memory can steer a write.
    count: u32,
}

impl<P: core::ops::Deref<Target = Page>> Writer<P> {
    /// Takes a blank page, which from here on reads as the default record.
    pub fn new(page: P) -> Self {
        // Relaxed: handing the page to a reader orders these before its `check`.
        page.magic.store(Page::MAGIC, Relaxed);
        page.version.store(Page::VERSION, Relaxed);
        Self { page, count: 0 }
    }

    pub fn publish(&mut self, record: &Record) {
        self.count = self.count.wrapping_add(1);
        self.page.slots.write(self.count, record.to_words());
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;
    use crate::Instant;

    #[test]
    fn reads_the_newest_record_across_the_counts_wrap() {
        let page = Page::default();
        let mut writer = Writer::new(&page);
        assert_eq!(page.read(), Some(Record::default()));
        writer.count = u32::MAX - 10;
        for ns in 0..20 {
            let record = Record {
                expires: Instant::from_ns(ns),
                ..Record::default()
            };
            writer.publish(&record);
            assert_eq!(page.read(), Some(record));
        }
    }

    #[test]
    fn tells_a_foreign_page_from_another_version() {
        let page = Page::default();
        assert_eq!(page.check(), Err(PageError::Magic));
        Writer::new(&page);
        assert_eq!(page.check(), Ok(()));
        page.version.store(2, Relaxed);
        assert_eq!(page.check(), Err(PageError::Version(2)));
    }
}
