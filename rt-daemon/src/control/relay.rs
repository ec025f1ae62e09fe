//! What only passes through the daemon, between one game and whoever acts for the player.

use super::Control;
use super::peer::{CloseReason, Role};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use vpace_uapi::control::{Reply, Request};
use vpace_uapi::controls::KeyAction;
use vpace_uapi::message::ToGame;
use vpace_uapi::{Instant, Span};

/// Two shims that draw in one window both report a press, within this of each other.
const ECHO: Span = Span::from_ms(100);

impl Control {
    /// A game that has just left is no mistake of the host's.
    pub(super) fn relay_to_game(
        &mut self,
        host: usize,
        pid: u32,
        request: &Request,
        file: Option<OwnedFd>,
    ) -> Result<(), CloseReason> {
        for peer in &mut self.peers {
            let game = match &mut peer.role {
                Role::Game(game) if game.identity.pid == pid => game,
                _ => continue,
            };
            match (request, &file) {
                (&Request::SetControls { controls, .. }, _) => {
                    game.set_controls(controls);
                    peer.send(&ToGame::Controls { controls }.encode());
                }
                (Request::StartLog { .. }, Some(file)) => {
                    let path = std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd()));
                    game.identity.frame_log = Some(path.unwrap_or_default().display().to_string());
                    let sent = (peer.socket).send_with_fd(&ToGame::StartLog.encode(), file.as_fd());
                    peer.closing = peer.closing.or(sent.err().map(CloseReason::of_send));
                }
                (Request::StopLog { .. }, _) => {
                    game.identity.frame_log = None;
                    peer.send(&ToGame::StopLog.encode());
                }
                _ => return Err(CloseReason::OutOfTurn),
            }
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
        (self.peers.iter_mut())
            .filter(|peer| matches!(peer.role, Role::Keys))
            .for_each(|peer| peer.send(&Reply::Pressed { pid, action }.encode()));
    }
}
