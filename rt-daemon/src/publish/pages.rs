//! The page, and its twin for games whose clock is not the daemon's.

use crate::rt::Locks;
use std::io;
use std::os::fd::OwnedFd;
use vpace_uapi::Record;
use vpace_uapi::os::Mapping;
use vpace_uapi::page::Writer;

pub struct Pages {
    full: Writer<Mapping>,
    gridless: Writer<Mapping>,
}

/// What clients are handed.
pub struct PageFiles {
    pub full: OwnedFd,
    /// For a game in another time namespace, which would read a false grid from the note.
    pub gridless: OwnedFd,
}

impl Pages {
    pub fn create(locks: &mut Locks) -> io::Result<(Self, PageFiles)> {
        let mut create = || {
            let (mapping, file) = Mapping::create()?;
            locks.lock(&*mapping);
            io::Result::Ok((Writer::new(mapping), file))
        };
        let (full, gridless) = (create()?, create()?);
        let files = PageFiles {
            full: full.1,
            gridless: gridless.1,
        };
        Ok((
            Self {
                full: full.0,
                gridless: gridless.0,
            },
            files,
        ))
    }

    pub fn write(&mut self, record: &Record) {
        self.full.publish(record);
        let mut gridless = *record;
        (gridless.note, gridless.grid_expected) = (None, false);
        self.gridless.publish(&gridless);
    }
}

/// A read fails only if the writer laps it twice, which the next one is all but sure to escape.
pub fn read_page(page: &Mapping) -> Record {
    (0..8).find_map(|_| page.read()).unwrap_or_default()
}
