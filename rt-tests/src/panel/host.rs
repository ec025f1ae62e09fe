//! Everything that a compositor does to embed vpace, apart from the latch in `window.rs`.

use super::Vblank;
use std::sync::Arc;
use vpace_rt_daemon::{Error, Host};
use vpace_uapi::latch::Hold;
use vpace_uapi::{Limiter, Span, control};

#[derive(Clone, Debug)]
pub struct Embedding {
    host: Arc<Host>,
    hold: Hold,
    complained: bool,
}

impl Embedding {
    /// Tells the daemon what this compositor offers. The hold acts only under the limiter.
    pub fn new(host: Arc<Host>, limiter: bool, hold: Hold) -> Result<Self, Error> {
        host.announce(limiter, limiter && hold.enabled)?;
        Ok(Self {
            host,
            hold,
            complained: false,
        })
    }

    /// For each new window's latch.
    pub(super) fn hold(&self) -> Hold {
        self.hold
    }

    /// Before each paint: the daemon engages the limiter while a cap is set.
    pub(super) fn limiter(&self) -> Limiter {
        self.host.record().limiter
    }

    /// After a paint that took a commit.
    pub(super) fn latched(&mut self, margin: Span) {
        // A commit that sat through a blank screen says nothing about the lead.
        if margin < Span::from_secs(1) {
            self.say_once(self.host.feed_margin(margin));
        }
    }

    /// At each vblank. `period` is `None` under variable refresh.
    pub(super) fn vblank(&mut self, vblank: Vblank, period: Option<Span>) {
        self.say_once(self.host.feed_vblank(control::Vblank {
            at: vblank.at,
            sequence: Some(vblank.sequence),
            nominal_period: period,
        }));
    }

    /// The display carries on, whatever has become of the daemon.
    fn say_once(&mut self, result: Result<(), Error>) {
        if let Err(error) = result
            && !std::mem::replace(&mut self.complained, true)
        {
            eprintln!("vpace-panel: {error}");
        }
    }
}
