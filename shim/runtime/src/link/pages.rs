//! The pages of the daemons that this process has been attached to, newest last.
//!
//! A page is never unmapped, since a game's thread may be reading it and must not be made to
//! lock. That costs one page of memory for each restart of the daemon.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use vpace_uapi::client::Display;
use vpace_uapi::controls::Ceilings;
use vpace_uapi::os::Mapping;
use vpace_uapi::{Cap, Limiter, Record};

/// What a daemon has told this game alone, in one word, so that a frame tells a change at a glance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Orders(u64);

impl Orders {
    const LOGGED: u64 = 1 << 63;

    pub(super) fn new(ceilings: Ceilings, logged: bool) -> Self {
        // No cap's value needs more than 20 bits.
        let half = |cap: Option<Cap>| {
            (cap.map(Cap::to_words)).map_or(0, |[kind, value]| u64::from(kind << 24 | value))
        };
        let logged = if logged { Self::LOGGED } else { 0 };
        Self(logged | half(ceilings.background) << 32 | half(ceilings.battery))
    }

    pub fn ceilings(self) -> Ceilings {
        let cap = |half: u32| Cap::from_words([half >> 24 & 0x7f, half & 0xff_ffff]);
        Ceilings {
            background: cap((self.0 >> 32) as u32),
            battery: cap(self.0 as u32),
        }
    }

    pub fn logged(self) -> bool {
        self.0 & Self::LOGGED != 0
    }
}

/// The default is the list's head, which has no page.
#[derive(Default)]
pub struct Attachment {
    page: Option<Mapping>,
    lost: AtomicBool,
    orders: AtomicU64,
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

    pub fn order(&self, orders: Orders) {
        self.newest().orders.store(orders.0, Relaxed);
    }

    pub fn lose(&self) {
        self.newest().lost.store(true, Relaxed);
    }
}

/// Reads the newest page: wait-free, with no syscall.
pub struct PageReader {
    attachment: &'static Attachment,
    last_good: Record,
}

impl PageReader {
    pub(super) fn new(attachment: &'static Attachment) -> Self {
        Self {
            attachment,
            last_good: Record::default(),
        }
    }

    #[inline(always)]
    pub fn read(&mut self) -> &Record {
        self.attachment = self.attachment.newest();
        if let Some(record) = (self.attachment.page.as_ref()).and_then(|page| page.read()) {
            self.last_good = record;
        }
        if self.attachment.lost.load(Relaxed) {
            // The settings stand, but nobody vouches for the display or the compositor any more.
            self.last_good = Record {
                display: Display::Unknown,
                note: None,
                grid_expected: false,
                limiter: Limiter::Absent,
                hold: false,
                ..self.last_good
            };
        }
        &self.last_good
    }

    /// Of the daemon whose page was last read.
    #[inline]
    pub fn orders(&self) -> Orders {
        Orders(self.attachment.orders.load(Relaxed))
    }

    /// What the last read gave.
    #[inline]
    pub fn last(&self) -> &Record {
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
    fn orders_fit_their_word() {
        for (background, battery, logged) in [("refresh-1000", "", true), ("", "1000", false)] {
            let (background, battery) = (background.parse().ok(), battery.parse().ok());
            let ceilings = Ceilings {
                background,
                battery,
            };
            let orders = Orders::new(ceilings, logged);
            assert_eq!((orders.ceilings(), orders.logged()), (ceilings, logged));
        }
    }

    #[test]
    fn a_lost_daemon_leaves_its_cap_until_the_next_one_comes() {
        let pages: &Attachment = Box::leak(Box::default());
        let mut reader = PageReader::new(pages);
        let mut seen = || {
            let record = reader.read();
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
