//! A real daemon in this process, which tells when its threads handled each vblank.

use anyhow::{Context, Result};
use std::sync::mpsc::{self, Receiver};
use vpace_rt_daemon::internals::Timing;
use vpace_rt_daemon::{Host, Level, Notes, Options, Source};
use vpace_uapi::os::Address;

/// 16 s of vblanks at the highest rate.
const CAPACITY: usize = 1 << 14;

pub struct ProbedDaemon {
    /// A daemon that nobody listens to rests.
    pub subscriber: Notes,
    pub host: Host,
    timings: Receiver<Timing>,
}

impl ProbedDaemon {
    /// The options of a daemon that only this process knows.
    pub fn options(source: Source) -> Result<Options> {
        let name = format!("@vpace-probe/{}", std::process::id());
        let mut options = Options::new(Address::of_socket(name.as_ref())?);
        options.source = source;
        options.log_level = Some(Level::Warn);
        Ok(options)
    }

    pub fn start(options: Options) -> Result<Self> {
        let (sender, timings) = mpsc::sync_channel(CAPACITY);
        // Nobody waits on the channel, so a send is a few stores and wakes no thread.
        let host = Host::start_probed(options, move |timing| _ = sender.try_send(timing))?;
        Ok(Self {
            subscriber: host.subscribe().context("cannot subscribe to the daemon")?,
            host,
            timings,
        })
    }

    /// The vblanks that were published since the last call.
    pub fn timings(&self) -> Vec<Timing> {
        self.timings.try_iter().collect()
    }
}
