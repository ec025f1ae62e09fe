//! The control thread: serves the socket, formats the log, and tells the other threads what is
//! wanted. It never waits for any one client.

mod apply;
mod game;
mod incoming;
mod listener;
mod peer;
mod relay;
mod requests;
mod status;

pub use apply::page_settings;
pub use listener::Listener;

use crate::DaemonStatus;
use crate::log::{Level, Sink};
use crate::pipeline::Pipeline;
use crate::player::Player;
use crate::policy::Policy;
use crate::publish::{Command, Report, Settings};
use crate::rt::Receiver;
use crate::source::Demand;
use incoming::Incoming;
use nix::poll::{PollFd, PollFlags, ppoll};
use peer::{CloseReason, Peer, Pending, Role, broadcast};
use std::io::ErrorKind;
use std::os::fd::AsFd;
use vpace_uapi::control::{ClientCounts, Reply};
use vpace_uapi::controls::KeyAction;
use vpace_uapi::os::now;
use vpace_uapi::{Cap, Instant, Span};

const MAX_CONNECTIONS: usize = 256;
/// How long the source stays awake after it was last wanted.
const LINGER: Span = Span::from_secs(5);
/// For what cannot be done now: an accept with no descriptor left, or a push to a full ring.
const RETRY_AFTER: Span = Span::from_ms(50);
/// After this many, dropped clients are logged only at the debug level.
const DROPS_WORTH_A_WARNING: u64 = 10;

/// The first three fields are dropped in order: whoever sees its connection end finds the address
/// free, and need not wait for a select thread that an X server keeps waiting.
pub struct Control {
    listener: Listener,
    peers: Vec<Peer>,
    pipeline: Pipeline,
    log: Sink,
    about: DaemonStatus,
    policy: Policy,
    player: Option<Player>,
    /// The last cap that was said to be uneven.
    advised: Option<Cap>,
    settings: Settings,
    /// Counts changes of `settings`; `sent_serial` is the last that the publish thread was given.
    serial: u64,
    sent_serial: u64,
    report: Report,
    demand: Demand,
    incoming: Incoming,
    counts: ClientCounts,
    games_seen: u64,
    started: Instant,
    wanted_at: Instant,
    accept_after: Instant,
    connections_seen: u64,
    dropped_connections: u64,
    /// When the lack of a grid will have lasted long enough to be logged.
    explain_at: Option<Instant>,
    /// The connection that it came by, the action, and when.
    last_press: Option<(u64, KeyAction, Instant)>,
}

impl Control {
    pub fn new(
        listener: Listener,
        pipeline: Pipeline,
        policy: Policy,
        player: Option<Player>,
        about: DaemonStatus,
        log: Sink,
    ) -> Self {
        Self {
            settings: page_settings(&policy, &about.source, false),
            policy,
            player,
            advised: None,
            listener,
            peers: Vec::new(),
            incoming: Incoming::new(pipeline.queue.clone()),
            pipeline,
            log,
            about,
            serial: 0,
            sent_serial: 0,
            report: Report::FIRST,
            demand: Demand::default(),
            counts: ClientCounts::default(),
            games_seen: 0,
            started: now(),
            wanted_at: now(),
            accept_after: Instant::default(),
            connections_seen: 0,
            dropped_connections: 0,
            explain_at: None,
            last_press: None,
        }
    }

    pub fn run(mut self) {
        while !self.pipeline.control_wakeup.is_ending() {
            let ready = self.wait();
            let now = now();
            if self.is_wanted() {
                self.wanted_at = now;
            }
            if ready[0] {
                self.pipeline.control_wakeup.clear();
                self.hear_threads();
            }
            self.follow_player(ready[1], now);
            let (listeners, peers) = ready[2..].split_at(self.listener.sockets().len());
            for index in (0..peers.len()).filter(|index| peers[*index]) {
                self.serve(index, now);
            }
            for index in (0..listeners.len()).filter(|index| listeners[*index]) {
                self.accept(index, now);
                self.sweep();
            }
            self.sweep();
            self.send_demand(now);
            self.send_settings();
            self.send_pending_answers(now);
            self.log_absence(now);
        }
    }

    /// Whether the wake-up, the config, each listening socket and each peer are ready, in that order.
    fn wait(&self) -> Vec<bool> {
        let (now, wakeup) = (now(), self.pipeline.control_wakeup.as_fd());
        let polled = |fd, wanted: bool| match wanted {
            true => PollFd::new(fd, PollFlags::POLLIN),
            false => PollFd::new(fd, PollFlags::empty()),
        };
        let config = self.player.as_ref().and_then(|it| it.config.fd());
        let mut fds = vec![polled(wakeup, true), polled(config.unwrap_or(wakeup), true)];
        let listeners = self.listener.sockets().iter();
        fds.extend(listeners.map(|it| polled(it.as_fd(), now >= self.accept_after)));
        fds.extend((self.peers.iter()).map(|it| polled(it.socket.as_fd(), it.pending.is_none())));
        let timeout = self.deadline(now).map(|at| (at - now).to_duration().into());
        // After a failure nothing is ready, and the loop comes round again.
        let _ = ppoll(&mut fds, timeout, None);
        fds.iter().map(|fd| fd.any().unwrap_or(true)).collect()
    }

