//! A headless Wayland compositor with an exact vblank grid, which records what it showed.
//!
//! Its vblanks fall at whole multiples of the period on `CLOCK_MONOTONIC`. On its own it is a plain,
//! honest compositor; with [`Options::host`] it embeds vpace, and `host.rs` is the worked example.

mod compositor;
mod gamescope;
mod host;
mod photodiode;
mod protocol;
mod scanout;
pub mod score;
mod window;
mod wire;

pub use host::Embedding;
pub use photodiode::Flash;
pub use scanout::{Refresh, Vblank};

use crate::latch_point::LatchModel;
use anyhow::{Context, Result, anyhow};
use compositor::Compositor;
use nix::sys::eventfd::{EfdFlags, EventFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use tempfile::TempDir;
use thread_priority::{
    RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy,
    set_thread_priority_and_policy, thread_native_id,
};
use vpace_uapi::latch::HoldCounters;
use vpace_uapi::{Grid, Instant, PresentMode, Span};
use wayland_server::ListeningSocket;

/// The vblanks of a panel that refreshes `hz` times a second.
pub fn grid(hz: f64) -> Result<Grid> {
    (Grid::new(Instant::default(), Span::from_hz(hz)))
        .with_context(|| format!("{hz} is no refresh rate: give 10 to 1000 Hz"))
}

#[derive(Clone, Debug)]
pub struct Options {
    pub grid: Grid,
    pub latch: LatchModel,
    /// Seeds the draw times that move the latch.
    pub seed: u64,
    /// Where to listen; by default in a folder of the panel's own.
    pub socket: Option<PathBuf>,
    pub host: Option<Embedding>,
}

impl Options {
    pub fn new(hz: f64) -> Result<Self> {
        Ok(Self {
            grid: grid(hz)?,
            latch: LatchModel::Moving,
            seed: 1,
            socket: None,
            host: None,
        })
    }
}

/// What can be changed while the panel runs.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Grid(Grid),
    Refresh(Refresh),
    Latch(LatchModel),
}

/// Ways in which some real compositors differ from the panel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Quirk {
    /// The feedback's sequence number counts the window's frames, not vblanks
    CountsFrames,
    /// Frame callbacks are sent at the vblank, not at the latch
    CallbacksAtVblank,
    /// It has tearing control, so Mesa offers the immediate mode. Like a window on a desktop, it never tears
    OffersTearing,
}

enum Order {
    Change(Change),
    Quirk(Quirk),
}

/// Where the windows record what became of their commits.
#[derive(Clone)]
struct Log {
    commits: Sender<Commit>,
    flashes: Sender<Flash>,
}

/// One commit with a buffer, which is one present of a Vulkan game.
#[derive(Clone, Copy, Debug)]
pub struct Commit {
    pub pid: u32,
    pub mode: PresentMode,
    pub committed: Instant,
    /// `None` if it was discarded.
    pub shown: Option<Vblank>,
    /// The window's totals just before this commit.
    pub hold: HoldCounters,
}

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
            if let Err(error) = compositor.serve(listener, changes_out, &woken) {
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
