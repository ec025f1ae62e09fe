//! What is known of each GLX drawable and EGL surface, from before its first swap to its end.

use crate::context::{Gl, WindowSystem};
use crate::fences::Fences;
use crate::linker::Pointer;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use vpace_shim_core::{Call, Outcome};
use vpace_shim_runtime::registry::{Key, Registry};
use vpace_shim_runtime::{Link, Process, Runner};

/// By display and drawable, or display and surface.
pub static WINDOWS: Registry<Window> = Registry::new();

const UNSET: i32 = i32::MIN;

/// The window system's own object.
#[derive(Clone, Copy, Default)]
pub enum Native {
    X11(u32),
    Wayland {
        display: Pointer,
        surface: Pointer,
    },
    #[default]
    Unknown,
}

// SAFETY: libwayland lets any thread use its objects.
unsafe impl Send for Native {}
// SAFETY: as above.
unsafe impl Sync for Native {}

pub struct Window {
    pub key: Key,
    pub native: Native,
    /// The game's last swap interval.
    wish: AtomicI32,
    /// The driver's, whoever set it.
    pub in_force: AtomicI32,
    /// The address of the context of its last swap.
    pub context: AtomicUsize,
    /// The game's XRender picture of it, or 0.
    pub picture: AtomicU32,
    /// Only ever tried: of two swaps of one window at once, the second goes straight down.
    pub state: Mutex<State>,
}

pub enum State {
    New,
    /// Its first swap will show whether the Vulkan layer sees its frames.
    MaybeVulkan,
    LeftAlone,
    Paced(Box<Paced>),
}

pub struct Paced {
    pub runner: Runner,
    pub system: Box<dyn WindowSystem>,
    pub gl: Option<Gl>,
    pub fences: Fences,
    /// Its frames reach the screen by a copy that follows the swap, and which takes the wait.
    pub is_copied: bool,
    /// The swap whose end is put off until then.
    pub owed: Option<(Call, Outcome)>,
    pub process: Process,
}

impl Window {
    /// In place of any that had this key, and whose end went unseen.
    pub fn add(key: Key, native: Native) -> Arc<Self> {
        if let Some(old) = WINDOWS.remove(key) {
            old.abandon();
        }
        let window = Arc::new(Self {
            key,
            native,
            wish: AtomicI32::new(UNSET),
            in_force: AtomicI32::new(UNSET),
            context: AtomicUsize::new(0),
            picture: AtomicU32::new(0),
            state: Mutex::new(State::New),
        });
        WINDOWS.insert(key, window.clone());
        window
    }

    #[inline]
    pub fn find_or_add(key: Key, native: Native) -> Arc<Self> {
        WINDOWS.get(key).unwrap_or_else(|| Self::add(key, native))
    }

    pub fn wish(&self) -> Option<i32> {
        Some(self.wish.load(Relaxed)).filter(|&interval| interval != UNSET)
    }

    /// The driver has taken the game's interval.
    pub fn game_set(&self, interval: i32) {
        self.wish.store(interval, Relaxed);
        self.in_force.store(interval, Relaxed);
    }

    /// Ends its pacing, so that the next swap starts anew. One that is being swapped carries on.
    pub fn stop(&self) {
        self.end(false);
    }

    /// The same, where a Wayland display may have been closed by now, and so must not be touched.
    pub fn abandon(self: Arc<Self>) {
        self.end(matches!(self.native, Native::Wayland { .. }));
    }

    fn end(&self, leak: bool) {
        let state = (self.state.try_lock()).map(|mut it| std::mem::replace(&mut *it, State::New));
        let Ok(State::Paced(paced)) = state else {
            return;
        };
        if paced.process != Process::this() {
            return std::mem::forget(paced);
        }
        if !leak {
            paced.runner.retire(&());
        }
        paced.runner.close();
        if leak {
            std::mem::forget(paced);
        }
        // Wine and many engines end by `_exit`, which runs no exit handler.
        Link::flush();
    }
}
