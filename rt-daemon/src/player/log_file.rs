//! A frame log's file, as seen from outside the game that writes it.
//!
//! Whoever writes a log holds a shared `flock` on it, and lets go when it has written the last row
//! or has failed to. So the lock tells, across sessions, whether a log is in use.

use crate::files::xdg;
use anyhow::{Context, anyhow, bail};
use rustix::fs::{FlockOperation, OFlags, fcntl_setfl, flock};
use rustix::io::Errno;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long a stop waits for the game's last rows.
const LAST_ROWS: Duration = Duration::from_secs(3);

/// Opens a log for a game to start afresh, and leaves what is in it for the game to replace.
pub fn claim(path: &Path) -> anyhow::Result<File> {
    if path.is_file() || !path.exists() {
        check_room(path)?;
    }
    let mut file = open(path, true)?;
    // A device that takes nothing says so even now.
    let _ = file.write(&[])?;
    if is_in_use(&file) {
        bail!("a game is logging to it");
    }
    hold(&file);
    Ok(file)
}

/// Such as `vkcube-3.csv`, by the first number that is free.
pub fn create(game: &str) -> anyhow::Result<(File, PathBuf)> {
    let folder = xdg::data_home().context("there is no data folder: set HOME to a full path")?;
    let folder = folder.join("vpace/logs");
    let failure = || format!("cannot write a log in {}", folder.display());
    std::fs::create_dir_all(&folder).with_context(failure)?;
    check_room(&folder.join("log")).with_context(failure)?;
    let stem = game.replace(|c: char| !c.is_alphanumeric(), "_");
    let mut number = 0;
    loop {
        number += 1;
        let path = folder.join(format!("{stem}-{number}.csv"));
        match File::options().append(true).create_new(true).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return Ok((made.inspect(hold).with_context(failure)?, path)),
        }
    }
}

/// Marks the log as in use, until every copy of `file` is closed.
fn hold(file: &File) {
    // A file system with no locks still takes a log.
    flock(file, FlockOperation::NonBlockingLockShared).ok();
}

/// Whether a file at `path` could grow.
fn check_room(path: &Path) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let tried = tempfile::tempfile_in(path.parent().unwrap_or(&path))
        .and_then(|mut trial| trial.write_all(&[b'\n'; 4096]));
    match tried {
        // A log may be writable in a folder that is not.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
        tried => tried,
    }
}

/// Calls `stop`, and gives `Ok` only once every row is in the log.
pub fn finish(path: &Path, stop: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<()> {
    let file = open(path, false);
    let was_written_to_the_end = file.as_ref().is_ok_and(|file| !is_abandoned(file));
    stop()?;
    let (name, start) = (path.display(), Instant::now());
    let file = file.with_context(|| format!("the frame log has ended, but is not in {name}"))?;
    while is_in_use(&file) {
        if start.elapsed() > LAST_ROWS {
            bail!("the frame log is ending, but its last rows are not yet in {name}");
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    if was_written_to_the_end && !ends_within_a_row(path) {
        return Ok(());
    }
    let cause = match check_room(path) {
        Err(cause) => cause.into(),
        Ok(()) => anyhow!("the game could not write to it"),
    };
    Err(cause.context(format!("the frame log in {name} was cut short")))
}

fn open(path: &Path, create: bool) -> anyhow::Result<File> {
    let flags = OFlags::NONBLOCK | OFlags::NOCTTY;
    let opened = (File::options().append(true).create(create))
        .custom_flags(flags.bits() as i32)
        .open(path);
    let file = match opened {
        Err(error) if Errno::from_io_error(&error) == Some(Errno::NXIO) => {
            bail!("nothing reads it")
        }
        opened => opened?,
    };
    // The game's log thread may wait for a slow reader.
    fcntl_setfl(&file, OFlags::APPEND)?;
    Ok(file)
}

fn is_in_use(file: &File) -> bool {
    flock(file, FlockOperation::NonBlockingLockExclusive) == Err(Errno::WOULDBLOCK)
}

/// Unlike `!is_in_use`, this is false on a file system with no locks.
fn is_abandoned(file: &File) -> bool {
    flock(file, FlockOperation::NonBlockingLockExclusive).is_ok()
}

fn ends_within_a_row(path: &Path) -> bool {
    let last_byte = || {
        let (file, mut byte) = (File::open(path).ok()?, [0]);
        let length = file.metadata().ok()?.len();
        file.read_exact_at(&mut byte, length.checked_sub(1)?).ok()?;
        Some(byte)
    };
    path.is_file() && last_byte().is_some_and(|byte| byte != *b"\n")
}
