//! Present's NotifyMSC, spoken by hand on the socket because `x11rb` allocates for each event.

use super::soft_clock::{SoftClock, TimerWatch};
use crate::fit::{Fit, Sample};
use crate::source::Fault;
use nix::errno::Errno;
use nix::sys::socket::{MsgFlags, recv, send};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use vpace_uapi::{Instant, Span};
use x11rb::protocol::present::{COMPLETE_NOTIFY_EVENT, CompleteNotifyEvent, NotifyMSCRequest};
use x11rb::protocol::xproto::GE_GENERIC_EVENT;
use x11rb::x11_utils::TryParse;

const REQUEST_BYTES: usize = 40;
const DIVISOR_BYTES: std::ops::Range<usize> = 24..32;
const HEADER_BYTES: usize = 32;
const EVENT_BYTES: usize = 40;

#[derive(Debug)]
pub struct X11Tap {
    socket: OwnedFd,
    request: [u8; REQUEST_BYTES],
    nominal: Option<Span>,
    decoder: Decoder,
    soft_clock: SoftClock,
    timer_watch: TimerWatch,
    stride: Stride,
}

impl X11Tap {
    /// Takes a connection with nothing left to read, on which `window` has CompleteNotify selected.
    pub fn new(
        socket: OwnedFd,
        present_opcode: u8,
        window: u32,
        nominal: Option<Span>,
    ) -> Result<Self, Fault> {
        // A target in the past and a divisor of 1 mean the next vblank.
        let next_vblank = NotifyMSCRequest {
            window,
            serial: 0,
            target_msc: 0,
            divisor: 1,
            remainder: 0,
        };
        let (parts, _) = next_vblank.serialize(present_opcode);
        let tap = Self {
            socket,
            request: parts.concat().try_into().map_err(|_| Errno::EINVAL)?,
            nominal,
            decoder: Decoder::new(present_opcode),
            soft_clock: SoftClock::default(),
            timer_watch: TimerWatch::default(),
            stride: Stride::default(),
        };
        tap.ask()?;
        Ok(tap)
    }

    pub fn read(&mut self) -> Result<Option<Sample>, Fault> {
        let mut bytes = [0; 256];
        let length = match recv(self.socket.as_raw_fd(), &mut bytes, MsgFlags::MSG_DONTWAIT) {
            Ok(0) | Err(Errno::ECONNRESET) => return Err(Fault::Closed),
            Err(Errno::EAGAIN) => return Ok(None),
            result => result?,
        };
        let Some(event) = self.decoder.take(&bytes[..length])? else {
            return Ok(None);
        };
        if let Some(vblanks) = self.stride.after(event.ust, event.msc) {
            self.request[DIVISOR_BYTES].copy_from_slice(&vblanks.to_ne_bytes());
        }
        self.ask()?;
        let at_us = match self.nominal {
            Some(_) if self.timer_watch.is_timer(event.ust, event.msc) => {
                return Err(Fault::MadeUp);
            }
            Some(_) => event.ust,
            None => self.soft_clock.vblank_us(event.ust, event.msc),
        };
        Ok(Some(Sample {
            at: Instant::from_ns(at_us.saturating_mul(1_000)),
            sequence: Some(event.msc),
            nominal: self.nominal,
        }))
    }

    fn ask(&self) -> Result<(), Fault> {
        let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL;
        match send(self.socket.as_raw_fd(), &self.request, flags) {
            Ok(REQUEST_BYTES) => Ok(()),
            Ok(_) | Err(Errno::EPIPE) => Err(Fault::Closed),
            Err(errno) => Err(errno.into()),
        }
    }
}

impl AsFd for X11Tap {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

/// Each sample wakes the server as well as the daemon, and a settled fit needs no more of them
/// than a 60 Hz display gives.
#[derive(Debug, Default)]
struct Stride {
    first: (u64, u64),
    samples: u64,
}

impl Stride {
    const AFTER_SAMPLES: u64 = 2 * Fit::SETTLED;
    const LONGEST_US: u64 = 17_000;

    /// Once: how many vblanks apart the samples are to be from now on.
    fn after(&mut self, timestamp_us: u64, counter: u64) -> Option<u64> {
        self.samples += 1;
        if self.samples == 1 {
            self.first = (timestamp_us, counter);
        }
        if self.samples != Self::AFTER_SAMPLES {
            return None;
        }
        let elapsed_us = timestamp_us.checked_sub(self.first.0)?;
        let period_us = elapsed_us.checked_div(counter.checked_sub(self.first.1)?)?;
        Some(Self::LONGEST_US.checked_div(period_us)?.clamp(1, 16))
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

    /// The last vblank that these bytes complete. Every client also gets events that it never
    /// asked for, such as a change of keyboard; those are passed over.
    fn take(&mut self, bytes: &[u8]) -> Result<Option<CompleteNotifyEvent>, Fault> {
        let mut newest = None;
        for &byte in bytes {
            if self.seen < EVENT_BYTES as u64 {
                self.packet[self.seen as usize] = byte;
            }
            self.seen += 1;
            if self.seen >= HEADER_BYTES as u64 && self.seen == self.packet_bytes() {
                self.seen = 0;
                newest = self.vblank()?.or(newest);
            }
        }
        Ok(newest)
    }

    fn packet_bytes(&self) -> u64 {
        let [kind, _, _, _, a, b, c, d, ..] = self.packet;
        let extra_words = match kind {
            GE_GENERIC_EVENT => u32::from_ne_bytes([a, b, c, d]),
            _ => 0,
        };
        HEADER_BYTES as u64 + 4 * u64::from(extra_words)
    }

    fn vblank(&self) -> Result<Option<CompleteNotifyEvent>, Fault> {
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
                .filter_map(|bytes| Some(decoder.take(bytes).unwrap()?.msc))
                .collect();
            assert_eq!(counters, [7, 8], "reads of {cut} bytes");
        }
    }

    #[test]
    fn a_quick_display_is_sampled_at_about_60_hz_once_the_fit_has_settled() {
        let strides = |hz: u64| {
            let mut stride = Stride::default();
            Vec::from_iter((500..900).filter_map(|n| stride.after(n * 1_000_000 / hz, n)))
        };
        assert_eq!(
            [50, 60, 120, 144, 240].map(strides),
            [[1], [1], [2], [2], [4]]
        );
        let request = NotifyMSCRequest {
            divisor: 4,
            ..Default::default()
        };
        let bytes = request.serialize(OPCODE).0.concat();
        assert_eq!(bytes[DIVISOR_BYTES], 4u64.to_ne_bytes());
    }

    #[test]
    fn an_error_from_the_server_ends_the_tap() {
        let mut error = [0; 32];
        error[1] = 3;
        let fault = Decoder::new(OPCODE).take(&error).err();
        assert_eq!(fault, Some(Fault::Refused(3)));
    }
}
