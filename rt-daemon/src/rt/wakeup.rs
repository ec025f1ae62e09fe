//! Waking a thread, and sleeping until woken. Nothing here allocates or locks.

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::eventfd::{EfdFlags, EventFd};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{io, sync::Arc};
use vpace_uapi::os::{now, sleep_until};
use vpace_uapi::{Instant, Span};

/// A wait that keeps failing must not leave a real-time thread spinning.
const PAUSE_AFTER_FAILURE: Span = Span::from_ms(10);

/// An eventfd. A waiter clears it before it looks for work, so that no wake-up is missed.
#[derive(Clone, Debug)]
pub struct Wakeup(Arc<(EventFd, AtomicBool)>);

impl Wakeup {
    pub fn new() -> io::Result<Self> {
        let flags = EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK;
        Ok(Self(Arc::new((EventFd::from_flags(flags)?, false.into()))))
    }

    pub fn wake(&self) {
        // It fails only when the counter is full, and then it is set already.
        let _ = self.0.0.write(1);
    }

    /// A function that tells the waiter to end.
    pub fn ender(&self) -> impl Fn() + Send + Sync + use<> {
        let wakeup = self.clone();
        move || {
            wakeup.0.1.store(true, Relaxed);
            wakeup.wake();
        }
    }

    /// Relaxed: the wake-up that follows the store orders it.
    pub fn is_ending(&self) -> bool {
        self.0.1.load(Relaxed)
    }

    pub fn clear(&self) {
        // It fails only when it was not set.
        let _ = self.0.0.read();
    }

    pub fn wait(&self, deadline: Option<Instant>) {
        if wait_readable([Some(self.as_fd())], deadline) == [true] {
            self.clear();
        }
    }
}

impl AsFd for Wakeup {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.0.as_fd()
    }
}

/// Which descriptors have something to read, or an error; none if the deadline came first.
pub fn wait_readable<const N: usize>(
    fds: [Option<BorrowedFd>; N],
    deadline: Option<Instant>,
) -> [bool; N] {
    let mut polled: heapless::Vec<PollFd, N> = (fds.iter().flatten())
        .map(|fd| PollFd::new(*fd, PollFlags::POLLIN))
        .collect();
    // A 32-bit `time_t` holds no more.
    let longest = Span::from_secs(i32::MAX.into());
    let timeout = || deadline.map(|at| (at - now()).min(longest).to_duration().into());
    while let Err(cause) = ppoll(&mut polled, timeout(), None) {
        if cause != Errno::EINTR {
            sleep_until(now() + PAUSE_AFTER_FAILURE);
            break;
        }
    }
    let mut ready = polled.iter().map(|fd| fd.any().unwrap_or(true));
    fds.map(|fd| fd.is_some() && ready.next() == Some(true))
}
