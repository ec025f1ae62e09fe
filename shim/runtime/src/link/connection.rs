//! The socket to the daemon: attaching, sending without ever blocking, and attaching again.

use super::pages::Attachment;
use crate::platform;
use nix::poll::{PollFd, PollFlags, poll};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use vpace_uapi::message::{FromGame, GameName, ToGame};
use vpace_uapi::os::{Address, Mapping, Socket};
use vpace_uapi::wire::MAX_MESSAGE_BYTES;
use vpace_uapi::{Instant, Span};

const RETRY: Span = Span::from_ms(250);
const ANSWER_WAIT_MS: u8 = 250;

pub struct Connection {
    address: Address,
    name: GameName,
    pages: &'static Attachment,
    socket: Option<Socket>,
    attached: bool,
    /// What the daemon has last said that is not about the connection itself.
    pub heard: Option<(ToGame, Option<OwnedFd>)>,
    next_try: Instant,
    /// Whether to mention that nobody listens; a daemon is optional unless one was named.
    expected: bool,
    complained: bool,
}

impl Connection {
    pub fn new(address: Address, expected: bool, game: &str, pages: &'static Attachment) -> Self {
        let mut name = GameName::new();
        let _ = game.chars().try_for_each(|letter| name.push(letter));
        Self {
            address,
            name,
            pages,
            socket: None,
            attached: false,
            heard: None,
            next_try: Instant::default(),
            expected,
            complained: false,
        }
    }

    /// Connects when it is time to, and reads the next message. True when it has just attached.
    pub fn tend(&mut self, now: Instant) -> bool {
        let was_attached = self.attached;
        if let Err(error) = self.connect(now).and_then(|()| self.receive()) {
            self.fail(&error);
            self.next_try = now + RETRY;
        }
        self.attached && !was_attached
    }

    pub fn is_attached(&self) -> bool {
        self.attached
    }

    /// Readable when there is more to read.
    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.socket.as_ref().map(AsFd::as_fd)
    }

    /// False if the message did not go: there is no daemon, or it is not reading.
    pub fn send(&self, message: &FromGame) -> bool {
        let socket = self.socket.as_ref().filter(|_| self.attached);
        socket.is_some_and(|socket| socket.send(&message.encode()).is_ok())
    }

    fn connect(&mut self, now: Instant) -> io::Result<()> {
        if self.socket.is_some() || now < self.next_try {
            return Ok(());
        }
        let socket = self.socket.insert(Socket::connect(&self.address)?);
        let name = self.name.clone();
        socket.send(&FromGame::Hello { name }.encode())?;
        // A daemon that is stopped answers later, on this same connection.
        let _ = poll(
            &mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)],
            ANSWER_WAIT_MS,
        );
        Ok(())
    }

    fn receive(&mut self) -> io::Result<()> {
        let Some(socket) = &self.socket else {
            return Ok(());
        };
        match socket.receive_with_fd(&mut [0; MAX_MESSAGE_BYTES]) {
            Ok((packet, Some(fd)))
                if !self.attached && ToGame::decode(packet) == Ok(ToGame::Page) =>
            {
                self.pages.attach(Mapping::open(fd)?);
                let controls = ToGame::Page.tail(packet).unwrap_or_default();
                self.heard = Some((ToGame::Controls { controls }, None));
                self.attached = true;
                self.complained = false;
                Ok(())
            }
            Ok((packet, _)) if ToGame::decode(packet) == Ok(ToGame::Full) => {
                Err(io::Error::other("it has no room for another game"))
            }
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
            Err(_) => Ok(()),
            // A later daemon may say things that this layer does not know.
            Ok((packet, fd)) => {
                self.heard = ToGame::decode(packet).ok().map(|message| (message, fd));
                Ok(())
            }
        }
    }

    fn fail(&mut self, error: &io::Error) {
        self.socket = None;
        let address = self.address;
        let absent = matches!(
            error.kind(),
            ErrorKind::ConnectionRefused | ErrorKind::NotFound
        );
        let line = if std::mem::take(&mut self.attached) {
            self.pages.lose();
            format!("the daemon at {address} has gone; its last cap stays, on the clock")
        } else if !absent {
            format!("cannot use the daemon at {address}: {error}; a cap runs on the clock")
        } else if self.expected {
            format!("no daemon at {address}; a cap runs on the clock until one starts")
        } else {
            return;
        };
        if !std::mem::replace(&mut self.complained, true) {
            platform::say(&line);
        }
    }
}
