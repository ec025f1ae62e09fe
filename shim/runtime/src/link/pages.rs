//! The pages of the daemons that this process has been attached to, newest last.
//!
//! A page is never unmapped, since a game's thread may be reading it and must not be made to
//! lock. That costs one page of memory for each restart of the daemon.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use vpace_uapi::client::{Display, Published};
use vpace_uapi::os::Mapping;
use vpace_uapi::{Limiter, Record};

/// The default is the list's head, which has no page.
#[derive(Default)]
pub struct Attachment {
    page: Option<Mapping>,
    lost: AtomicBool,
    next: OnceLock<Box<Attachment>>,
}

impl Attachment {
    #[inline]
    fn newest(&self) -> &Self {
        let mut newest = self;
        while let Some(next) = newest.next.get() {
            newest = next;
        }
        newest
    }

    pub fn attach(&self, page: Mapping) {
        let attachment = Self {
            page: Some(page),
            ..Self::default()
        };
        // Only the helper thread appends, so the place is free.
        let _ = self.newest().next.set(Box::new(attachment));
    }

    pub fn lose(&self) {
        self.newest().lost.store(true, Relaxed);
    }
}

/// Reads the newest page: wait-free, with no syscall.
pub struct PageReader {
    attachment: &'static Attachment,
    last_good: Published,
}

impl PageReader {
    pub(super) fn new(attachment: &'static Attachment) -> Self {
        Self {
            attachment,
            last_good: Published::default(),
        }
    }

    #[inline(always)]
    pub fn read(&mut self) -> &Published {
        self.attachment = self.attachment.newest();
        if let Some(published) = (self.attachment.page.as_ref()).and_then(|page| page.published()) {
            self.last_good = published;
        }
        if self.attachment.lost.load(Relaxed) {
            // The settings stand, but nobody vouches for the display or the compositor any more.
            self.last_good.display = Display::Unknown;
            self.last_good.record = Record {
                note: None,
                grid_expected: false,
                limiter: Limiter::Absent,
                hold: false,
                ..self.last_good.record
            };
        }
        &self.last_good
    }

    /// What the last read gave.
    #[inline]
    pub fn last(&self) -> &Published {
        &self.last_good
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vpace_uapi::page::Writer;

    fn daemon(pages: &Attachment, cap: &str) {
        let (mapping, fd) = Mapping::create().unwrap();
        Writer::new(mapping).publish(&Record {
            cap: cap.parse().ok(),
            limiter: Limiter::Idle,
            ..Record::default()
        });
        pages.attach(Mapping::open(fd).unwrap());
    }

    #[test]
    fn a_lost_daemon_leaves_its_cap_until_the_next_one_comes() {
        let pages: &Attachment = Box::leak(Box::default());
        let mut reader = PageReader::new(pages);
        let mut seen = || {
            let record = reader.read().record;
            (record.cap.map(|cap| cap.to_string()), record.limiter)
        };
        assert_eq!(seen(), (None, Limiter::Absent));
        daemon(pages, "30");
        assert_eq!(seen(), (Some("30".into()), Limiter::Idle));
        pages.lose();
        assert_eq!(seen(), (Some("30".into()), Limiter::Absent));
        daemon(pages, "45");
        assert_eq!(seen(), (Some("45".into()), Limiter::Idle));
    }
}
