//! The few things about processes that the standard library does not offer.

#![allow(unsafe_code)]

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What `SIGPIPE` did before Rust's runtime had it ignored.
static INHERITED_SIGPIPE: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn note_sigpipe() {
        // SAFETY: no handler is installed, and the runtime is about to ignore the signal anyway.
        let inherited = unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
        INHERITED_SIGPIPE.store(inherited, Relaxed);
    }
    note_sigpipe
};

/// Becomes `command`, with the signal dispositions that this process was given.
pub fn exec(command: &mut Command) -> io::Error {
    // SAFETY: `exec` does not fork, and what survives an `exec` is never a handler's address.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGPIPE, INHERITED_SIGPIPE.load(Relaxed));
            Ok(())
        })
    }
    .exec()
}

/// Starts `command` in a session of its own, as no child of this process. Of this process's
/// descriptors it gets only standard error.
pub fn spawn_detached(mut command: Command, input: OwnedFd) -> io::Result<()> {
    let open = std::fs::read_dir("/proc/self/fd")?.flatten();
    let unwanted: Vec<RawFd> = open
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|fd| *fd > libc::STDERR_FILENO)
        .collect();
    command.stdin(input).stdout(Stdio::null());
    // SAFETY: this process has one thread, and these calls allocate nothing and take no lock.
    unsafe {
        command.pre_exec(move || {
            for &fd in &unwanted {
                libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            libc::setsid();
            match libc::fork() {
                0 => Ok(()),
                -1 => Err(io::Error::last_os_error()),
                _ => libc::_exit(0),
            }
        })
    };
    // A subreaper would be handed the orphan. An emulator may know of no such thing.
    let is_reaper = prctl::get_child_subreaper() == Ok(true);
    let set_reaper = |on| {
        is_reaper
            .then(|| prctl::set_child_subreaper(on))
            .transpose()
    };
    set_reaper(false)?;
    // Waiting fails where `SIGCHLD` is ignored, but only once the child is gone.
    let spawned = command.spawn().map(|mut middle| drop(middle.wait()));
    set_reaper(true)?;
    spawned
}

/// Takes over a descriptor that the parent passed by number. Call it before opening anything.
pub fn inherit(fd: RawFd) -> io::Result<File> {
    // SAFETY: asking about any number is harmless.
    let flags = unsafe { libc::fcntl(fd, libc::F_GETFL) };
    if flags == -1 || flags & libc::O_ACCMODE == libc::O_RDONLY {
        return Err(nix::Error::EBADF.into());
    }
    if fd <= libc::STDERR_FILENO {
        // SAFETY: it is open, and nothing closes a standard descriptor.
        let standard = unsafe { BorrowedFd::borrow_raw(fd) };
        return Ok(standard.try_clone_to_owned()?.into());
    }
    // SAFETY: it is open, and this process has opened nothing that could have this number.
    Ok(unsafe { File::from_raw_fd(fd) })
}

/// A process that need not be a child. Readable once it has ended.
pub struct PidFd(OwnedFd);

impl PidFd {
    pub fn open(pid: u32) -> io::Result<Self> {
        let pid = Pid::from_raw(pid as i32).ok_or(io::ErrorKind::NotFound)?;
        Ok(Self(pidfd_open(pid, PidfdFlags::empty())?))
    }

    pub fn ends_within(&self, timeout: impl Into<PollTimeout>) -> bool {
        poll(&mut [PollFd::new(self.as_fd(), PollFlags::POLLIN)], timeout) == Ok(1)
    }
}

impl AsFd for PidFd {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
