//! Vblanks and margins from a compositor: checked, then sent without blocking or allocating.

use super::link::{connect, send_request};
use crate::Error;
use nix::sys::socket::{MsgFlags, recv};
use std::os::fd::{AsFd, AsRawFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use vpace_uapi::control::{Request, Vblank};
use vpace_uapi::os::{Address, Socket, now};
use vpace_uapi::{Grid, Instant, Span};

/// A compositor may name the vblank that is about to come, which is at most a period away.
const MAX_AHEAD: Span = *Grid::PERIODS.end();
const MAX_AGE: Span = Span::from_secs(10);
const MAX_MARGIN: Span = Span::from_secs(1);

/// Why a vblank or a margin was not taken. Nothing else has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FeedError {
    #[error("the daemon takes no vblanks: start it with the source host or auto")]
    OtherSource,
    #[error("invalid period of {period_ns} ns: a display's is from 950000 to 100000000 ns")]
    Period { period_ns: i64 },
    #[error("the vblank at {at_ns} ns is before the last one, at {last_ns} ns: times must rise")]
    Backwards { at_ns: u64, last_ns: u64 },
    #[error(
        "invalid vblank time {at_ns} ns at {now_ns} ns: use CLOCK_MONOTONIC, \
         from 10 s ago to 0.1 s ahead"
    )]
    Clock { at_ns: u64, now_ns: u64 },
    #[error("invalid margin of {margin_ns} ns: a margin is within 1 s of zero")]
    Margin { margin_ns: i64 },
}

pub fn check_vblank(vblank: &Vblank, now: Instant) -> Result<(), FeedError> {
    if let Some(period) = (vblank.nominal_period).filter(|period| !Grid::PERIODS.contains(period)) {
        let period_ns = period.as_ns();
        return Err(FeedError::Period { period_ns });
    }
    if vblank.at == Instant::default() || !(-MAX_AGE..=MAX_AHEAD).contains(&(vblank.at - now)) {
        let (at_ns, now_ns) = (vblank.at.as_ns(), now.as_ns());
        return Err(FeedError::Clock { at_ns, now_ns });
    }
    Ok(())
}

pub fn check_margin(margin: Span) -> Result<(), FeedError> {
    let margin_ns = margin.as_ns();
    (margin.abs() <= MAX_MARGIN)
        .then_some(())
        .ok_or(FeedError::Margin { margin_ns })
}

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
        send_request(&feed.socket, &Request::Feed)?;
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
        let peek = || {
            recv(
                self.socket.as_fd().as_raw_fd(),
                &mut [0],
                MsgFlags::MSG_PEEK,
            )
        };
        // The first call may only report that the connection was reset.
        peek().or_else(|_| peek()) == Ok(1)
    }
}
