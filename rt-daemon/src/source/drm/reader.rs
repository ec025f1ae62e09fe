//! CRTC sequence events from a card node. They need no master.

#![allow(unsafe_code)]

use crate::event::Fault;
use crate::fit::Sample;
use drm_ffi::{
    DRM_CRTC_SEQUENCE_NEXT_ON_MISS, DRM_CRTC_SEQUENCE_RELATIVE, DRM_EVENT_CRTC_SEQUENCE,
    drm_crtc_queue_sequence, drm_event_crtc_sequence,
};
use nix::errno::Errno;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, OwnedFd};
use vpace_uapi::{Instant, Span};

nix::ioctl_readwrite!(queue_sequence, b'd', 0x3c, drm_crtc_queue_sequence);

const EVENT_BYTES: usize = size_of::<drm_event_crtc_sequence>();

#[derive(Debug)]
pub struct DrmReader {
    pub card: OwnedFd,
    crtc: u32,
    nominal: Option<Span>,
    /// The card is opened once, so an event that an earlier reader asked for can still arrive.
    token: u64,
}

impl DrmReader {
    pub fn new(card: OwnedFd, crtc: u32, nominal: Option<Span>, token: u64) -> Result<Self, Fault> {
        let reader = Self {
            card,
            crtc,
            nominal,
            token,
        };
        reader.ask(1)?;
        Ok(reader)
    }

    pub fn read(&self, stride: u32) -> Result<Option<Sample>, Fault> {
        let mut bytes = [0; 8 * EVENT_BYTES];
        let length = match nix::unistd::read(&self.card, &mut bytes) {
            Err(Errno::EAGAIN) => return Ok(None),
            result => result?,
        };
        let (events, _) = bytes[..length].as_chunks();
        let Some((at, sequence)) = events.iter().find_map(|event| decode(event, self.token)) else {
            return Ok(None);
        };
        // A CRTC that turns off sends its events early. Asking fails then, so no such time is used.
        self.ask(stride)?;
        Ok(Some(Sample {
            at,
            sequence: Some(sequence),
            nominal: self.nominal,
        }))
    }

    fn ask(&self, stride: u32) -> Result<(), Fault> {
        let mut request = drm_crtc_queue_sequence {
            crtc_id: self.crtc,
            flags: DRM_CRTC_SEQUENCE_RELATIVE | DRM_CRTC_SEQUENCE_NEXT_ON_MISS,
            sequence: stride.into(),
            user_data: self.token,
        };
        // SAFETY: the request is the struct that this ioctl reads and writes.
        match unsafe { queue_sequence(self.card.as_raw_fd(), &mut request) } {
            Ok(_) => Ok(()),
            Err(Errno::EINVAL) => Err(Fault::Off),
            Err(Errno::EOPNOTSUPP) => Err(Fault::Unsupported),
            Err(errno) => Err(errno.into()),
        }
    }
}

/// The time and the counter, if this is a sequence event with that token.
fn decode(event: &[u8; EVENT_BYTES], token: u64) -> Option<(Instant, u64)> {
    let field = |offset: usize| {
        event[offset..]
            .first_chunk()
            .copied()
            .map(u64::from_ne_bytes)
    };
    let kind = u32::from_ne_bytes(*event.first_chunk()?);
    let user_data = field(offset_of!(drm_event_crtc_sequence, user_data))?;
    let time_ns = field(offset_of!(drm_event_crtc_sequence, time_ns))?;
    let sequence = field(offset_of!(drm_event_crtc_sequence, sequence))?;
    (kind == DRM_EVENT_CRTC_SEQUENCE && user_data == token)
        .then_some((Instant::from_ns(time_ns), sequence))
}
