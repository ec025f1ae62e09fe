//! Vblanks and margins from a compositor: checked, then sent without blocking or allocating.

use super::link::{connect, send_packet};
use crate::checks::{check_margin, check_vblank};
use crate::{Error, FeedError};
use nix::sys::socket::{MsgFlags, recv};
use std::os::fd::{AsFd, AsRawFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use vpace_uapi::Span;
use vpace_uapi::control::{Request, Vblank};
use vpace_uapi::os::{Address, Socket, now};

#[derive(Debug)]
pub struct Feed {
    socket: Socket,
    takes_vblanks: bool,
    last_vblank_ns: AtomicU64,
}

impl Feed {
    /// A connection of its own, so that feeding never waits for another thread's request.
    pub fn connect(address: &Address, takes_vblanks: bool) -> Result<Self, Error> {
        let feed = Self {
            socket: connect(address)?,
            takes_vblanks,
            last_vblank_ns: AtomicU64::new(0),
        };
        send_packet(&feed.socket, &Request::Feed.encode())?;
        Ok(feed)
    }

    pub fn vblank(&self, vblank: Vblank) -> Result<(), Error> {
        if !self.takes_vblanks {
            return Err(FeedError::OtherSource.into());
        }
        check_vblank(&vblank, now())?;
        let at_ns = vblank.at.as_ns();
        // Relaxed: the value guards no other memory.
        let last_ns = self.last_vblank_ns.fetch_max(at_ns, Relaxed);
        if at_ns < last_ns {
            return Err(FeedError::Backwards { at_ns, last_ns }.into());
        }
        self.send(&Request::Vblank { vblank })
    }

    pub fn margin(&self, margin: Span) -> Result<(), Error> {
        check_margin(margin)?;
        self.send(&Request::Margin { margin })
    }

    fn send(&self, request: &Request) -> Result<(), Error> {
        let sent = (self.socket.send(&request.encode())).map_err(Error::of_socket);
        if matches!(sent, Err(Error::Stopped)) && self.was_turned_away() {
            return Err(Error::Full);
        }
        sent
    }

    /// The daemon sends nothing else on this connection.
    fn was_turned_away(&self) -> bool {
        let socket = self.socket.as_fd().as_raw_fd();
        let peek = || recv(socket, &mut [0], MsgFlags::MSG_PEEK);
        // The first call may only report that the connection was reset.
        peek().or_else(|_| peek()) == Ok(1)
    }
}
