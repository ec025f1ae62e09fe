//! A shim's link to the world outside the game: the daemon, standard error and the frame log.
//!
//! One helper thread does all of that I/O. The game's threads only read the page and push into a
//! ring per swapchain, which drops when full; they never wait for the helper on a frame's path.

mod announcer;
mod connection;
mod events;
mod frame_log;
mod helper;
mod pages;
mod player;

pub use events::{Notice, Outbox, Window};
pub use pages::{Orders, PageReader};

use crate::descriptors::spawn_apart;
use crate::keyboard::Keyboard;
use crate::options::OPTIONS;
use crate::platform::{self, Process};
use events::{Inbox, Request, Shared};
use ringbuf::HeapRb;
use ringbuf::traits::Split;
use std::io;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;
use vpace_shim_core::{ImageCounts, ModeSet, Plan, plan_swapchain};
use vpace_uapi::client::Engine;
use vpace_uapi::os::{now, sleep_until};
use vpace_uapi::{Cap, Instant, PresentMode, Record, Span};

/// The helper empties a busy ring every 40 ms, so this carries 12,000 frames a second.
const RING_EVENTS: usize = 512;
const FIRST_GRID_WAIT: Span = Span::from_ms(250);
/// How long an exit waits for the last rows to reach the log.
const FLUSH_WAIT: Duration = Duration::from_millis(250);

/// One per process, from its first swapchain to its end.
pub struct Link {
    shared: &'static Shared,
    requests: mpsc::Sender<Request>,
    swapchains_opened: AtomicU32,
    first_grid_by: OnceLock<Instant>,
    process: Process,
    in_child: OnceLock<Box<Link>>,
}

static FIRST: OnceLock<Box<Link>> = OnceLock::new();

impl Link {
    pub fn get() -> &'static Self {
        Self::place().get_or_init(|| Box::new(Self::start()))
    }

    /// Of this process's link, which comes after those of the processes that it was forked from.
    fn place() -> &'static OnceLock<Box<Self>> {
        let mut place = &FIRST;
        while let Some(parents) = place.get().filter(|it| it.process != Process::this()) {
            place = &parents.in_child;
        }
        place
    }

    fn start() -> Self {
        let shared: &'static Shared = Box::leak(Box::default());
        let (requests, inbox) = mpsc::channel();
        platform::at_exit(flush_at_exit);
        let give_up = move |error: io::Error| {
            platform::say(&format!(
                "cannot start its helper ({error}); only VPACE_CAP applies"
            ));
            shared.tried.store(true, Ordering::Release);
        };
        let help = move || helper::run(shared, inbox).unwrap_or_else(give_up);
        spawn_apart("vpace-link", help).unwrap_or_else(give_up);
        Self {
            shared,
            requests,
            swapchains_opened: AtomicU32::new(0),
            first_grid_by: OnceLock::new(),
            process: Process::this(),
            in_child: OnceLock::new(),
        }
    }

    pub(crate) fn reader(&self) -> PageReader {
        PageReader::new(&self.shared.pages)
    }

    pub(crate) fn keyboard(&self) -> &'static Keyboard {
        &self.shared.keyboard
    }

    fn ask(&self, request: Request) {
        let _ = self.requests.send(request);
        self.shared.keyboard.bell.pull();
    }

    /// The mode and the images for a new swapchain.
    pub fn plan_swapchain(
        &self,
        requested: PresentMode,
        offered: ModeSet,
        images: ImageCounts,
    ) -> Plan {
        let record = self.record();
        plan_swapchain(
            now(),
            &record,
            &OPTIONS.settings,
            requested,
            offered,
            images,
        )
    }

    /// The page, for setting a swapchain up.
    pub(crate) fn record(&self) -> Record {
        self.await_first_grid();
        *self.reader().read()
    }

    /// Gives the daemon a moment before the first swapchain, whose mode may be fixed for good.
    fn await_first_grid(&self) {
        if self.swapchains_opened.load(Ordering::Relaxed) > 0 {
            return;
        }
        let deadline = *self.first_grid_by.get_or_init(|| now() + FIRST_GRID_WAIT);
        let mut reader = self.reader();
        while now() < deadline {
            // Acquire: pairs with the helper's store, made after it has attached the page.
            if self.shared.tried.load(Ordering::Acquire) {
                let record = reader.read();
                let cap = record.cap.or(OPTIONS.settings.cap);
                let grid_matters =
                    cap.is_some_and(|cap| cap != Cap::Off) && !OPTIONS.settings.observe;
                if !grid_matters || !record.grid_expected || record.note_at(now()).is_some() {
                    return;
                }
            }
            sleep_until(now() + Span::from_ms(1));
        }
    }

    /// Tells the helper of a new swapchain. Dropping the result tells it of the end.
    pub(crate) fn open(&self, window: Window, feedback: bool, engine: Engine) -> Outbox {
        let swapchain = self.swapchains_opened.fetch_add(1, Ordering::Relaxed) + 1;
        let (ring, events) = HeapRb::new(RING_EVENTS).split();
        self.ask(Request::Open(Inbox {
            swapchain,
            window,
            feedback,
            engine,
            events,
        }));
        Outbox {
            swapchain,
            ring,
            shared: self.shared,
        }
    }

    /// For use off the per-frame path, where there may be no swapchain.
    pub fn say(&self, notice: &Notice) {
        if let Some(text) = notice.raise() {
            self.ask(Request::Say(text));
        }
    }

    /// Waits, briefly, until what has been reported so far is written.
    pub fn flush() {
        if let Some(link) = Self::place().get() {
            let (done, wait) = mpsc::channel();
            link.ask(Request::Flush(done));
            let _ = wait.recv_timeout(FLUSH_WAIT);
        }
    }
}

extern "C" fn flush_at_exit() {
    crate::shielded(|| platform::contain(Link::flush));
}
