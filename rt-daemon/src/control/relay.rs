//! Logs and key presses, on their way between one game and whoever acts for the player.

use super::Control;
use super::peer::{CloseReason, Role, Served, broadcast};
use crate::player::Job;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use vpace_uapi::control::Reply;
use vpace_uapi::controls::KeyAction;
use vpace_uapi::message::ToGame;
use vpace_uapi::{Instant, Span};

/// Two shims that draw in one window both report a press, within this of each other.
const ECHO: Span = Span::from_ms(100);

impl Control {
    /// With no file the log stops. A game that has just left is no mistake of the host's.
    pub(super) fn relay_log(&mut self, host: usize, pid: u32, file: Option<OwnedFd>) -> Served {
        let path = file.as_ref().map(|file| {
            let path = std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd()));
            path.unwrap_or_default().display().to_string()
        });
        for peer in &mut self.peers {
            match &mut peer.role {
                Role::Game(it) if it.identity.pid == pid => it.identity.frame_log = path.clone(),
                _ => continue,
            }
            let sent = match &file {
                Some(file) => (peer.socket).send_with_fd(&ToGame::StartLog.encode(), file.as_fd()),
                None => peer.socket.send(&ToGame::StopLog.encode()),
            };
            peer.closing = peer.closing.or(sent.err().map(CloseReason::of_send));
        }
        self.peers[host].send(&Reply::Done.encode());
        Ok(())
    }

    pub(super) fn relay_press(&mut self, index: usize, pid: u32, action: KeyAction, now: Instant) {
        let peer = self.peers[index].id;
        let is_echo = |(other, same, at)| other != peer && same == action && now - at < ECHO;
        if self.last_press.is_some_and(is_echo) {
            return;
        }
        self.last_press = Some((peer, action, now));
        self.player
            .iter()
            .for_each(|it| it.act(pid, Job::Press(action)));
        let packet = Reply::Pressed { pid, action }.encode();
        broadcast(&mut self.peers, &Role::Keys, &packet);
    }
}
