//! Connections on which the daemon speaks whenever something changes.
//!
//! Each has a descriptor that polls readable when there is news, or when the daemon has gone.

use super::link::{connect, send_packet};
use crate::Error;
use crate::rt::wait_readable;
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;
use vpace_uapi::control::{ClientCounts, Reply, Request};
use vpace_uapi::os::{Address, Socket, now};
use vpace_uapi::wire::MAX_MESSAGE_BYTES;
use vpace_uapi::{Span, VsyncNote};

#[derive(Debug)]
struct Stream(Socket);

impl Stream {
    fn connect(address: &Address, request: &Request) -> Result<Self, Error> {
        let socket = connect(address)?;
        send_packet(&socket, &request.encode())?;
        Ok(Self(socket))
    }

    /// Skips the packets that `decode` does not know.
    fn next<T>(
        &self,
        timeout: Duration,
        decode: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let deadline = now() + i64::try_from(timeout.as_nanos()).map_or(Span::MAX, Span::from_ns);
        loop {
            wait_readable([Some(self.0.as_fd())], Some(deadline));
            match self.0.receive(&mut [0; MAX_MESSAGE_BYTES]) {
                Ok(packet) if Reply::decode(packet) == Ok(Reply::Full) => return Err(Error::Full),
                Ok(packet) if decode(packet).is_some() => return Ok(decode(packet)),
                Ok(_) => {}
                Err(cause) if cause.kind() == ErrorKind::ConnectionReset => {}
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Ok(None),
                Err(cause) => return Err(Error::of_socket(cause)),
            }
        }
    }
}

/// Notes: one as soon as there is a grid, then one whenever its phase or a lead has moved by over
/// 300 µs, or its period by over 1 µs. A subscriber that lets its socket fill up is dropped.
#[derive(Debug)]
pub struct Notes(Stream);

impl Notes {
    pub(super) fn connect(address: &Address) -> Result<Self, Error> {
        Stream::connect(address, &Request::SubscribeNotes).map(Self)
    }

    /// `None` if no note came within `timeout`; [`Error::Stopped`] once the daemon has gone.
    pub fn next(&self, timeout: Duration) -> Result<Option<VsyncNote>, Error> {
        let known_part = |packet: &[u8]| VsyncNote::from_bytes(packet.get(..VsyncNote::BYTES)?);
        self.0.next(timeout, known_part)
    }
}

impl AsFd for Notes {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.0.as_fd()
    }
}

/// The counts: at once, then whenever a game or a host comes or goes.
#[derive(Debug)]
pub struct Watch(Stream);

impl Watch {
    pub(super) fn connect(address: &Address) -> Result<Self, Error> {
        Stream::connect(address, &Request::SubscribeAttendance).map(Self)
    }

    /// `None` if nothing changed within `timeout`; [`Error::Stopped`] once the daemon has gone.
    pub fn next(&self, timeout: Duration) -> Result<Option<ClientCounts>, Error> {
        self.0.next(timeout, |packet| match Reply::decode(packet) {
            Ok(Reply::Attendance { attendance }) => Some(attendance),
            _ => None,
        })
    }
}

impl AsFd for Watch {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.0.as_fd()
    }
}
