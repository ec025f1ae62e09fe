//! The main thread's loop: it runs until a signal, or until `vpace run`'s game is over.

use super::config_sync::ConfigSync;
use super::game_process::GameProcess;
use crate::even;
use crate::terminal::say;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};
use vpace_rt_daemon::{Attendance, Error, Host, Watch};
use vpace_uapi::Cap;
use vpace_uapi::os::now;

const TICK_MS: u16 = 100;
/// Long enough for a launcher to hand over to its game.
const LINGER: Duration = Duration::from_secs(2);
/// Long enough for a game to load, once a launcher that drew with Vulkan itself has left it running.
const SUCCESSOR_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Server {
    host: Host,
    signals: SignalFd,
    watch: Watch,
    attendance: Attendance,
    /// Games that came before this process did.
    seen_before: u64,
    /// `None` where the daemon runs in another process, which this one keeps from ending.
    config_sync: Option<ConfigSync>,
    game_process: Option<GameProcess>,
    idle_since: Option<Instant>,
    advised: Option<Cap>,
}

impl Server {
    pub fn new(
        host: Host,
        config_sync: Option<ConfigSync>,
        game_process: Option<GameProcess>,
    ) -> anyhow::Result<Self> {
        let endings = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM]);
        endings.thread_block()?;
        let watch = host.watch()?;
        let attendance = watch.next(LINGER)?.unwrap_or_default();
        let seen_before = config_sync.as_ref().map_or(attendance.games_seen, |_| 0);
        let mut server = Self {
            signals: SignalFd::with_flags(&endings, SfdFlags::SFD_NONBLOCK)?,
            host,
            watch,
            attendance,
            seen_before,
            config_sync,
            game_process,
            idle_since: None,
            advised: None,
        };
        server.follow(true)?;
        let record = server.host.record();
        if server.game_process.is_some()
            && record.grid_expected
            && matches!(record.cap, Some(Cap::Rate(_)))
        {
            // Asking lets the source lock, so that any advice comes before the game's own output.
            server.host.status()?;
        }
        server.advise();
        Ok(server)
    }

    pub fn cap(&self) -> Option<Cap> {
        self.host.record().cap
    }

    pub fn serve(mut self) -> anyhow::Result<()> {
        loop {
            let game = self.game_process.as_ref().and_then(GameProcess::fd);
            let sources = [self.signals.as_fd(), self.watch.as_fd()]
                .into_iter()
                .chain(game);
            let mut sources = Vec::from_iter(sources.map(|fd| PollFd::new(fd, PollFlags::POLLIN)));
            // A paused daemon that is not about to end has nothing to look for.
            let asleep = self.attendance.paused && self.idle_since.is_none();
            poll(&mut sources, (!asleep).then_some(TICK_MS)).ok();
            if self.signals.read_signal()?.is_some() {
                return Ok(());
            }
            match self.step() {
                Ok(true) | Err(Error::Stopped) => return Ok(()),
                Ok(false) | Err(Error::Unresponsive) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Whether the work is done.
    fn step(&mut self) -> Result<bool, Error> {
        let before = self.attendance;
        while let Some(attendance) = self.watch.next(Duration::ZERO)? {
            self.attendance = attendance;
        }
        let attached = self.attendance.games_seen > self.seen_before;
        let playing = self
            .game_process
            .as_mut()
            .is_none_or(|game_process| game_process.step(attached));
        let games = |attendance: Attendance| (attendance.games, attendance.games_seen);
        let games_changed = games(self.attendance) != games(before);
        self.follow(games_changed)?;
        self.advise();
        if self.config_sync.is_none() {
            return Ok(!playing);
        }
        if playing || games_changed || self.attendance.games > 0 {
            self.idle_since = None;
            return Ok(false);
        }
        let idle = self.idle_since.get_or_insert_with(Instant::now).elapsed();
        Ok(idle >= LINGER
            && self.attendance.hosts <= 1
            && (idle >= SUCCESSOR_TIMEOUT
                || !self
                    .game_process
                    .as_mut()
                    .is_some_and(GameProcess::has_successor)))
    }

    fn follow(&mut self, games_changed: bool) -> Result<(), Error> {
        let Some(config_sync) = &mut self.config_sync else {
            return Ok(());
        };
        if games_changed {
            config_sync.set_game(self.host.peek()?.games.last(), &self.host)?;
        }
        config_sync.reload(&self.host)
    }

    /// Once for each cap, as soon as there is a grid to judge it by.
    fn advise(&mut self) {
        let record = self.host.record();
        let (Some(cap), Some(period)) = (record.cap, record.note_at(now()).and(record.period()))
        else {
            return;
        };
        if self.advised.replace(cap) != Some(cap)
            && let Some(advice) = even::advice(cap, period)
        {
            say!("{advice}");
        }
    }
}
