//! A connection to a local X server that gives up on one that does not answer.

use nix::poll::{PollFd, PollFlags, poll};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use x11rb::reexports::x11rb_protocol::parse_display::{ConnectAddress, parse_display};
use x11rb::reexports::x11rb_protocol::xauth::get_auth;
use x11rb::rust_connection::{DefaultStream, PollMode, RustConnection, Stream};
use x11rb::utils::RawFdContainer;

const PATIENCE_MS: u16 = 2_000;

pub type Connection = RustConnection<Impatient>;

/// The connection, and the number of its screen.
pub fn connect(display: &str) -> Result<(Connection, usize), String> {
    let failed = |cause: &dyn std::fmt::Display| {
        let cause = cause.to_string();
        format!("cannot open display {display:?}: {}", cause.trim())
    };
    let parsed = parse_display(Some(display)).map_err(|cause| failed(&cause))?;
    let local = (parsed.connect_instruction())
        .find(|address| matches!(address, ConnectAddress::Socket(_)))
        .ok_or_else(|| failed(&"it is remote, so its vblanks are on another clock"))?;
    let (stream, (family, peer)) =
        DefaultStream::connect(&local).map_err(|cause| failed(&cause))?;
    // A server that wants no cookie needs no authority file.
    let (name, cookie) =
        (get_auth(family, &peer, parsed.display).ok().flatten()).unwrap_or_default();
    let screen = parsed.screen.into();
    Connection::connect_to_stream_with_auth_info(Impatient(stream), screen, name, cookie)
        .map(|connection| (connection, screen))
        .map_err(|cause| failed(&cause))
}

#[derive(Debug)]
pub struct Impatient(DefaultStream);

impl Stream for Impatient {
    fn poll(&self, mode: PollMode) -> io::Result<()> {
        let mut wanted = PollFlags::empty();
        wanted.set(PollFlags::POLLIN, mode.readable());
        wanted.set(PollFlags::POLLOUT, mode.writable());
        match poll(&mut [PollFd::new(self.as_fd(), wanted)], PATIENCE_MS)? {
            0 => Err(io::Error::new(
                ErrorKind::TimedOut,
                "the X server does not answer",
            )),
            _ => Ok(()),
        }
    }

    fn read(&self, bytes: &mut [u8], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.0.read(bytes, fds)
    }

    fn write(&self, bytes: &[u8], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.0.write(bytes, fds)
    }
}

impl AsFd for Impatient {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
