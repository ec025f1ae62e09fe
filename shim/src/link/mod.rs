//! The layer's link to the world outside the game: the daemon, standard error and the frame log.
//!
//! One helper thread does all of that I/O. The game's threads only read the page and push into a
//! ring per swapchain, which drops when full; they never wait for the helper on a frame's path.

mod announcer;
mod connection;
mod frame_log;
mod helper;
mod pages;

pub use pages::PageReader;

use crate::options::OPTIONS;
use crate::pacing::Finished;
use crate::platform;
use pages::Attachment;
use ringbuf::traits::{Producer, Split};
use ringbuf::{HeapCons, HeapProd, HeapRb};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use vpace_uapi::census::Census;
use vpace_uapi::message::WindowSystem;
use vpace_uapi::os::{now, sleep_until};
use vpace_uapi::{Cap, Span};

/// The helper empties each ring every 40 ms, so this carries 12,000 frames a second.
const RING_EVENTS: usize = 512;
const FIRST_GRID_WAIT: Span = Span::from_ms(250);
/// How long an exit waits for the last rows to reach the log.
const FLUSH_WAIT: Duration = Duration::from_millis(250);

/// Something that the layer tells the user at most once. Raising one allocates nothing.
pub struct Notice {
    text: &'static str,
    raised: AtomicBool,
}

impl Notice {
    pub const fn new(text: &'static str) -> Self {
        Self {
            text,
            raised: AtomicBool::new(false),
        }
    }

    /// The text, the first time only.
    fn raise(&self) -> Option<&'static str> {
        (!self.raised.swap(true, Ordering::Relaxed)).then_some(self.text)
    }
}

enum Event {
    Frame(Finished),
    /// `lineage` is the first swapchain of those that handed these counters down.
    Census {
        lineage: u32,
        census: Census,
    },
    Say(&'static str),
}

/// What the daemon needs to know of a swapchain to pick the right vblanks.
#[derive(Clone, Copy)]
pub struct Window {
    pub system: WindowSystem,
    pub x11_id: u32,
    pub feedback: bool,
}

enum Request {
    Open {
        swapchain: u32,
        window: Window,
        events: HeapCons<Event>,
    },
    Say(&'static str),
    /// Dropping the sender answers it.
    Flush(mpsc::Sender<()>),
}

/// What the helper tells the game's threads.
#[derive(Default)]
struct Shared {
    pages: Attachment,
    /// The helper has had its first try at the daemon.
    tried: AtomicBool,
    gamescope_forces_fifo: AtomicBool,
    events_dropped: AtomicBool,
}

/// One per process, from its first swapchain to its end.
pub struct Link {
    shared: &'static Shared,
    requests: mpsc::Sender<Request>,
    swapchains_opened: AtomicU32,
}

static LINK: Mutex<Option<Arc<Link>>> = Mutex::new(None);
/// The process that `LINK` belongs to: a forked child has the memory but not the thread.
static OWNER: AtomicU32 = AtomicU32::new(0);

impl Link {
    pub fn get() -> Arc<Self> {
        let mut link = LINK.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if OWNER.swap(std::process::id(), Ordering::Relaxed) != std::process::id() {
            std::mem::forget(link.take());
        }
        link.get_or_insert_with(|| Arc::new(Self::start())).clone()
    }

    fn start() -> Self {
        let shared: &Shared = Box::leak(Box::default());
        let (requests, inbox) = mpsc::channel();
        platform::install_process_hooks(flush_at_exit);
        if let Err(error) = platform::spawn("vpace-link", move || helper::run(shared, inbox)) {
            platform::say(&format!(
                "cannot start a thread ({error}); only VPACE_CAP applies"
            ));
            shared.tried.store(true, Ordering::Release);
        }
        Self {
            shared,
            requests,
            swapchains_opened: AtomicU32::new(0),
        }
    }

    pub fn reader(&self) -> PageReader {
        PageReader::new(&self.shared.pages)
    }

    /// Gives the daemon a moment before the first swapchain, whose mode may be fixed for good.
    pub fn await_first_grid(&self) {
        if self.swapchains_opened.load(Ordering::Relaxed) > 0 {
            return;
        }
        let deadline = now() + FIRST_GRID_WAIT;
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
    pub fn open(&self, window: Window) -> Outbox {
        let swapchain = self.swapchains_opened.fetch_add(1, Ordering::Relaxed) + 1;
        let (ring, events) = HeapRb::new(RING_EVENTS).split();
        let _ = self.requests.send(Request::Open {
            swapchain,
            window,
            events,
        });
        Outbox {
            swapchain,
            ring,
            shared: self.shared,
        }
    }

    /// For use off the per-frame path, where there may be no swapchain.
    pub fn say(&self, notice: &Notice) {
        if let Some(text) = notice.raise() {
            let _ = self.requests.send(Request::Say(text));
        }
    }

    /// Waits, briefly, until what has been reported so far is written.
    pub fn flush() {
        if OWNER.load(Ordering::Relaxed) == std::process::id() {
            let (done, wait) = mpsc::channel();
            let _ = Self::get().requests.send(Request::Flush(done));
            let _ = wait.recv_timeout(FLUSH_WAIT);
        }
    }
}

extern "C" fn flush_at_exit() {
    let _ = std::panic::catch_unwind(Link::flush);
}

/// One swapchain's end of the link. Nothing here allocates, locks or makes a syscall.
pub struct Outbox {
    swapchain: u32,
    ring: HeapProd<Event>,
    shared: &'static Shared,
}

impl Outbox {
    pub fn swapchain(&self) -> u32 {
        self.swapchain
    }

    pub fn frame(&mut self, frame: Finished) {
        self.push(Event::Frame(frame));
    }

    pub fn census(&mut self, lineage: u32, census: Census) {
        self.push(Event::Census { lineage, census });
    }

    pub fn say(&mut self, notice: &Notice) {
        if let Some(text) = notice.raise() {
            self.push(Event::Say(text));
        }
    }

    /// Whether stock gamescope's limiter is on, for which its layer, below ours, forces FIFO.
    pub fn gamescope_forces_fifo(&self) -> bool {
        self.shared.gamescope_forces_fifo.load(Ordering::Relaxed)
    }

    fn push(&mut self, event: Event) {
        if self.ring.try_push(event).is_err() {
            self.shared.events_dropped.store(true, Ordering::Relaxed);
        }
    }
}
