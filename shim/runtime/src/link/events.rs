//! What passes between the game's threads and the helper thread.

use super::pages::Attachment;
use crate::keyboard::Keyboard;
use ringbuf::traits::Producer;
use ringbuf::{HeapCons, HeapProd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use vpace_shim_core::Finished;
use vpace_uapi::census::Census;
use vpace_uapi::client::{Details, Engine};
use vpace_uapi::message::WindowSystem;

/// Something that a shim tells the user at most once. Raising one allocates nothing.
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
    pub(super) fn raise(&self) -> Option<&'static str> {
        (!self.raised.swap(true, Relaxed)).then_some(self.text)
    }
}

/// What the daemon needs to know of a swapchain to pick the right vblanks.
#[derive(Clone, Copy)]
pub struct Window {
    pub system: WindowSystem,
    /// 0 off X11.
    pub x11_id: u32,
}

impl Window {
    pub const OTHER: Self = Self {
        system: WindowSystem::Other,
        x11_id: 0,
    };
}

pub enum Event {
    Frame(Finished),
    /// `series` is the first swapchain of those that handed these counters on.
    Census {
        series: u32,
        census: Census,
        details: Details,
    },
    Say(&'static str),
}

/// One swapchain's ring, from the helper's end.
pub struct Inbox {
    pub swapchain: u32,
    pub window: Window,
    pub feedback: bool,
    pub engine: Engine,
    pub events: HeapCons<Event>,
}

pub enum Request {
    Open(Inbox),
    Say(&'static str),
    /// Dropping the sender answers it.
    Flush(mpsc::Sender<()>),
}

/// What the helper and the game's threads tell each other without a ring.
#[derive(Default)]
pub struct Shared {
    pub pages: Attachment,
    pub keyboard: Keyboard,
    /// The helper has had its first try at the daemon.
    pub tried: AtomicBool,
    pub events_dropped: AtomicBool,
}

/// One swapchain's end of the link. Nothing here allocates, locks or makes a syscall.
pub struct Outbox {
    pub(super) swapchain: u32,
    pub(super) ring: HeapProd<Event>,
    pub(super) shared: &'static Shared,
}

impl Outbox {
    pub fn swapchain(&self) -> u32 {
        self.swapchain
    }

    pub fn frame(&mut self, frame: Finished) {
        self.push(Event::Frame(frame));
    }

    pub fn census(&mut self, series: u32, census: Census, details: Details) {
        self.push(Event::Census {
            series,
            census,
            details,
        });
    }

    pub fn say(&mut self, notice: &Notice) {
        if let Some(text) = notice.raise() {
            self.push(Event::Say(text));
        }
    }

    fn push(&mut self, event: Event) {
        if self.ring.try_push(event).is_err() {
            self.shared.events_dropped.store(true, Relaxed);
        }
    }
}