    fn deadline(&self, now: Instant) -> Option<Instant> {
        let for_peers = self.peers.iter().filter_map(|peer| match peer.pending {
            _ if peer.closing.is_some() => Some(now),
            Some(Pending::Status(at_latest, ..)) => Some(at_latest),
            _ => None,
        });
        let awake = !self.demand.paused && !self.demand.resting;
        let config = self.player.as_ref().and_then(|it| it.config.timeout());
        let own = [
            config.map(|wait| now + Span::from_ms(wait.as_millis() as i64)),
            self.explain_at.filter(|at| *at != Instant::NEVER),
            Some(self.accept_after).filter(|at| *at > now),
            (self.serial != self.sent_serial).then(|| now + RETRY_AFTER),
            (awake && !self.is_wanted()).then(|| self.wanted_at + LINGER),
            (self.incoming.host_feeds_until()).filter(|_| awake && self.demand.host_feeding),
        ];
        for_peers.chain(own.into_iter().flatten()).min()
    }

    fn hear_threads(&mut self) {
        for message in self.pipeline.logs.iter_mut().flat_map(Receiver::drain) {
            self.log.say(message.level(), message);
        }
        for report in self.pipeline.reports.drain() {
            if report.health != self.report.health {
                self.pipeline.threads.select.health(report.health);
            }
            if let Some(note) = report.note.filter(|_| report.note != self.report.note) {
                broadcast(&mut self.peers, &Role::Notes, &note.to_bytes());
            }
            self.report = report;
        }
    }

    /// One a round, so that a storm of connections cannot starve those who have one.
    fn accept(&mut self, listener: usize, now: Instant) {
        let socket = match self.listener.sockets()[listener].accept() {
            Ok(socket) => socket,
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                return self.count_drop(format_args!("refused a connection: {cause}"));
            }
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => return,
            Err(_) => return self.accept_after = now + RETRY_AFTER,
        };
        self.connections_seen += 1;
        self.peers.push(Peer::new(self.connections_seen, socket));
        if self.peers.len() > MAX_CONNECTIONS {
            // The oldest that has never spoken goes, which at worst is the newcomer.
            let mute = (self.peers.iter_mut()).find(|peer| matches!(peer.role, Role::Unknown));
            if let Some(peer) = mute {
                peer.closing = Some(CloseReason::NoRoom);
            }
        }
    }

    /// Closes the connections that have ended, and tells watchers who is left.
    fn sweep(&mut self) {
        while let Some(index) = self.peers.iter().position(|peer| peer.closing.is_some()) {
            let peer = self.peers.remove(index);
            let pid = peer.socket.peer_pid().unwrap_or_default();
            if peer.closing == Some(CloseReason::NoRoom) {
                let _ = peer.socket.send(&Reply::Full.encode());
            }
            match peer.closing {
                Some(CloseReason::Left) | None => {}
                Some(CloseReason::TooNew) => self.name_too_new(pid, "its cap runs on the clock"),
                Some(why) => {
                    self.count_drop(format_args!("dropped a client in process {pid}: {why}"));
                }
            }
            self.policy.leave(peer.id);
            self.apply_policy();
        }
        let attendance = self.count_clients();
        if attendance != self.counts {
            self.counts = attendance;
            let packet = Reply::Attendance { attendance }.encode();
            broadcast(&mut self.peers, &Role::Watch, &packet);
        }
    }

    fn count_clients(&self) -> ClientCounts {
        let hosts = self.peers.iter().filter_map(Peer::host);
        let mut counts = ClientCounts::default();
        counts.games = self.peers.iter().filter_map(Peer::game).count() as u32;
        counts.games_seen = self.games_seen;
        counts.hosts = hosts.filter(|host| host.joined).count() as u32;
        counts.paused = self.settings.paused;
        counts
    }

    fn count_drop(&mut self, line: std::fmt::Arguments) {
        self.dropped_connections += 1;
        match self.dropped_connections {
            ..=DROPS_WORTH_A_WARNING => self.log.say(Level::Warn, line),
            _ => self.log.say(Level::Debug, line),
        }
    }

    /// Once for each process, as a layer tries again four times a second.
    fn name_too_new(&mut self, pid: i32, outcome: &str) {
        let (why, version) = (CloseReason::TooNew, &self.about.version);
        let line = format!("process {pid} {why} ({version}), so {outcome}: update the daemon");
        self.log.say_once(Level::Warn, line);
    }

    fn send_settings(&mut self) {
        let (settings, serial) = (self.settings, self.serial);
        if serial != self.sent_serial && !self.pipeline.commands.is_full() {
            (self.pipeline.commands).push(Command::Apply { settings, serial });
            self.pipeline.publish_wakeup.wake();
            self.sent_serial = serial;
        }
    }

    fn is_wanted(&self) -> bool {
        let wants_grid = |peer: &Peer| matches!(peer.role, Role::Game(_) | Role::Notes);
        self.demand.host_feeding || self.peers.iter().any(wants_grid)
    }

    /// The game among those that have a swapchain, else among those that have had one.
    fn leading_peer(&self) -> Option<usize> {
        (0..self.peers.len())
            .filter_map(|index| Some((index, self.peers[index].game()?)))
            .filter(|(_, game)| game.surface().is_some())
            .max_by_key(|(_, game)| (game.has_swapchain(), game.identity.rank()))
            .map(|(index, _)| index)
    }

    fn send_demand(&mut self, now: Instant) {
        let surface = (self.leading_peer()).and_then(|index| self.peers[index].game()?.surface());
        let host_feeding = (self.incoming.host_feeds_until()).is_some_and(|until| now < until);
        let demand = Demand {
            paused: self.settings.paused,
            resting: !host_feeding && !self.is_wanted() && now - self.wanted_at >= LINGER,
            surface,
            host_feeding,
        };
        if demand != self.demand {
            self.demand = demand;
            self.pipeline.threads.select.demand(demand);
            self.apply_policy();
        }
    }
}
