//! Reading a peer's messages, and doing what they ask.

use super::Control;
use super::game::GameState;
use super::peer::{CloseReason, HostState, Pending, Role, Served};
use crate::checks::{check_generation_lead, check_margin};
use crate::log::Level;
use crate::player::Job;
use crate::policy::{Choice, Origin};
use crate::process::{clock_offset, inspect};
use crate::publish::{Command, read_page};
use crate::source::{Source, Surface};
use std::io::ErrorKind;
use std::os::fd::{AsFd, OwnedFd};
use vpace_uapi::control::{Frame, MAX_FRAMES_PER_ANSWER, Refusal, Reply, Request, Target};
use vpace_uapi::message::{FromGame, ToGame, WindowSystem};
use vpace_uapi::wire::{DecodeError, MAX_MESSAGE_BYTES};
use vpace_uapi::{Grid, Instant, Span, VsyncNote};

const MAX_GAMES: u32 = 64;
const MAX_SHOWN_BYTES: usize = 1000;
/// How many messages one peer gets read before the others have their turn.
const TURN: usize = 64;
/// Enough for a source to be opened and to lock at 24 Hz.
const STATUS_WAITS_FOR: Span = Span::from_ms(700);

impl Control {
    pub(super) fn serve(&mut self, index: usize, now: Instant) {
        let mut buffer = [0; MAX_MESSAGE_BYTES];
        if self.peers[index].pending.is_some() {
            // It was polled for nothing but its end.
            self.peers[index].closing = Some(CloseReason::Left);
        }
        for _ in 0..TURN {
            let peer = &self.peers[index];
            if peer.closing.is_some() || peer.pending.is_some() {
                return;
            }
            let result = match peer.socket.receive_with_fd(&mut buffer) {
                Ok((packet, file)) => self.dispatch(index, packet, file, now),
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => return,
                Err(cause) if cause.kind() == ErrorKind::InvalidData => Err(CloseReason::TooLong),
                Err(_) => Err(CloseReason::Left),
            };
            if let Err(why) = result {
                self.peers[index].closing = Some(why);
            }
        }
    }

    fn dispatch(
        &mut self,
        index: usize,
        packet: &[u8],
        file: Option<OwnedFd>,
        now: Instant,
    ) -> Served {
        let peer = &mut self.peers[index];
        match (&peer.role, FromGame::decode(packet)) {
            (Role::Unknown, Ok(FromGame::Hello { name })) => self.greet(index, &name, now),
            (Role::Game(_), Ok(message)) => self.hear_game(index, message, now),
            // A later layer may have more to say.
            (Role::Game(_), Err(DecodeError::Kind(1..32))) => peer.rate_limit.spend(now),
            (Role::Game(_), Err(DecodeError::Value)) => {
                peer.rate_limit.spend(now)?;
                let pid = peer.socket.peer_pid().unwrap_or_default();
                self.name_too_new(pid, "the status lacks some of what it says");
                Ok(())
            }
            (Role::Unknown, Err(DecodeError::Kind(1..32))) => Err(CloseReason::TooNew),
            (Role::Game(_), Err(garbage)) => Err(garbage.into()),
            (Role::Notes | Role::Watch | Role::Keys, _) | (_, Ok(_)) => Err(CloseReason::OutOfTurn),
            (role, Err(_)) => match (role, Request::decode(packet)) {
                (Role::Host(_), Ok(Request::StartLog { pid })) if file.is_some() => {
                    self.relay_log(index, pid, file)
                }
                (Role::Host(_), Ok(Request::StopLog { pid })) => self.relay_log(index, pid, None),
                (_, Ok(request)) => self.hear_request(index, request, packet, now),
                (Role::Host(_) | Role::Unknown, Err(DecodeError::Kind(32..64)))
                | (Role::Host(_), Err(DecodeError::Value)) => {
                    let why = Refusal::Unknown;
                    peer.send(&Reply::Refused { why }.encode());
                    Ok(())
                }
                (Role::Feed, Err(DecodeError::Kind(32..64))) => peer.rate_limit.spend(now),
                (_, Err(garbage)) => Err(garbage.into()),
            },
        }
    }

