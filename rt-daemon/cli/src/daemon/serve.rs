//! The main thread's loop: it runs until a signal, or until `vpace run`'s game is over.

use super::game_process::GameProcess;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};
use vpace_rt_daemon::{ClientCounts, Error, Host, Watch};

/// Only while the daemon is about to end. Otherwise this thread sleeps until an event.
const TICK_MS: u8 = 100;
/// Long enough for a launcher to hand over to its game.
const LINGER: Duration = Duration::from_secs(2);
/// Long enough for a game to load, once a launcher that drew with Vulkan itself has left it running.
const SUCCESSOR_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Server {
    _host: Host,
    signals: SignalFd,
    watch: Watch,
    counts: ClientCounts,
    /// Where the daemon runs in another process, which this one keeps from ending: how many games
    /// had come before.
    joined_after: Option<u64>,
    game_process: Option<GameProcess>,
    /// Since when neither `vpace run`'s game nor any other has been there.
    idle_since: Option<Instant>,
}

impl Server {
    pub fn new(
        host: Host,
        game_process: Option<GameProcess>,
        joined_after: Option<u64>,
    ) -> anyhow::Result<Self> {
        let endings = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM]);
        endings.thread_block()?;
        Ok(Self {
            signals: SignalFd::with_flags(&endings, SfdFlags::SFD_NONBLOCK)?,
            watch: host.watch()?,
            _host: host,
            counts: ClientCounts::default(),
            joined_after,
            game_process,
            idle_since: None,
        })
    }

    pub fn serve(mut self) -> anyhow::Result<()> {
        loop {
            let game = self.game_process.as_ref().and_then(GameProcess::fd);
            let sources = [Some(self.signals.as_fd()), Some(self.watch.as_fd()), game];
            let sources = sources.into_iter().flatten();
            let mut sources = Vec::from_iter(sources.map(|fd| PollFd::new(fd, PollFlags::POLLIN)));
            poll(&mut sources, self.idle_since.map(|_| TICK_MS)).ok();
            if self.signals.read_signal()?.is_some() {
                return Ok(());
            }
            match self.step() {
                Ok(true) | Err(Error::Stopped) => return Ok(()),
                Ok(false) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Whether the work is done.
    fn step(&mut self) -> Result<bool, Error> {
        let seen = self.counts.games_seen;
        while let Some(counts) = self.watch.next(Duration::ZERO)? {
            self.counts = counts;
        }
        let Some(game) = &mut self.game_process else {
            return Ok(false);
        };
        let playing = game.step(self.counts.games_seen > self.joined_after.unwrap_or(0));
        if self.joined_after.is_some() {
            return Ok(!playing);
        }
        if playing || self.counts.games > 0 {
            self.idle_since = None;
            return Ok(false);
        }
        self.idle_since.take_if(|_| self.counts.games_seen != seen);
        let idle = self.idle_since.get_or_insert_with(Instant::now).elapsed();
        let is_unused = idle >= LINGER && self.counts.hosts <= 1;
        Ok(is_unused && (idle >= SUCCESSOR_TIMEOUT || !game.has_successor()))
    }
}
