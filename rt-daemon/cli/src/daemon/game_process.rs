//! Watches the game that `vpace run` became.

use crate::desktop::terminal::say;
use crate::launch::process::PidFd;
use nix::sys::stat::{SFlag, fstat};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;
use vpace_rt_daemon::process::Environment;
use vpace_uapi::env;

pub struct GameProcess {
    watched: Option<PidFd>,
    /// The first process has ended, and what it left running stands in for it.
    handed_over: bool,
    /// What was left running after a layer had attached: a game that is loading, or a mere helper.
    leftover: Option<PidFd>,
    no_layer: String,
}

impl GameProcess {
    pub fn new(pid: u32, no_layer: String) -> io::Result<Self> {
        Ok(Self {
            watched: Some(PidFd::open(pid)?),
            handed_over: false,
            leftover: None,
            no_layer,
        })
    }

    /// Readable when [`Self::step`] has news.
    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.watched.as_ref().map(AsFd::as_fd)
    }

    /// Whether the game is still to be waited for, given whether a layer has ever `attached`.
    pub fn step(&mut self, attached: bool) -> bool {
        let over = |process: &mut PidFd| process.ends_within(0u8) || self.handed_over && attached;
        if self.watched.take_if(over).is_some() {
            if !attached {
                // A process shows no variables while it is in the middle of an `exec`.
                self.watched = successor().or_else(|| {
                    std::thread::sleep(Duration::from_millis(5));
                    successor()
                });
                self.handed_over = true;
                if self.watched.is_none() {
                    say!("{}", self.no_layer);
                }
            }
            release_stderr().ok();
        }
        self.watched.is_some()
    }

    /// Whether the command has left a process running.
    pub fn has_successor(&mut self) -> bool {
        let running = |process: &PidFd| !process.ends_within(0u8);
        self.leftover = self.leftover.take().filter(running).or_else(successor);
        self.leftover.is_some()
    }
}

/// A process that a launcher left behind to load the game, known by the variables it inherited.
fn successor() -> Option<PidFd> {
    let inherited = |theirs: &Environment| {
        let shared = |name| theirs.get(name) == std::env::var(name).ok();
        theirs.get(env::ENABLE).is_some() && shared(env::SESSION) && shared(env::SOCKET)
    };
    (fs::read_dir("/proc").ok()?.flatten())
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|pid| inherited(&Environment::of(*pid)))
        .filter_map(|pid| PidFd::open(pid).ok())
        .find(|process| !process.ends_within(0u8))
}

/// Whoever reads the game's standard error through a pipe waits until every writer has gone.
fn release_stderr() -> io::Result<()> {
    let kind = SFlag::from_bits_truncate(fstat(io::stderr())?.st_mode) & SFlag::S_IFMT;
    if kind == SFlag::S_IFIFO || kind == SFlag::S_IFSOCK {
        nix::unistd::dup2_stderr(File::options().write(true).open("/dev/null")?)?;
    }
    Ok(())
}
