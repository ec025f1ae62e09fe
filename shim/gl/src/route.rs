//! Where each hook calls down to.
//!
//! One process can hold several functions of one name: the system's, an overlay's, and those of an
//! EGL that the game brings. So each hook comes in several copies, and each copy has its own route.

use crate::linker::{self, Pointer};
use crate::objects::Objects;
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A function that finds no copy free is left unhooked.
pub const COPIES: usize = 6;

/// One implementation of GLX, EGL or Xlib, known by the address of a function that no overlay replaces.
#[derive(Clone, Copy, PartialEq)]
pub struct Library(Pointer);

fn landmark_of(hook: &CStr) -> &'static CStr {
    match hook.to_bytes() {
        [b'e', ..] => c"eglGetCurrentContext",
        [b'g', ..] => c"glXGetCurrentContext",
        _ => c"XFlush",
    }
}

impl Library {
    /// The one in which a call of `function` from `caller` ends. An overlay's has none of its own.
    pub fn of(function: Pointer, hook: &CStr, caller: Pointer) -> Self {
        let name = landmark_of(hook);
        let found = linker::beside(function, name)
            .or_else(|| Objects::list(name).linked_from(caller, name));
        Self(found.unwrap_or(null_mut()))
    }

    /// # Safety
    /// `handle` is one that `dlsym` takes.
    pub unsafe fn behind(handle: Pointer, hook: &CStr) -> Option<Self> {
        // SAFETY: the caller's promise.
        let found = unsafe { linker::symbol(handle, landmark_of(hook)) };
        (!found.is_null()).then_some(Self(found))
    }

    pub fn landmark(self) -> Pointer {
        self.0
    }

    /// A way to its own functions, past every hook. Each is null if it is missing.
    pub fn symbols(self) -> impl Fn(&CStr) -> Pointer {
        let handle = linker::pin(self.0);
        // SAFETY: the handle stays open.
        move |name| handle.map_or(null_mut(), |handle| unsafe { linker::symbol(handle, name) })
    }
}

/// What a hook is given besides the game's arguments.
#[derive(Clone, Copy)]
pub struct Below<F> {
    pub call: F,
    pub library: Library,
}

pub struct Route {
    function: AtomicPtr<c_void>,
    library: AtomicPtr<c_void>,
}

impl Route {
    pub const fn new() -> Self {
        Self {
            function: AtomicPtr::new(null_mut()),
            library: AtomicPtr::new(null_mut()),
        }
    }

    /// # Safety
    /// `F` is the type of the function that this route is for.
    #[inline]
    pub unsafe fn below<F: Copy>(&self) -> Option<Below<F>> {
        // Acquire: pairs with the exchange in `claim`.
        // SAFETY: the caller's promise.
        let call = unsafe { linker::function(self.function.load(Acquire)) }?;
        let library = Library(self.library.load(Relaxed));
        Some(Below { call, library })
    }

    /// Whether it now leads to `function`. A route never changes, so its libraries stay loaded.
    pub fn claim(&self, function: Pointer, library: Library) -> bool {
        let set = |place: &AtomicPtr<c_void>, to| {
            let before = place.compare_exchange(null_mut(), to, Release, Relaxed);
            before.err().is_none_or(|before| before == to)
        };
        let claimed = set(&self.library, library.0) && set(&self.function, function);
        if claimed {
            linker::pin(function);
            linker::pin(library.0);
        }
        claimed
    }
}
