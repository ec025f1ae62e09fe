//! The main thread's loop: it runs until a signal, or until `vpace run`'s game is over.

use super::config_sync::ConfigSync;
use super::game_process::GameProcess;
use super::player::Player;
use crate::even;
use crate::terminal::say;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};
use vpace_rt_daemon::{ClientCounts, Error, Host, Watch};
use vpace_uapi::Cap;
use vpace_uapi::os::now;

/// Only while the daemon is about to end, or owes advice. Otherwise this thread sleeps until an event.
const TICK: Duration = Duration::from_millis(100);
/// A grid that has not settled this long after a game came is not waited for.
const ADVICE_TIMEOUT: Duration = Duration::from_secs(10);
/// Long enough for a launcher to hand over to its game.
const LINGER: Duration = Duration::from_secs(2);
/// Long enough for a game to load, once a launcher that drew with Vulkan itself has left it running.
const SUCCESSOR_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Server {
    host: Host,
    signals: SignalFd,
    watch: Watch,
    attendance: ClientCounts,
    /// Games that came before this process did.
    seen_before: u64,
    /// `None` where the daemon runs in another process, which this one keeps from ending.
    config_sync: Option<ConfigSync>,
    player: Option<Player>,
    game_process: Option<GameProcess>,
    /// Since when neither `vpace run`'s game nor any other has been there.
    idle_since: Option<Instant>,
    games_changed_at: Instant,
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
            player: (config_sync.as_ref().map(|_| Player::new(&host))).transpose()?,
            host,
            watch,
            attendance,
            seen_before,
            config_sync,
            game_process,
            idle_since: None,
            games_changed_at: Instant::now(),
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

    fn cap(&self) -> Option<Cap> {
        self.host.record().cap
    }

    pub fn serve(mut self) -> anyhow::Result<()> {
        loop {
            let game = self.game_process.as_ref().and_then(GameProcess::fd);
            let sources = [self.signals.as_fd(), self.watch.as_fd()]
                .into_iter()
                .chain(game)
                .chain(self.player.as_ref().map(Player::fd))
                .chain(self.config_sync.as_ref().and_then(|sync| sync.watch.fd()));
            let mut sources = Vec::from_iter(sources.map(|fd| PollFd::new(fd, PollFlags::POLLIN)));
            poll(
                &mut sources,
                self.timeout().map(|time| time.as_millis() as u16),
            )
            .ok();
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

    fn timeout(&self) -> Option<Duration> {
        let owes_advice = self.attendance.games > 0
            && !self.attendance.paused
            && self.games_changed_at.elapsed() < ADVICE_TIMEOUT
            && matches!(self.cap(), cap @ Some(Cap::Rate(_)) if cap != self.advised);
        (self.idle_since.is_some() || owes_advice)
            .then_some(TICK)
            .or_else(|| self.config_sync.as_ref()?.watch.timeout())
            .or_else(|| self.player.as_ref()?.timeout())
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
        let games = |attendance: ClientCounts| (attendance.games, attendance.games_seen);
        let games_changed = games(self.attendance) != games(before);
        if games_changed {
            (self.games_changed_at, self.idle_since) = (Instant::now(), None);
        }
        self.follow(games_changed)?;
        self.advise();
        if self.config_sync.is_none() {
            return Ok(!playing);
        }
        if playing || self.attendance.games > 0 {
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
        let (Some(config_sync), Some(player)) = (&mut self.config_sync, &mut self.player) else {
            return Ok(());
        };
        if games_changed {
            let games = self.host.peek()?.games;
            config_sync.set_game(games.last(), &self.host)?;
            player.set_games(&games, config_sync);
        }
        config_sync.reload(&self.host)?;
        player.step(&self.host, config_sync)
    }

    /// Once for each cap, as soon as there is a grid to judge it by.
    fn advise(&mut self) {
        let record = self.host.record();
        let (Some(cap), Some(period)) = (record.cap, record.note_at(now()).and(record.period()))
        else {
            return;
        };
        if even::is_certain(cap, period, record.settled)
            && self.advised.replace(cap) != Some(cap)
            && let Some(advice) = even::advice(cap, period)
        {
            say!("{advice}");
        }
    }
}
