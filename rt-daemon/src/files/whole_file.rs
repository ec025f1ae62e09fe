//! Replaces a file whole or not at all, one writer at a time.

use rustix::fs::{FlockOperation, flock};
use rustix::io::Errno;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Only a writer that has been stopped keeps its turn for this long.
const PATIENCE: Duration = Duration::from_secs(30);

/// While this lives, no other vpace replaces the file, so what is read from it stays current.
pub struct Turn {
    path: PathBuf,
    /// The lock is on the folder, as the file itself is swapped for another.
    folder: File,
}

impl Turn {
    /// Makes the file's folder if need be.
    pub fn take(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let (folder, start) = (File::open(folder)?, Instant::now());
        loop {
            match flock(&folder, FlockOperation::NonBlockingLockExclusive) {
                Ok(()) => return Ok(Self { path, folder }),
                Err(Errno::WOULDBLOCK) if start.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(2));
                }
                Err(Errno::WOULDBLOCK) => {
                    return Err(io::Error::other("another program keeps its folder locked"));
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// It renames, so a reader, or a game that has the old file mapped, never sees a part.
    pub fn replace(self, bytes: &[u8], permissions: Permissions) -> io::Result<()> {
        // One name for all writers, so that each clears away what a killed one has left.
        let draft = self.path.with_file_name(".vpace-draft");
        match fs::remove_file(&draft) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let write = || {
            let mut file =
                (File::options().write(true).create_new(true).mode(0o600)).open(&draft)?;
            file.write_all(bytes)?;
            // FAT has no permissions to set.
            file.set_permissions(permissions).ok();
            file.sync_all()?;
            fs::rename(&draft, &self.path)
        };
        write().inspect_err(|_| drop(fs::remove_file(&draft)))?;
        // The file is already in place, so this is no reason to call it unsaved.
        self.folder.sync_all().ok();
        Ok(())
    }
}
