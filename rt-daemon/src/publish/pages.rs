//! The page, and its twin for games whose clock is not the daemon's.

use crate::rt::Locks;
use std::io;
use std::os::fd::OwnedFd;
use vpace_uapi::Record;
use vpace_uapi::os::Mapping;
use vpace_uapi::page::Writer;

pub struct Pages([Writer<Mapping>; 2]);

/// What clients are handed.
pub struct PageFiles {
    pub full: OwnedFd,
    /// For a game in another time namespace, which would read a false grid from the note.
    pub gridless: OwnedFd,
}

impl Pages {
    pub fn create(locks: &mut Locks) -> io::Result<(Self, PageFiles)> {
        let ((own, full), (twin, gridless)) = (Mapping::create()?, Mapping::create()?);
        locks.lock(&*own);
        locks.lock(&*twin);
        let pages = Self([own, twin].map(Writer::new));
        Ok((pages, PageFiles { full, gridless }))
    }

    pub fn write(&mut self, record: &Record) {
        self.0[0].publish(record);
        let mut gridless = *record;
        (gridless.note, gridless.grid_expected) = (None, false);
        self.0[1].publish(&gridless);
    }
}

/// A read fails only if the writer laps it twice, which the next one is all but sure to escape.
pub fn read_page(page: &Mapping) -> Record {
    (0..8).find_map(|_| page.read()).unwrap_or_default()
}
