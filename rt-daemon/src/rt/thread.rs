//! Starting the daemon's threads. None takes a signal, since those are the host's to handle.

use super::priority::drop_realtime;
use super::{Grant, Locks, Placement, Wakeup};
use nix::sys::signal::{SigSet, SigmaskHow};
use std::sync::{Arc, OnceLock};
use std::thread::{Builder, JoinHandle};
use std::{fmt, io};

const RT_STACK_BYTES: usize = 256 * 1024;

/// A thread that is told to end, and joined, when this is dropped.
pub struct Worker {
    end: Box<dyn Fn() + Send + Sync>,
    handle: Option<JoinHandle<()>>,
}

impl Worker {
    /// At normal priority, whatever the caller's is. `end` must make `body` return.
    pub fn spawn(
        name: &str,
        body: impl FnOnce() + Send + 'static,
        end: impl Fn() + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let body = || {
            drop_realtime();
            body();
        };
        Self::build(Builder::new().name(name.into()), body, end)
    }

    fn build(
        builder: Builder,
        body: impl FnOnce() + Send + 'static,
        end: impl Fn() + Send + Sync + 'static,
    ) -> io::Result<Self> {
        // The thread inherits the mask, so there is no moment at which it could take a signal.
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        let handle = builder.spawn(body);
        mask.thread_set_mask()?;
        Ok(Self {
            end: Box::new(end),
            handle: Some(handle?),
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        (self.end)();
        // A thread that panicked has said so already.
        let _ = self.handle.take().map(JoinHandle::join);
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.handle.fmt(f)
    }
}

/// A [`Worker`] with a real-time placement, or the nearest that the system allows.
#[derive(Debug)]
pub struct RtThread {
    grant: Grant,
    _worker: Worker,
}

impl RtThread {
    /// Returns once the thread is placed and its memory locked. From then on it runs only `body`.
    pub fn spawn(
        name: &str,
        placement: Placement,
        body: impl FnMut() + Send + 'static,
        end: impl Fn() + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let (ready, grant) = (Wakeup::new()?, Arc::new(OnceLock::new()));
        let (thread_ready, thread_grant) = (ready.clone(), grant.clone());
        let mut body = Box::new(body);
        let placed_body = move || {
            let mut locks = Locks::default();
            locks.lock(&*body);
            locks.lock_stack();
            thread_grant.get_or_init(|| placement.take(locks.complete()));
            thread_ready.wake();
            body();
        };
        let builder = Builder::new().name(name.into()).stack_size(RT_STACK_BYTES);
        let worker = Worker::build(builder, placed_body, end)?;
        ready.wait(None);
        Ok(Self {
            grant: *grant.wait(),
            _worker: worker,
        })
    }

    pub fn grant(&self) -> Grant {
        self.grant
    }
}