    fn greet(&mut self, index: usize, name: &str, now: Instant) -> Served {
        if self.count_clients().games >= MAX_GAMES {
            return Err(CloseReason::NoRoom);
        }
        let peer = &mut self.peers[index];
        let pid = peer.socket.peer_pid().unwrap_or_default() as u32;
        let program = inspect(pid, name);
        self.policy.programs.insert(peer.id, program.clone());
        let game = GameState::new(&program, clock_offset(pid), now);
        let decided = self.policy.decide(&program);
        if decided.launcher && program.launch.flags.cap.is_some() && self.games_seen == 0 {
            let line = format!(
                "by its name {} is a launcher, which gets no --cap; if it is the game, put \
                 `launcher = false` in its section of config.toml",
                game.identity.name
            );
            self.log.say(Level::Info, line);
        }
        let controls = self.policy.controls(&program, &decided, None);
        let page = match game.clock_complaint() {
            Some(why) => {
                let line = format!("{why}; its cap runs on the clock");
                self.log.say(Level::Warn, line);
                &self.pipeline.page_files.gridless
            }
            None => &self.pipeline.page_files.full,
        };
        peer.role = Role::Game(Box::new(game));
        self.games_seen += 1;
        let sent = (peer.socket).send_with_fd(&ToGame::Page.encode_with(&controls), page.as_fd());
        self.apply_policy();
        sent.map_err(CloseReason::of_send)
    }

    fn hear_game(&mut self, index: usize, message: FromGame, now: Instant) -> Served {
        let leads = self.leading_peer() == Some(index);
        let peer = &mut self.peers[index];
        peer.rate_limit.spend(now)?;
        let Role::Game(game) = &mut peer.role else {
            return Err(CloseReason::OutOfTurn);
        };
        let pid = game.identity.pid;
        match message {
            FromGame::Opened {
                swapchain,
                system,
                window,
                feedback,
            } => {
                let surface = Surface {
                    system,
                    window: (system == WindowSystem::X11 && window != 0).then_some(window),
                    feedback,
                };
                game.opened(swapchain, surface);
            }
            FromGame::Closed { swapchain } => {
                game.closed(swapchain);
                self.incoming.closed(pid, swapchain);
            }
            FromGame::Census { swapchain, census } => {
                if game.census(swapchain, census) {
                    self.player.iter().for_each(|it| it.act(pid, Job::ShowCap));
                }
            }
            FromGame::Details { swapchain, details } => game.details(swapchain, details),
            FromGame::Focus { focused } => {
                game.set_focus(focused, now);
                (self.policy.programs.entry(peer.id)).and_modify(|it| it.focused = focused);
                self.apply_policy();
            }
            FromGame::Minimised { minimised } => game.identity.minimised = minimised,
            FromGame::Pressed { action } => self.relay_press(index, pid, action, now),
            FromGame::Frame { swapchain, times } => {
                game.frame(swapchain, &times);
                let page = read_page(&self.pipeline.page);
                (self.incoming).frame(Frame::new(pid, swapchain, times), leads, &page, now);
                if !game.is_open(swapchain) {
                    self.incoming.closed(pid, swapchain);
                }
            }
            _ => return Err(CloseReason::OutOfTurn),
        }
        Ok(())
    }

    fn hear_request(
        &mut self,
        index: usize,
        request: Request,
        packet: &[u8],
        now: Instant,
    ) -> Served {
        let peer = &mut self.peers[index];
        match (&peer.role, request) {
            (Role::Unknown, Request::Feed) => peer.role = Role::Feed,
            (Role::Unknown, Request::SubscribeKeys) => peer.role = Role::Keys,
            (Role::Unknown, Request::SubscribeNotes) => {
                peer.role = Role::Notes;
                if let Some(note) = self.report.note {
                    peer.send(&anchored_near(note, now).to_bytes());
                }
            }
            (Role::Unknown, Request::SubscribeAttendance) => {
                peer.role = Role::Watch;
                let attendance = self.counts;
                peer.send(&Reply::Attendance { attendance }.encode());
            }
            (Role::Feed, Request::Vblank { vblank }) => {
                peer.rate_limit.spend(now)?;
                self.incoming.host_vblank(vblank, &self.record(), now);
            }
            (Role::Feed, Request::Margin { margin }) => {
                peer.rate_limit.spend(now)?;
                self.wanted_at = now;
                self.take_margin(margin);
            }
            (Role::Unknown | Role::Host(_), it) => return self.answer(index, it, packet, now),
            _ => return Err(CloseReason::OutOfTurn),
        }
        Ok(())
    }

    fn take_margin(&mut self, margin: Span) {
        if check_margin(margin).is_err() {
            self.incoming.bad_samples += 1;
        } else if !self.settings.paused {
            self.pipeline.commands.push(Command::Margin(margin));
            self.pipeline.publish_wakeup.wake();
        }
    }

