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
use crate::client::{Display, Prefer, Published};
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

    /// The newest record; `None` if the writer lapped both tries, when the last good one stands.
    pub fn read(&self) -> Option<Record> {
        self.slots.read().map(Record::from_words)
    }

    /// Like [`Self::read`], with all else that the daemon says.
    #[inline]
    pub fn published(&self) -> Option<Published> {
        self.slots.read().map(published_from)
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
        self.write(&(*record).into());
    }

    pub fn write(&mut self, published: &Published) {
        self.count = self.count.wrapping_add(1);
        self.page.slots.write(self.count, words_of(published));
    }
}

/// The record leaves this word free. Its bytes are the preference, the display and flags.
const SPARE_WORD: usize = 15;
const AUTO_CAP: u8 = 1;

fn words_of(published: &Published) -> [u32; Record::WORDS] {
    let mut words = published.record.to_words();
    let prefer = published.prefer.map_or(0, Prefer::code);
    let flags = if published.auto_cap { AUTO_CAP } else { 0 };
    words[SPARE_WORD] = u32::from_le_bytes([prefer, published.display.code(), flags, 0]);
    words
}

#[inline]
fn published_from(words: [u32; Record::WORDS]) -> Published {
    let [prefer, display, flags, _] = words[SPARE_WORD].to_le_bytes();
    Published {
        record: Record::from_words(words),
        prefer: Prefer::from_code(prefer),
        display: Display::from_code(display).unwrap_or_default(),
        auto_cap: flags & AUTO_CAP != 0,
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
    fn the_spare_word_is_all_that_sets_a_new_page_apart_and_may_hold_more() {
        let mut published = Published::default();
        assert_eq!(words_of(&published), Record::default().to_words());
        (published.prefer, published.display) = (Some(Prefer::Smooth), Display::Variable);
        published.auto_cap = true;
        let mut words = [0; Record::WORDS];
        words[15] = 0x01_0203;
        assert_eq!(words_of(&published), words);
        assert_eq!(published_from(words), published);
        words[15] = 0xfffe_ffff;
        assert_eq!(published_from(words), Published::default());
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
