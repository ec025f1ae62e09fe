//! One connection: what it has turned out to be, and the limits that it is held to.

use super::game::GameState;
use std::io::{self, ErrorKind};
use std::mem::discriminant;
use vpace_uapi::os::Socket;
use vpace_uapi::wire::DecodeError;
use vpace_uapi::{Instant, Span};

/// Messages that have no answer. One that has is held back by its answer.
const MAX_MESSAGES_A_SECOND: u32 = 50_000;

pub struct Peer {
    /// Unique among all that have ever connected.
    pub id: u64,
    pub socket: Socket,
    pub role: Role,
    /// While this is set, nothing more is read from the peer.
    pub pending: Option<Pending>,
    pub closing: Option<CloseReason>,
    pub rate_limit: RateLimit,
    /// The start of a text for the screen.
    pub to_show: String,
}

/// The first message decides it.
pub enum Role {
    Unknown,
    Game(Box<GameState>),
    Host(HostState),
    Feed,
    Notes,
    Watch,
    Keys,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct HostState {
    pub joined: bool,
    /// What it sets ends with it.
    pub scoped: bool,
    pub limiter: bool,
    pub hold: bool,
}

/// An answer that is put off.
#[derive(Clone, Copy, Debug)]
pub enum Pending {
    /// Until the settings with this serial are on the page.
    Done(u64),
    /// Until `config.toml` is still, and the source has locked or failed if it was woken. It has when
    /// to answer at the latest, whether it was woken, and the game that was named.
    Status(Instant, bool, Option<u32>),
}

/// An error ends the connection.
pub type Served = Result<(), CloseReason>;

pub fn broadcast(peers: &mut [Peer], role: &Role, packet: &[u8]) {
    let listens = |peer: &&mut Peer| discriminant(&peer.role) == discriminant(role);
    (peers.iter_mut().filter(listens)).for_each(|peer| peer.send(packet));
}

/// Why a connection ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CloseReason {
    #[error("it has left")]
    Left,
    #[error(transparent)]
    Garbage(#[from] DecodeError),
    #[error("it sent a message of over 256 bytes")]
    TooLong,
    #[error("it sent a message out of turn")]
    OutOfTurn,
    #[error("it sent over {MAX_MESSAGES_A_SECOND} messages in a second")]
    Flood,
    #[error("it does not read what it is sent")]
    Deaf,
    #[error("there is no room for it")]
    NoRoom,
    #[error("has a vpace layer that is too new for this daemon")]
    TooNew,
}

impl CloseReason {
    pub fn of_send(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => Self::Left,
            _ => Self::Deaf,
        }
    }
}

impl Peer {
    pub fn new(id: u64, socket: Socket) -> Self {
        Self {
            id,
            socket,
            role: Role::Unknown,
            pending: None,
            closing: None,
            rate_limit: RateLimit::default(),
            to_show: String::new(),
        }
    }

    /// Never waits: a peer whose socket is full is done for.
    pub fn send(&mut self, packet: &[u8]) {
        if self.closing.is_none() {
            self.closing = self.socket.send(packet).err().map(CloseReason::of_send);
        }
    }

    pub fn game(&self) -> Option<&GameState> {
        match &self.role {
            Role::Game(game) => Some(game),
            _ => None,
        }
    }

    pub fn host(&self) -> Option<HostState> {
        match self.role {
            Role::Host(host) => Some(host),
            _ => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct RateLimit {
    renewed_at: Instant,
    spent: u32,
}

impl RateLimit {
    pub fn spend(&mut self, now: Instant) -> Served {
        if now - self.renewed_at >= Span::from_secs(1) {
            (self.renewed_at, self.spent) = (now, 0);
        }
        self.spent += 1;
        (self.spent <= MAX_MESSAGES_A_SECOND)
            .then_some(())
            .ok_or(CloseReason::Flood)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_uncapped_game_is_no_flood() {
        let floods = |gap_ns: u64| {
            let mut limit = RateLimit::default();
            (0..200_000).any(|n| limit.spend(Instant::from_ns(n * gap_ns)).is_err())
        };
        assert!(!floods(20_000));
        assert!(floods(19_000));
    }
}
