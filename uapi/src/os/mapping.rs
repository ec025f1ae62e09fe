//! The page as a sealed memfd, so that nobody can crash a game through it.

#![allow(unsafe_code)]

use crate::page::Page;
use nix::fcntl::{FcntlArg, SealFlag, fcntl};
use nix::libc;
use nix::sys::mman::{MapFlags, ProtFlags, mmap, munmap};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{FromRawFd, OwnedFd};
use std::{num::NonZeroUsize, ops::Deref, ptr::NonNull};

const LENGTH: NonZeroUsize = NonZeroUsize::new(size_of::<Page>()).unwrap();

/// A mapped [`Page`] whose file cannot shrink, so that touching it never faults.
#[derive(Debug)]
pub struct Mapping(NonNull<Page>);

// SAFETY: the mapping belongs to no thread.
unsafe impl Send for Mapping {}
// SAFETY: all that is written in a `Page` is atomic.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// A blank page with the only writable mapping it will ever have, and the file for readers.
    pub fn create() -> io::Result<(Self, OwnedFd)> {
        let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
        // SAFETY: the name is a C string. It is a raw call because Android's libc has the
        // function only from API 30.
        let fd = unsafe { libc::syscall(libc::SYS_memfd_create, c"vpace-page".as_ptr(), flags) };
        let fd = nix::Error::result(fd)? as i32;
        // SAFETY: the descriptor is new, and nothing else owns it.
        let file = unsafe { File::from_raw_fd(fd) };
        file.set_len(LENGTH.get() as u64)?;
        let mapping = Self::map(&file, ProtFlags::PROT_READ | ProtFlags::PROT_WRITE)?;
        let seals = SealFlag::F_SEAL_SHRINK
            | SealFlag::F_SEAL_GROW
            | SealFlag::from_bits_retain(libc::F_SEAL_FUTURE_WRITE)
            | SealFlag::F_SEAL_SEAL;
        fcntl(&file, FcntlArg::F_ADD_SEALS(seals))?;
        Ok((mapping, file.into()))
    }

    /// Maps a daemon's page for reading, after checking its seal, size, magic and version.
    pub fn open(fd: OwnedFd) -> io::Result<Self> {
        let file = File::from(fd);
        let sealed =
            fcntl(&file, FcntlArg::F_GET_SEALS).is_ok_and(|seals| seals & libc::F_SEAL_SHRINK != 0);
        if !sealed || file.metadata()?.len() < LENGTH.get() as u64 {
            let cause = "the daemon's page is too small, or not sealed against shrinking";
            return Err(io::Error::new(ErrorKind::InvalidData, cause));
        }
        let mapping = Self::map(&file, ProtFlags::PROT_READ)?;
        (mapping.check()).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
        Ok(mapping)
    }

    fn map(file: &File, protection: ProtFlags) -> io::Result<Self> {
        // SAFETY: the kernel picks the address, so no other memory is replaced.
        let address = unsafe { mmap(None, LENGTH, protection, MapFlags::MAP_SHARED, file, 0) }?;
        Ok(Self(address.cast()))
    }
}

impl Deref for Mapping {
    type Target = Page;

    fn deref(&self) -> &Page {
        // SAFETY: the memory is aligned, large enough and mapped until the drop, and any bits are
        // a valid `Page`. Its reads are relaxed 32-bit loads, which read-only memory allows.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `map` made, and no borrow of it outlives `self`.
        let _ = unsafe { munmap(self.0.cast(), LENGTH.get()) };
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;
    use crate::{Cap, Record, page::Writer};
    use std::os::unix::fs::FileExt;

    #[test]
    fn a_reader_sees_the_writer_and_cannot_harm_the_page() {
        let (mapping, fd) = Mapping::create().unwrap();
        let mut writer = Writer::new(mapping);
        let reader = Mapping::open(fd.try_clone().unwrap()).unwrap();
        let record = Record {
            cap: Some(Cap::Off),
            ..Record::default()
        };
        writer.publish(&record);
        assert_eq!(reader.read(), Some(record));

        let file = File::from(fd);
        assert!(file.set_len(0).is_err());
        assert!(file.set_len(1 << 20).is_err());
        assert!(file.write_at(b"x", 0).is_err());
        assert!(Mapping::map(&file, ProtFlags::PROT_WRITE).is_err());
    }

    #[test]
    fn a_file_that_could_shrink_is_refused() {
        let file = File::open(std::env::current_exe().unwrap()).unwrap();
        let error = Mapping::open(file.into()).unwrap_err();
        assert!(error.to_string().contains("not sealed"), "{error}");
    }
}
