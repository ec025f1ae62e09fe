//! X11 spoken by hand on a connection's socket, because `x11rb` allocates for each event.

use crate::event::Fault;
use nix::errno::Errno;
use nix::sys::socket::{MsgFlags, recv, send};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use x11rb::protocol::present::{COMPLETE_NOTIFY_EVENT, CompleteNotifyEvent, NOTIFY_MSC_REQUEST};
use x11rb::protocol::xproto::GE_GENERIC_EVENT;
use x11rb::x11_utils::TryParse;

const HEADER_BYTES: usize = 32;
const EVENT_BYTES: usize = 40;
const REPLY: u8 = 1;

/// A connection on which `window`, its own, has Present's CompleteNotify selected.
#[derive(Debug)]
pub struct RawConnection {
    socket: OwnedFd,
    window: u32,
    decoder: Decoder,
}

/// What one read brought.
#[derive(Debug, Default)]
pub struct Heard {
    /// The last CompleteNotify.
    pub completion: Option<CompleteNotifyEvent>,
    /// An event of the code that the caller named.
    pub other: bool,
}

impl RawConnection {
    /// The connection must have nothing left to read.
    pub fn new(socket: OwnedFd, present_opcode: u8, window: u32) -> Self {
        let decoder = Decoder::new(present_opcode);
        Self {
            socket,
            window,
            decoder,
        }
    }

    /// Asks for a completion at `target`, or once that has passed, at a multiple of `divisor`.
    pub fn notify_msc(&self, target: u64, divisor: u64) -> Result<(), Fault> {
        let mut body = [0; 36];
        body[..4].copy_from_slice(&self.window.to_ne_bytes());
        body[12..20].copy_from_slice(&target.to_ne_bytes());
        body[20..28].copy_from_slice(&divisor.to_ne_bytes());
        self.request([self.decoder.present_opcode, NOTIFY_MSC_REQUEST], &body)
    }

    /// `body` is whole words, and at most 36 bytes.
    pub fn request(&self, opcodes: [u8; 2], body: &[u8]) -> Result<(), Fault> {
        let (mut bytes, length) = ([0; 40], 4 + body.len());
        bytes[..2].copy_from_slice(&opcodes);
        bytes[2..4].copy_from_slice(&(length as u16 / 4).to_ne_bytes());
        bytes[4..length].copy_from_slice(body);
        let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL;
        match send(self.socket.as_raw_fd(), &bytes[..length], flags) {
            Ok(sent) if sent == length => Ok(()),
            Ok(_) | Err(Errno::EPIPE) => Err(Fault::Closed),
            Err(errno) => Err(errno.into()),
        }
    }

    pub fn read(&mut self, other_code: Option<u8>) -> Result<Heard, Fault> {
        let mut bytes = [0; 256];
        let length = match recv(self.socket.as_raw_fd(), &mut bytes, MsgFlags::MSG_DONTWAIT) {
            Ok(0) | Err(Errno::ECONNRESET) => return Err(Fault::Closed),
            Err(Errno::EAGAIN) => 0,
            result => result?,
        };
        self.decoder.take(&bytes[..length], other_code)
    }
}

impl AsFd for RawConnection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

/// Cuts the server's stream into packets, wherever its reads happen to end.
#[derive(Debug)]
struct Decoder {
    present_opcode: u8,
    /// The start of the packet being read.
    packet: [u8; EVENT_BYTES],
    seen: u64,
}

impl Decoder {
    fn new(present_opcode: u8) -> Self {
        Self {
            present_opcode,
            packet: [0; EVENT_BYTES],
            seen: 0,
        }
    }

    /// Every client also gets events that it never asked for, such as a change of keyboard; those
    /// are passed over.
    fn take(&mut self, bytes: &[u8], other_code: Option<u8>) -> Result<Heard, Fault> {
        let mut heard = Heard::default();
        for &byte in bytes {
            if self.seen < EVENT_BYTES as u64 {
                self.packet[self.seen as usize] = byte;
            }
            self.seen += 1;
            if self.seen >= HEADER_BYTES as u64 && self.seen == self.packet_bytes() {
                self.seen = 0;
                heard.completion = self.completion()?.or(heard.completion);
                heard.other |= other_code == Some(self.packet[0]);
            }
        }
        Ok(heard)
    }

    fn packet_bytes(&self) -> u64 {
        let [kind, _, _, _, a, b, c, d, ..] = self.packet;
        let extra_words = match kind {
            GE_GENERIC_EVENT | REPLY => u32::from_ne_bytes([a, b, c, d]),
            _ => 0,
        };
        HEADER_BYTES as u64 + 4 * u64::from(extra_words)
    }

    fn completion(&self) -> Result<Option<CompleteNotifyEvent>, Fault> {
        match self.packet {
            [0, code, ..] => Err(Fault::Refused(code)),
            [GE_GENERIC_EVENT, opcode, ..] if opcode == self.present_opcode => {
                let parsed = CompleteNotifyEvent::try_parse(&self.packet).ok();
                Ok((parsed.map(|(event, _)| event))
                    .filter(|event| event.event_type == COMPLETE_NOTIFY_EVENT))
            }
            _ => Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use x11rb::x11_utils::Serialize;

    const OPCODE: u8 = 147;

    fn vblank(msc: u64) -> [u8; EVENT_BYTES] {
        let event = CompleteNotifyEvent {
            response_type: GE_GENERIC_EVENT,
            extension: OPCODE,
            length: 2,
            event_type: COMPLETE_NOTIFY_EVENT,
            msc,
            ..Default::default()
        };
        event.serialize()
    }

    #[test]
    fn finds_each_vblank_among_other_events_however_the_stream_is_cut() {
        let keyboard_changed = [34; 32];
        let mut long_event = [GE_GENERIC_EVENT; 32 + 4 * 9];
        long_event[4..8].copy_from_slice(&9u32.to_ne_bytes());
        let stream = [&vblank(7)[..], &keyboard_changed, &long_event, &vblank(8)].concat();
        for cut in 1..=64 {
            let mut decoder = Decoder::new(OPCODE);
            let counters: Vec<_> = (stream.chunks(cut))
                .filter_map(|bytes| Some(decoder.take(bytes, None).unwrap().completion?.msc))
                .collect();
            assert_eq!(counters, [7, 8], "reads of {cut} bytes");
        }
    }

    #[test]
    fn an_error_from_the_server_ends_the_reader() {
        let mut error = [0; 32];
        error[1] = 3;
        let fault = Decoder::new(OPCODE).take(&error, None).err();
        assert_eq!(fault, Some(Fault::Refused(3)));
    }
}
