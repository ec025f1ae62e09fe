//! An open source, as the vblank thread sees it.

use super::drm::DrmReader;
use super::timer::TimerReader;
use super::x11::{X11Reader, XwaylandReader};
use crate::event::{Event, Fault};
use std::os::fd::{AsFd, BorrowedFd};
use vpace_uapi::Instant;

/// Reading one never blocks, locks or allocates, and dropping one only closes it.
#[derive(Debug)]
pub enum Reader {
    Drm(DrmReader),
    X11(X11Reader),
    Xwayland(XwaylandReader),
    Timer(TimerReader),
}

impl Reader {
    /// Call it when the descriptor is readable, or at the deadline. It also asks for the next
    /// sample, which is to be about `stride` vblanks later.
    pub fn read(&mut self, now: Instant, stride: u32) -> Result<Option<Event>, Fault> {
        let sample = match self {
            Self::Drm(reader) => reader.read(stride),
            Self::X11(reader) => reader.read(stride),
            Self::Timer(reader) => reader.read(now, stride),
            Self::Xwayland(reader) => return reader.read(now, stride),
        };
        Ok(sample?.map(Event::Sample))
    }

    pub fn deadline(&self) -> Option<Instant> {
        match self {
            Self::Xwayland(reader) => reader.deadline(),
            _ => None,
        }
    }
}

impl AsFd for Reader {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Self::Drm(reader) => reader.card.as_fd(),
            Self::X11(reader) => reader.connection.as_fd(),
            Self::Xwayland(reader) => reader.connection.as_fd(),
            Self::Timer(reader) => reader.timer.as_fd(),
        }
    }
}
