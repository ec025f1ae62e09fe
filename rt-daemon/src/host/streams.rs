//! Connections on which the daemon speaks whenever something changes.
//!
//! Each has a descriptor that polls readable when there is news, or when the daemon has gone.

use super::link::connect;
use crate::Error;
use crate::rt::wait_readable;
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;
use vpace_uapi::control::{Attendance, Reply, Request};
use vpace_uapi::os::{Address, Socket, now};
use vpace_uapi::wire::MAX_MESSAGE_BYTES;
use vpace_uapi::{Span, VsyncNote};

#[derive(Debug)]
struct Stream(Socket);

impl Stream {
    fn connect(address: &Address, request: &Request) -> Result<Self, Error> {
        let socket = connect(address)?;
        socket.send(&request.encode()).map_err(Error::of_socket)?;
        Ok(Self(socket))
    }

    fn next<T>(
        &self,
        timeout: Duration,
        decode: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let timeout = i64::try_from(timeout.as_nanos()).map_or(Span::MAX, Span::from_ns);
        wait_readable([Some(self.0.as_fd())], Some(now() + timeout));
        match self.0.receive(&mut [0; MAX_MESSAGE_BYTES]) {
            Ok(packet) => (decode(packet).map(Some))
                .ok_or_else(|| Error::garbled("it is not what was subscribed to")),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => Ok(None),
            Err(cause) => Err(Error::of_socket(cause)),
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
        self.0.next(timeout, VsyncNote::from_bytes)
    }
}

impl AsFd for Notes {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.0.as_fd()
    }
}

/// The attendance: at once, then whenever a game or a host comes or goes.
#[derive(Debug)]
pub struct Watch(Stream);

impl Watch {
    pub(super) fn connect(address: &Address) -> Result<Self, Error> {
        Stream::connect(address, &Request::SubscribeAttendance).map(Self)
    }

    /// `None` if nothing changed within `timeout`; [`Error::Stopped`] once the daemon has gone.
    pub fn next(&self, timeout: Duration) -> Result<Option<Attendance>, Error> {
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
