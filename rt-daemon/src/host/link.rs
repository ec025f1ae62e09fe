//! One connection to a daemon: a request goes out, and its answer is waited for.

use crate::rt::wait_readable;
use crate::{Error, Status};
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use vpace_uapi::control::{Frame, MAX_FRAMES_PER_ANSWER, MAX_STATUS_BYTES, Reply, Request, Target};
use vpace_uapi::os::{Address, Mapping, Socket, now};
use vpace_uapi::wire::DecodeError;
use vpace_uapi::{Instant, Span};

const PATIENCE: Span = Span::from_secs(3);

pub fn connect(address: &Address) -> Result<Socket, Error> {
    Socket::connect(address).map_err(|cause| match cause.kind() {
        ErrorKind::ConnectionRefused | ErrorKind::NotFound => Error::NotRunning((*address).into()),
        ErrorKind::WouldBlock => Error::Unresponsive,
        _ => Error::system(&format!("connect to {address}"))(cause),
    })
}

/// A closed connection is left for the next read to find, as the daemon may have said why.
pub fn send_packet(socket: &Socket, packet: &[u8]) -> Result<(), Error> {
    match socket.send(packet).map_err(Error::of_socket) {
        Err(Error::Stopped) => Ok(()),
        result => result,
    }
}

#[derive(Debug)]
pub struct Link {
    socket: Socket,
    /// Requests whose answers have not been read. All but the last were given up on.
    unanswered: u32,
    last_frame: u64,
    /// Those that have come, and that nobody has taken.
    frames: Vec<Frame>,
    pub target: Target,
}

/// The packet that ends an answer, as read and as it came, and the descriptor that came with it.
type Answer = (Reply, Vec<u8>, Option<OwnedFd>);

impl Link {
    /// The connection, the daemon's page, and whether the daemon takes vblanks.
    pub fn join(address: &Address) -> Result<(Self, Mapping, bool), Error> {
        let mut link = Self {
            socket: connect(address)?,
            unanswered: 0,
            last_frame: 0,
            frames: Vec::new(),
            target: Target::default(),
        };
        let (Reply::Joined { takes_vblanks }, _, Some(fd)) = link.ask(&Request::Join)? else {
            return Err(Error::garbled("it came without a page"));
        };
        let page = Mapping::open(fd).map_err(Error::system("map the daemon's page"))?;
        Ok((link, page, takes_vblanks))
    }

    pub fn order(&mut self, request: &Request) -> Result<(), Error> {
        self.ask(request).map(drop)
    }

    pub fn order_with(&mut self, request: &Request, file: BorrowedFd) -> Result<(), Error> {
        (self.socket.send_with_fd(&request.encode(), file)).map_err(Error::of_socket)?;
        self.answer().map(drop)
    }

    pub fn status(&mut self, wake: bool) -> Result<Status, Error> {
        let (_, packet, _) = self.ask(&Request::Status { wake })?;
        let json = packet.strip_prefix(&Reply::Status.encode()[..]);
        serde_json::from_slice(json.unwrap_or_default()).map_err(Error::garbled)
    }

    pub fn frames(&mut self) -> Result<Vec<Frame>, Error> {
        loop {
            let (after, before) = (self.last_frame, self.frames.len());
            self.ask(&Request::Frames { after })?;
            if self.frames.len() - before < MAX_FRAMES_PER_ANSWER {
                return Ok(std::mem::take(&mut self.frames));
            }
        }
    }

    fn ask(&mut self, request: &Request) -> Result<Answer, Error> {
        send_packet(&self.socket, &request.encode_with(&self.target))?;
        self.answer()
    }

    fn answer(&mut self) -> Result<Answer, Error> {
        let deadline = now() + PATIENCE;
        self.unanswered += 1;
        let mut buffer = vec![0; MAX_STATUS_BYTES];
        loop {
            let answer = self.read_answer(&mut buffer, deadline)?;
            self.unanswered -= 1;
            match answer.0 {
                _ if self.unanswered > 0 => {}
                Reply::Refused { why } => return Err(Error::Protocol(why.to_string())),
                _ => return Ok(answer),
            }
        }
    }

    fn read_answer(&mut self, buffer: &mut [u8], deadline: Instant) -> Result<Answer, Error> {
        let mut skipped = None;
        loop {
            wait_readable([Some(self.socket.as_fd())], Some(deadline));
            let (packet, fd) = match (self.socket.receive_with_fd(buffer), skipped) {
                // The end of a connection that was closed with a request unread comes first.
                (Err(cause), _) if cause.kind() == ErrorKind::ConnectionReset => continue,
                (Err(cause), Some(unknown)) if cause.kind() == ErrorKind::WouldBlock => {
                    return Err(Error::garbled(unknown));
                }
                (received, _) => received.map_err(Error::of_socket)?,
            };
            match Reply::decode(packet) {
                Err(unknown @ DecodeError::Kind(_)) => skipped = Some(unknown),
                Err(cause) => return Err(Error::garbled(cause)),
                Ok(Reply::Full) => return Err(Error::Full),
                Ok(Reply::Frame { serial, frame }) if serial > self.last_frame => {
                    self.last_frame = serial;
                    self.frames.push(frame);
                }
                Ok(Reply::Frame { .. }) => {}
                Ok(reply) => return Ok((reply, packet.to_vec(), fd)),
            }
        }
    }
}