    fn answer(&mut self, index: usize, request: Request, packet: &[u8], now: Instant) -> Served {
        let peer = &mut self.peers[index];
        let Role::Host(host) = &mut peer.role else {
            peer.role = Role::Host(HostState::default());
            return self.answer(index, request, packet, now);
        };
        let target: Target = request.tail(packet).unwrap_or_default();
        match request {
            Request::Join => {
                host.joined = true;
                let takes_vblanks =
                    matches!(self.about.source.parse(), Ok(Source::Auto | Source::Host));
                let packet = Reply::Joined { takes_vblanks };
                let page = &self.pipeline.page_files.full;
                (peer.socket.send_with_fd(&packet.encode(), page.as_fd()))
                    .map_err(CloseReason::of_send)?;
            }
            Request::Status { wake } => {
                peer.pending = Some(Pending::Status(now + STATUS_WAITS_FOR, wake, target.game));
                if wake {
                    self.wanted_at = now;
                }
            }
            Request::Frames { after } => {
                let frames = self.incoming.frames_after(after);
                for &(serial, frame) in frames.take(MAX_FRAMES_PER_ANSWER) {
                    peer.send(&Reply::Frame { serial, frame }.encode());
                }
                peer.send(&Reply::Done.encode());
            }
            Request::Stop => self.pipeline.control_wakeup.ender()(),
            Request::ScopeSettings => {
                host.scoped = true;
                peer.send(&Reply::Done.encode());
            }
            Request::Announce { limiter, hold } => {
                (host.limiter, host.hold) = (limiter, hold);
                self.answer_once_published(index);
            }
            Request::SetControls { pid, controls } => {
                let programs = self.policy.programs.values_mut();
                (programs.filter(|it| it.pid == pid)).for_each(|it| it.controls = Some(controls));
                self.answer_once_published(index);
            }
            Request::SetPlain { pid, phase } => {
                let programs = self.policy.programs.values_mut();
                for program in programs.filter(|it| it.pid == pid) {
                    if program.trial.is_some_and(|(by, _)| by != peer.id) {
                        peer.send(&Reply::Refused { why: Refusal::Busy }.encode());
                        return Ok(());
                    }
                    program.trial = Some((peer.id, phase));
                }
                self.answer_once_published(index);
            }
            Request::Press { pid, action } => {
                self.player
                    .iter()
                    .for_each(|it| it.act(pid, Job::Press(action)));
                peer.send(&Reply::Done.encode());
            }
            Request::Show { pid, more, text } => {
                peer.to_show.push_str(&text);
                if !more || peer.to_show.len() > MAX_SHOWN_BYTES {
                    let text = std::mem::take(&mut peer.to_show);
                    self.player
                        .iter()
                        .for_each(|it| it.act(pid, Job::Show(text.clone())));
                }
                peer.send(&Reply::Done.encode());
            }
            request => {
                match request {
                    Request::Resume => self.wanted_at = now,
                    Request::SetGenerationLead { lead } => {
                        check_generation_lead(lead).map_err(|_| DecodeError::Value)?;
                    }
                    _ => {}
                }
                let origin = match (target.game, target.by_key) {
                    (None, _) => Origin::Host,
                    (_, Some(true)) => Origin::Key,
                    _ => Origin::Command,
                };
                let mut choice = Choice::new(request, origin, now);
                choice.entry().ok_or(CloseReason::OutOfTurn)?;
                choice.game = target.game.filter(|pid| *pid != 0);
                choice.scope = host.scoped.then_some(peer.id);
                if let (Some(player), Some(pid)) = (&self.player, choice.game)
                    && (origin, choice.key(), host.scoped) == (Origin::Command, "cap", false)
                {
                    player.act(pid, Job::ShowCap);
                }
                self.policy.choose(choice);
                self.answer_once_published(index);
            }
        }
        Ok(())
    }

    fn answer_once_published(&mut self, index: usize) {
        self.apply_policy();
        self.serial += 1;
        self.peers[index].pending = Some(Pending::Done(self.serial));
    }

    /// Sends the answers that were put off and are now due.
    pub(super) fn send_pending_answers(&mut self, now: Instant) {
        let is_saving = self.player.iter().any(|it| it.config.is_settling());
        for index in 0..self.peers.len() {
            let packet = match self.peers[index].pending {
                Some(Pending::Done(serial)) if self.report.applied >= serial => {
                    Reply::Done.encode().to_vec()
                }
                Some(Pending::Status(at_latest, wake, game))
                    if now >= at_latest || !(is_saving || wake && self.grid_is_near(now)) =>
                {
                    let mut packet = Reply::Status.encode().to_vec();
                    // Its keys are all text and it writes to memory, so it cannot fail.
                    let _ = serde_json::to_writer(&mut packet, &self.status(now, game));
                    packet
                }
                _ => continue,
            };
            self.peers[index].pending = None;
            self.peers[index].send(&packet);
        }
    }
}

/// The same grid, so that every subscriber is as far from the truth as every other.
fn anchored_near(note: VsyncNote, now: Instant) -> VsyncNote {
    let grid = note.vblanks;
    VsyncNote {
        vblanks: Grid::new(grid.at_or_before(now), grid.period()).unwrap_or(grid),
        ..note
    }
}
