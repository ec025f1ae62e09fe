//! The daemon's socket: packets between processes of one user. No call here blocks.

use super::Address;
use nix::sys::socket::{
    self, AddressFamily, Backlog, ControlMessage, ControlMessageOwned, MsgFlags, SockFlag,
    SockType, sockopt,
};
use std::io::{self, ErrorKind, IoSlice, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

const FLAGS: SockFlag = SockFlag::SOCK_CLOEXEC.union(SockFlag::SOCK_NONBLOCK);
/// The kernel's `SCM_MAX_FD`. With room for that many, none arrives unseen and leaks.
const MAX_DESCRIPTORS: usize = 253;

/// A listening socket, or a connection whose peer has been checked to be this user.
#[derive(Debug)]
pub struct Socket(OwnedFd);

impl Socket {
    fn new() -> io::Result<Self> {
        Ok(Self(socket::socket(
            AddressFamily::Unix,
            SockType::SeqPacket,
            FLAGS,
            None,
        )?))
    }

    pub fn listen(address: &Address) -> io::Result<Self> {
        let listener = Self::new()?;
        socket::bind(listener.0.as_raw_fd(), address.unix())?;
        socket::listen(&listener.0, Backlog::MAXCONN)?;
        Ok(listener)
    }

    /// Fails with `PermissionDenied` for another user's connection.
    #[allow(unsafe_code)]
    pub fn accept(&self) -> io::Result<Self> {
        let fd = socket::accept4(self.0.as_raw_fd(), FLAGS)?;
        // SAFETY: `accept4` has just made this descriptor, and nothing else owns it.
        Self(unsafe { OwnedFd::from_raw_fd(fd) }).checked()
    }

    /// Tries a session's files where its name is out of reach. Fails with `PermissionDenied` where
    /// another user has taken the name.
    pub fn connect(address: &Address) -> io::Result<Self> {
        Self::connect_to(address).or_else(|cause| match cause.kind() {
            ErrorKind::ConnectionRefused => (address.session_files().iter())
                .find_map(|file| Self::connect_to(file).ok())
                .ok_or(cause),
            _ => Err(cause),
        })
    }

    fn connect_to(address: &Address) -> io::Result<Self> {
        let connection = Self::new()?;
        socket::connect(connection.0.as_raw_fd(), address.unix())?;
        connection.checked()
    }

    fn checked(self) -> io::Result<Self> {
        let uid = socket::getsockopt(&self.0, sockopt::PeerCredentials)?.uid();
        if uid != nix::unistd::geteuid().as_raw() {
            let cause = format!("the other end of the socket belongs to user {uid}");
            return Err(io::Error::new(ErrorKind::PermissionDenied, cause));
        }
        Ok(self)
    }

    pub fn peer_pid(&self) -> io::Result<i32> {
        Ok(socket::getsockopt(&self.0, sockopt::PeerCredentials)?.pid())
    }

    /// Fails with `WouldBlock` when the peer is not reading. Never raises `SIGPIPE`.
    pub fn send(&self, packet: &[u8]) -> io::Result<()> {
        socket::send(self.0.as_raw_fd(), packet, MsgFlags::MSG_NOSIGNAL)?;
        Ok(())
    }

    pub fn send_with_fd(&self, packet: &[u8], fd: BorrowedFd) -> io::Result<()> {
        let rights = [ControlMessage::ScmRights(&[fd.as_raw_fd()])];
        let (parts, flags) = ([IoSlice::new(packet)], MsgFlags::MSG_NOSIGNAL);
        socket::sendmsg::<()>(self.0.as_raw_fd(), &parts, &rights, flags, None)?;
        Ok(())
    }

    /// The next packet; any descriptor in it is closed. Fails with `WouldBlock` when there is
    /// none, `UnexpectedEof` when the peer has gone, and `InvalidData` when it does not fit.
    pub fn receive<'a>(&self, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
        let length = socket::recv(self.0.as_raw_fd(), buffer, MsgFlags::MSG_TRUNC)?;
        packet(buffer, length)
    }

    /// Like [`Self::receive`], but keeps a descriptor that came with the packet.
    #[allow(unsafe_code)]
    pub fn receive_with_fd<'a>(
        &self,
        buffer: &'a mut [u8],
    ) -> io::Result<(&'a [u8], Option<OwnedFd>)> {
        let mut control = nix::cmsg_space!([i32; MAX_DESCRIPTORS]);
        let mut parts = [IoSliceMut::new(buffer)];
        let flags = MsgFlags::MSG_TRUNC | MsgFlags::MSG_CMSG_CLOEXEC;
        let message =
            socket::recvmsg::<()>(self.0.as_raw_fd(), &mut parts, Some(&mut control), flags)?;
        let mut kept = None;
        for control in message.cmsgs()? {
            if let ControlMessageOwned::ScmRights(fds) = control {
                for fd in fds {
                    // SAFETY: the kernel has just installed this descriptor for us alone.
                    kept = Some(unsafe { OwnedFd::from_raw_fd(fd) });
                }
            }
        }
        let length = message.bytes;
        Ok((packet(buffer, length)?, kept))
    }
}

fn packet(buffer: &[u8], length: usize) -> io::Result<&[u8]> {
    match buffer.get(..length) {
        Some([]) => Err(ErrorKind::UnexpectedEof.into()),
        Some(packet) => Ok(packet),
        None => Err(io::Error::new(
            ErrorKind::InvalidData,
            "the message is too long",
        )),
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_descriptors_and_the_end_arrive_in_order() {
        let address = Address::of_socket(format!("@socket-test-{}", std::process::id()).as_ref());
        let listener = Socket::listen(address.as_ref().unwrap()).unwrap();
        let client = Socket::connect(&address.unwrap()).unwrap();
        let server = listener.accept().unwrap();
        assert_eq!(server.peer_pid().unwrap() as u32, std::process::id());

        let mut buffer = [0; 4];
        let failure = |result: io::Result<&[u8]>| result.unwrap_err().kind();
        assert_eq!(failure(client.receive(&mut buffer)), ErrorKind::WouldBlock);
        server.send_with_fd(b"one", listener.as_fd()).unwrap();
        server.send(b"too long").unwrap();
        drop(server);
        assert!(matches!(
            client.receive_with_fd(&mut buffer),
            Ok((b"one", Some(_)))
        ));
        assert_eq!(failure(client.receive(&mut buffer)), ErrorKind::InvalidData);
        assert_eq!(
            failure(client.receive(&mut buffer)),
            ErrorKind::UnexpectedEof
        );
    }
}
