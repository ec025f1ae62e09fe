//! One function that this library stands in for. It has a copy for each definition that the game uses.

use crate::linker::{self, Pointer};
use crate::objects::{self, Objects};
use crate::route::{COPIES, Library, Route};
use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::*};
use vpace_shim_runtime::{contain, shielded};

pub struct Hook {
    pub name: &'static CStr,
    pub is_exported: bool,
    pub routes: [Route; COPIES],
    copies: [Pointer; COPIES],
    /// Each is a digest of a linked call, with the number of its copy in the lowest byte.
    calls: [AtomicU64; 8],
    calls_seen: AtomicUsize,
}

// SAFETY: the pointers are to functions.
unsafe impl Sync for Hook {}

/// For a linked call with nothing below it.
extern "C" fn nothing() -> usize {
    0
}

#[inline(always)]
fn digest(caller: Pointer, salt: usize) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    ((caller.addr() as u64).wrapping_mul(ODD).rotate_left(32) ^ salt as u64).wrapping_mul(ODD) >> 8
}

impl Hook {
    pub const fn new(name: &'static str, is_exported: bool, copies: [Pointer; COPIES]) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else {
            unreachable!()
        };
        Self {
            name,
            is_exported,
            routes: [const { Route::new() }; COPIES],
            copies,
            calls: [const { AtomicU64::new(0) }; 8],
            calls_seen: AtomicUsize::new(0),
        }
    }

    /// What the game gets in place of `found`, which has this name.
    pub fn stand_in(&self, found: Pointer, library: impl FnOnce() -> Library) -> Pointer {
        // An overlay's own list of hooks may name ours, which lead on to it.
        let copy = || {
            let is_wanted = !found.is_null() && !linker::is_ours(found) && !linker::is_data(found);
            is_wanted.then(|| self.claim(found, library()))?
        };
        let copy = contain(copy).flatten();
        linker::clear_error();
        copy.map_or(found, |copy| self.copies[copy])
    }

    fn claim(&self, function: Pointer, library: Library) -> Option<usize> {
        (self.routes.iter()).position(|route| route.claim(function, library))
    }

    /// Who takes a linked call. Its place and the linker's state tell it from any other.
    #[inline(always)]
    pub fn linked(&self, caller: Pointer) -> Pointer {
        shielded(|| self.link(caller, digest(caller, objects::generation())))
    }

    /// The same for a call of every frame, which must not take the linker's lock. A display belongs
    /// to one library, which stays loaded.
    #[inline(always)]
    pub fn linked_on(&self, display: Pointer, caller: Pointer) -> Pointer {
        let call = digest(caller, display.addr());
        match self.known(call) {
            Some(copy) => copy,
            None => shielded(|| self.link(caller, call)),
        }
    }

    /// It runs outside the shield.
    #[inline(always)]
    fn known(&self, call: u64) -> Option<Pointer> {
        for known in &self.calls {
            // Acquire: pairs with the store in `link`, made after the route was claimed.
            let known = known.load(Acquire);
            if known >> 8 == call {
                return self.copies.get(usize::from(known as u8)).copied();
            }
        }
        None
    }

    #[cold]
    fn link(&self, caller: Pointer, call: u64) -> Pointer {
        let search = || {
            let found = Objects::list(self.name).linked_from(caller, self.name)?;
            let Some(copy) = self.claim(found, Library::of(found, self.name, caller)) else {
                return Some(found);
            };
            let oldest = self.calls_seen.fetch_add(1, Relaxed) % self.calls.len();
            self.calls[oldest].store(call << 8 | copy as u64, Release);
            Some(self.copies[copy])
        };
        self.known(call).unwrap_or_else(|| {
            let found = contain(search).flatten();
            linker::clear_error();
            found.unwrap_or(nothing as Pointer)
        })
    }
}
