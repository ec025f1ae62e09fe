//! The pages of the daemons that this process has been attached to, newest last.
//!
//! A page is never unmapped, since a game's thread may be reading it and must not be made to
//! lock. That costs one page of memory for each restart of the daemon.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use vpace_uapi::client::{Display, Prefer};
use vpace_uapi::controls::{Controls, GameSettings, PLAIN_PHASES};
use vpace_uapi::os::Mapping;
use vpace_uapi::{Cap, CapSetting, Generation, Limiter, PresentMode, Record};

/// What a daemon has told this game alone, in one word, so that a frame tells a change at a glance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Orders(u64);

impl Orders {
    /// Where each value starts. A cap takes 24 bits, a flag 1, a phase 5 and each of the others 3.
    const CAP: u32 = 0;
    const CEILING: u32 = 24;
    const MODE: u32 = 48;
    const PREFER: u32 = 51;
    const GENERATION: u32 = 54;
    const HAS_SETTINGS: u32 = 57;
    const LOGGED: u32 = 58;
    const PLAIN: u32 = 59;

    pub(super) fn new(controls: &Controls, logged: bool) -> Self {
        // No cap's value needs more than 20 bits.
        let packed = |words: Option<[u32; 2]>| words.map_or(0, |[kind, value]| kind << 20 | value);
        let own = controls.settings.unwrap_or_default();
        let values = [
            (Self::CAP, packed(own.cap.map(CapSetting::to_words))),
            (Self::CEILING, packed(controls.ceiling.map(Cap::to_words))),
            (
                Self::MODE,
                own.container_mode.map_or(0, PresentMode::code).into(),
            ),
            (Self::PREFER, own.prefer.map_or(0, Prefer::code).into()),
            (Self::GENERATION, own.generation.unwrap_or_default().code()),
            (Self::HAS_SETTINGS, controls.settings.is_some().into()),
            (Self::LOGGED, logged.into()),
            (
                Self::PLAIN,
                (controls.plain)
                    .map_or(0, |it| it % PLAIN_PHASES + 1)
                    .into(),
            ),
        ];
        Self(values.iter().map(|(at, it)| u64::from(*it) << at).sum())
    }

    fn small(self, at: u32) -> u8 {
        (self.0 >> at) as u8 & 7
    }

    fn words(self, at: u32) -> [u32; 2] {
        let packed = (self.0 >> at) as u32;
        [packed >> 20 & 0xf, packed & 0xf_ffff]
    }

    fn settings(self) -> Option<GameSettings> {
        (self.small(Self::HAS_SETTINGS) & 1 != 0).then(|| GameSettings {
            cap: CapSetting::from_words(self.words(Self::CAP)),
            container_mode: PresentMode::from_code(self.small(Self::MODE)),
            prefer: Prefer::from_code(self.small(Self::PREFER)),
            generation: Generation::from_code(self.small(Self::GENERATION).into()),
            launcher: None,
        })
    }

    pub fn ceiling(self) -> Option<Cap> {
        Cap::from_words(self.words(Self::CEILING))
    }

    pub fn logged(self) -> bool {
        self.small(Self::LOGGED) & 1 != 0
    }

    pub fn plain(self) -> Option<u8> {
        ((self.0 >> Self::PLAIN) as u8).checked_sub(1)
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

/// Reads the newest page, with the game's own settings in it: wait-free, with no syscall.
pub struct PageReader {
    attachment: &'static Attachment,
    last_good: Record,
    orders: Orders,
    /// The page's edition, and whether its daemon was lost, when `last_good` was made.
    seen: Option<(u32, bool)>,
}

impl PageReader {
    pub(super) fn new(attachment: &'static Attachment) -> Self {
        Self {
            attachment,
            last_good: Record::default(),
            orders: Orders::default(),
            seen: None,
        }
    }

    #[inline(always)]
    pub fn read(&mut self) -> &Record {
        let newest = self.attachment.newest();
        let edition = newest.page.as_ref().map_or(0, |page| page.edition());
        let seen = (edition, newest.lost.load(Relaxed));
        let orders = Orders(newest.orders.load(Relaxed));
        if !std::ptr::eq(newest, self.attachment)
            || (Some(seen), orders) != (self.seen, self.orders)
        {
            (self.attachment, self.orders) = (newest, orders);
            self.decode(seen);
        }
        &self.last_good
    }

    #[cold]
    fn decode(&mut self, (edition, is_lost): (u32, bool)) {
        let record = (self.attachment.page.as_ref()).map(|page| page.read());
        // A reader that was lapped tries again next time.
        self.seen = (record != Some(None)).then_some((edition, is_lost));
        self.last_good = record.flatten().unwrap_or(self.last_good);
        if let Some(own) = self.orders.settings() {
            let record = &mut self.last_good;
            record.cap = own.cap.map(CapSetting::ceiling);
            record.auto_cap = own.cap == Some(CapSetting::Auto);
            (record.container_mode, record.prefer) = (own.container_mode, own.prefer);
            record.generation = own.generation.unwrap_or_default();
        }
        if is_lost {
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
    }

    /// As of the last read.
    #[inline]
    pub fn orders(&self) -> Orders {
        self.orders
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
        for (cap, ceiling, logged) in [("refresh-1000", "", true), ("auto", "1000", false)] {
            let controls = Controls {
                ceiling: ceiling.parse().ok(),
                settings: Some(GameSettings {
                    cap: cap.parse().ok(),
                    container_mode: Some(PresentMode::Immediate),
                    prefer: Some(Prefer::Smooth),
                    generation: Generation::from_code(4),
                    launcher: None,
                }),
                plain: logged.then_some(PLAIN_PHASES - 1),
                ..Controls::default()
            };
            let orders = Orders::new(&controls, logged);
            assert_eq!(orders.plain(), controls.plain);
            assert_eq!(orders.settings(), controls.settings);
            assert_eq!(
                (orders.ceiling(), orders.logged()),
                (controls.ceiling, logged)
            );
        }
    }

    #[test]
    fn a_games_own_settings_take_the_place_of_the_default() {
        let pages: &Attachment = Box::leak(Box::default());
        let mut reader = PageReader::new(pages);
        daemon(pages, "30");
        for cap in ["auto".parse().ok(), None] {
            let mut controls = Controls::default();
            controls.settings.insert(GameSettings::default()).cap = cap;
            pages.order(Orders::new(&controls, false));
            assert_eq!(reader.read().cap_setting(), cap);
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
