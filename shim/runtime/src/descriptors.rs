//! Keeps a shim's descriptors out of the game's reach.
//!
//! A game may close descriptors that it did not open, and then give their numbers to its own files.
//! So the game's threads hold none of a shim's. Each thread that needs some has a table of its own,
//! which the threads that it starts share, and of which a forked child gets nothing.

#![allow(unsafe_code)]

use crate::platform::{say, spawn};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::eventfd::{EfdFlags, EventFd};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::Thread;
use std::time::Duration;

/// Starts a thread whose table holds only standard error. No descriptor may be given to it or taken
/// from it, and it must not call the driver.
pub fn spawn_apart(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (tell, told) = mpsc::channel();
    spawn(name, move || {
        let left = leave_the_games_table();
        let is_apart = left.is_ok();
        let _ = tell.send(left);
        if is_apart {
            work();
        }
    })?;
    told.recv().map_err(io::Error::other)?
}

#[cfg(not(target_os = "android"))]
fn leave_the_games_table() -> io::Result<()> {
    // SAFETY: only this thread's new copies are closed, and nothing owns those.
    unsafe {
        // Sandboxes forbid `unshare`, and Linux has had this only since 5.9.
        if libc::syscall(
            libc::SYS_close_range,
            3,
            u32::MAX,
            libc::CLOSE_RANGE_UNSHARE,
        ) != 0
        {
            nix::sched::unshare(nix::sched::CloneFlags::CLONE_FILES)?;
            let numbers = std::fs::read_dir("/proc/thread-self/fd")?
                .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
            for fd in Vec::from_iter(numbers.filter(|fd| *fd > libc::STDERR_FILENO)) {
                libc::close(fd);
            }
        }
        // A pipe ends only with its last copy.
        libc::close(libc::STDIN_FILENO);
        libc::close(libc::STDOUT_FILENO);
    }
    // Or a socket or a log would take a standard stream's number, and get what is written there.
    loop {
        let filler = std::fs::File::open("/dev/null")?;
        if std::os::fd::AsRawFd::as_raw_fd(&filler) > libc::STDERR_FILENO {
            return Ok(());
        }
        std::mem::forget(filler);
    }
}

/// Android's C library tracks each descriptor's owner by its number alone, and aborts whoever closes
/// another's.
#[cfg(target_os = "android")]
fn leave_the_games_table() -> io::Result<()> {
    Ok(())
}

/// Wakes a thread that also waits for a socket. Only threads that share its table may ring it.
pub struct Bell(EventFd);

impl Bell {
    pub fn new() -> io::Result<Self> {
        let flags = EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK;
        Ok(Self(EventFd::from_flags(flags)?))
    }

    pub fn ring(&self) {
        let _ = self.0.write(1);
    }

    /// Whether it has rung.
    pub fn wait(&self, socket: Option<BorrowedFd>, timeout: Option<Duration>) -> bool {
        let fds = [self.0.as_fd()].into_iter().chain(socket);
        let mut fds: heapless::Vec<_, 2> =
            fds.map(|it| PollFd::new(it, PollFlags::POLLIN)).collect();
        let _ = poll(
            &mut fds,
            PollTimeout::from(timeout.map(|it| it.as_millis() as u16)),
        );
        self.0.read().is_ok()
    }
}

/// Rings a bell from any thread, with no descriptor, allocation or lock.
#[derive(Default)]
pub struct BellPull(OnceLock<Thread>);

impl BellPull {
    /// For a thread that may ring `bell` itself. It rings once, for the pulls so far.
    pub fn tie_to(&self, bell: Arc<Bell>) {
        let its_bell = bell.clone();
        let ring = move || {
            loop {
                std::thread::park();
                its_bell.ring();
            }
        };
        match spawn("vpace-bell", ring) {
            Ok(ringer) => drop(self.0.set(ringer.thread().clone())),
            Err(error) => say(&format!(
                "cannot start a thread ({error}); keys will be slow"
            )),
        }
        bell.ring();
    }

    pub fn pull(&self) {
        self.0.get().inspect(|ringer| ringer.unpark());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;
    use std::os::unix::net::UnixStream;

    #[test]
    fn a_thread_apart_keeps_none_of_the_games_descriptors_open() {
        let (mut ours, games) = UnixStream::pair().unwrap();
        let (_running, end) = mpsc::channel::<()>();
        spawn_apart("test", move || end.recv().unwrap_or_default()).unwrap();
        drop(games);
        ours.set_read_timeout(Some(Duration::from_secs(20)))
            .unwrap();
        assert_eq!(ours.read(&mut [0]).unwrap(), 0);
    }
}
