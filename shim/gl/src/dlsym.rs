//! `dlsym`, through which SDL, GLFW, Godot and Wine find the swap. It gives what it would have given
//! without this library, wrapped.
//!
//! glibc takes the meaning of `RTLD_NEXT` and `RTLD_DEFAULT` from its return address, so the
//! exported function forwards.

use crate::entry;
use crate::forward::forward;
use crate::hook::Hook;
use crate::linker::{self, Dlsym, Pointer};
use crate::objects::Objects;
use crate::route::Library;
use libc::{RTLD_DEFAULT, RTLD_NEXT};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use vpace_shim_runtime::contain;

thread_local!(static ANSWER: Cell<Pointer> = const { Cell::new(null_mut()) });

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(handle: Pointer, name: *const c_char) -> Pointer {
    forward!(answerer)
}

unsafe extern "C" fn answerer(handle: Pointer, name: *const c_char, caller: Pointer) -> Dlsym {
    // SAFETY: the name is the caller's own, and so a C string.
    let hook = (!name.is_null()).then(|| entry::find(unsafe { CStr::from_ptr(name) }));
    let answer = |hook| match handle {
        RTLD_DEFAULT | RTLD_NEXT => in_callers_scope(hook, handle, caller),
        // SAFETY: the handle is the caller's own.
        _ => Some(unsafe { in_library(hook, handle, caller) }),
    };
    match hook.flatten().and_then(|hook| contain(|| answer(hook))?) {
        Some(answer) => {
            ANSWER.set(answer);
            give_answer
        }
        None => linker::next_dlsym(),
    }
}

/// It also leaves `dlerror` as that answer would.
unsafe extern "C" fn give_answer(_: Pointer, name: *const c_char) -> Pointer {
    linker::clear_error();
    if ANSWER.get().is_null() {
        // SAFETY: `answerer` has read the name.
        linker::set_error(unsafe { CStr::from_ptr(name) });
    }
    ANSWER.get()
}

/// `None` where glibc's own answer is right, which may be the exported hook.
fn in_callers_scope(hook: &Hook, handle: Pointer, caller: Pointer) -> Option<Pointer> {
    let objects = Objects::list(hook.name);
    let (own, callers) = (objects.own_place()?, objects.place_of(caller).unwrap_or(0));
    // SAFETY: that handle is always valid.
    let first = objects.place_of(unsafe { linker::symbol(RTLD_DEFAULT, hook.name) });
    let start = if handle == RTLD_NEXT { callers + 1 } else { 0 };
    let global = linker::next_global(hook.name);
    let passes_us_by = start > own || first.is_some_and(|first| (start..own).contains(&first));
    if passes_us_by || (hook.is_exported && global.is_some()) {
        return None;
    }
    let found = global.or_else(|| objects.seen_from(callers, hook.name));
    Some(found.map_or(null_mut(), |found| {
        hook.stand_in(found, || Library::of(found, hook.name, caller))
    }))
}

/// # Safety
/// `handle` is an open one.
unsafe fn in_library(hook: &Hook, handle: Pointer, caller: Pointer) -> Pointer {
    // SAFETY: the caller's promise.
    unsafe {
        let found = linker::next_dlsym()(handle, hook.name.as_ptr());
        // The program's own handle stands for the global scope.
        if linker::is_ours(found) {
            return linker::next_global(hook.name).map_or(null_mut(), |_| found);
        }
        let library = || Library::behind(handle, hook.name);
        hook.stand_in(found, || {
            library().unwrap_or_else(|| Library::of(found, hook.name, caller))
        })
    }
}
