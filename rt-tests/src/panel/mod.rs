//! A headless Wayland compositor with an exact vblank grid, which records what it showed.
//!
//! Its vblanks fall at whole multiples of the period on `CLOCK_MONOTONIC`. On its own it is a plain,
//! honest compositor; with [`Options::host`] it embeds vpace, and `host.rs` is the worked example.

mod compositor;
mod gamescope;
mod host;
mod photodiode;
mod protocol;
mod record;
mod scanout;
pub mod score;
mod server;
mod settings;
mod window;
mod wire;

pub use host::Embedding;
pub use photodiode::Flash;
pub use record::Commit;
pub use scanout::{Refresh, Vblank};
pub use settings::{Change, Options, Quirk, grid};

use anyhow::{Context, Result, anyhow};
use compositor::Compositor;
use nix::sys::eventfd::{EfdFlags, EventFd};
use record::Log;
use settings::Order;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use tempfile::TempDir;
use thread_priority::{
    RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy,
    set_thread_priority_and_policy, thread_native_id,
};
use wayland_server::ListeningSocket;

/// A running panel. Dropping it disconnects its clients.
pub struct Panel {
    socket: PathBuf,
    changes: Option<Sender<Order>>,
    wake: Arc<EventFd>,
    log: Receiver<Commit>,
    flashes: Receiver<Flash>,
    thread: Option<JoinHandle<()>>,
    _folder: TempDir,
}

impl Panel {
    pub fn start(options: Options) -> Result<Self> {
        let folder = TempDir::with_prefix("vpace-panel-")?;
        let socket = (options.socket.clone()).unwrap_or_else(|| folder.path().join("wayland"));
        let listener = ListeningSocket::bind_absolute(socket.clone())
            .with_context(|| format!("cannot listen at {}", socket.display()))?;
        let (changes, changes_out) = mpsc::channel();
        let (log_in, log) = mpsc::channel();
        let (flashes_in, flashes) = mpsc::channel();
        let log_in = Log {
            commits: log_in,
            flashes: flashes_in,
        };
        let wake = Arc::new(EventFd::from_flags(EfdFlags::EFD_CLOEXEC)?);
        let compositor = Compositor::new(&options, log_in);
        let woken = Arc::clone(&wake);
        let serve = move || {
            become_realtime();
            if let Err(error) = server::serve(compositor, listener, changes_out, &woken) {
                eprintln!("vpace-panel: stopped: {error:#}");
            }
        };
        let thread = std::thread::Builder::new().name("vpace-panel".into());
        Ok(Self {
            socket,
            changes: Some(changes),
            wake,
            log,
            flashes,
            thread: Some(thread.spawn(serve)?),
            _folder: folder,
        })
    }

    /// An absolute path, for `WAYLAND_DISPLAY`.
    pub fn socket(&self) -> &Path {
        &self.socket
    }

    pub fn change(&self, change: Change) -> Result<()> {
        self.order(Order::Change(change))
    }

    pub fn add_quirk(&self, quirk: Quirk) -> Result<()> {
        self.order(Order::Quirk(quirk))
    }

    fn order(&self, order: Order) -> Result<()> {
        (self.changes.as_ref())
            .and_then(|changes| changes.send(order).ok())
            .ok_or_else(|| anyhow!("the panel has stopped"))?;
        self.wake.write(1)?;
        Ok(())
    }

    pub fn set_refresh(&self, hz: f64) -> Result<()> {
        self.change(Change::Grid(grid(hz)?))
    }

    /// The commits that were shown or discarded since the last call, in the order they came.
    pub fn commits(&self) -> Vec<Commit> {
        let mut commits: Vec<_> = self.log.try_iter().collect();
        commits.sort_by_key(|commit| commit.committed);
        commits
    }

    /// What the photodiode has seen since the last call, in the order it was shown.
    pub fn flashes(&self) -> Vec<Flash> {
        self.flashes.try_iter().collect()
    }

    /// Stops the panel, which settles every commit, and returns the rest of [`Self::commits`].
    pub fn finish(mut self) -> Vec<Commit> {
        self.stop();
        self.commits()
    }

    fn stop(&mut self) {
        self.changes = None;
        if let (Some(thread), Ok(_)) = (self.thread.take(), self.wake.write(1)) {
            // A panic there has printed its own message.
            let _ = thread.join();
        }
    }
}

impl Drop for Panel {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A display does not wait for a busy CPU, so neither should its stand-in.
fn become_realtime() {
    let fifo = ThreadSchedulePolicy::Realtime(RealtimeThreadSchedulePolicy::Fifo);
    let priority = ThreadPriority::Crossplatform(60.try_into().expect("60 is below 100"));
    if set_thread_priority_and_policy(thread_native_id(), priority, fifo).is_err() {
        eprintln!("vpace-panel: no real-time priority, so a busy machine will delay the latch");
    }
}
