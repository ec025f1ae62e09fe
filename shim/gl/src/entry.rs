//! The hooks, as the game finds them: by linking, or by asking for them by name.
//!
//! An exported name is taken from the whole process, where a game may have a variable of that name.
//! So only functions that games link are exported, and no extension's.

#![allow(non_snake_case)]

use crate::forward::forward;
use crate::hook::Hook;
use crate::linker::{self, Pointer};
use crate::objects::Objects;
use crate::route::{Below, Library};
use crate::{egl, glx, offscreen};
use std::ffi::{CStr, c_char, c_int, c_uint, c_ulong};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::*};
use vpace_shim_runtime::{contain, shielded};

macro_rules! export {
    (looked_up $name:ident) => {
        const IS_EXPORTED: bool = false;
    };
    (linked $name:ident) => {
        export!($name, |_display, caller| HOOK.linked(caller));
    };
    (linked_each_frame $name:ident) => {
        export!($name, |display, caller| HOOK.linked_on(display, caller));
    };
    ($name:ident, |$first:ident, $caller:ident| $answer:expr) => {
        const IS_EXPORTED: bool = true;

        extern "C" fn answerer($first: Pointer, _: Pointer, $caller: Pointer) -> Pointer {
            $answer
        }

        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            forward!(answerer)
        }
    };
}

macro_rules! hooks {
    ($($use:ident $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $hook:path;)*) => {
        $(mod $name {
            use super::*;

            pub static HOOK: Hook = Hook::new(
                concat!(stringify!($name), "\0"),
                IS_EXPORTED,
                [copy::<0> as _, copy::<1> as _, copy::<2> as _, copy::<3> as _, copy::<4> as _, copy::<5> as _],
            );

            unsafe extern "C" fn copy<const N: usize>($($argument: $type),*) -> $result {
                // SAFETY: the arguments are the game's own, and the route is for this function.
                shielded(|| unsafe {
                    HOOK.routes[N].below().map_or_else(Default::default, |below| $hook(below, $($argument),*))
                })
            }

            export!($use $name);
        })*

        pub fn find(name: &CStr) -> Option<&'static Hook> {
            $(if name.to_bytes() == stringify!($name).as_bytes() {
                return Some(&$name::HOOK);
            })*
            None
        }
    };
}

hooks! {
    linked glXGetProcAddress(name: *const c_char) -> Pointer = get_proc_address;
    linked glXGetProcAddressARB(name: *const c_char) -> Pointer = get_proc_address;
    linked glXCreateWindow(display: Pointer, config: Pointer, window: c_ulong, list: Pointer) -> c_ulong = glx::create_window;
    linked glXDestroyWindow(display: Pointer, window: c_ulong) -> () = glx::destroy_window;
    linked glXDestroyContext(display: Pointer, context: Pointer) -> () = glx::destroy_context;
    looked_up glXSwapIntervalEXT(display: Pointer, drawable: c_ulong, interval: c_int) -> () = glx::set_interval_of;
    looked_up glXSwapIntervalMESA(interval: c_int) -> c_int = glx::set_interval;
    looked_up glXSwapIntervalSGI(interval: c_int) -> c_int = glx::set_interval;
    linked_each_frame glXSwapBuffers(display: Pointer, drawable: c_ulong) -> () = glx::swap;
    looked_up glXSwapBuffersMscOML(display: Pointer, drawable: c_ulong, target: i64, divisor: i64, remainder: i64) -> i64 = glx::swap_at;

    linked eglGetProcAddress(name: *const c_char) -> Pointer = get_proc_address;
    linked eglGetDisplay(native: Pointer) -> Pointer = egl::get_display;
    linked eglGetPlatformDisplay(platform: c_uint, native: Pointer, list: Pointer) -> Pointer = egl::get_platform_display;
    looked_up eglGetPlatformDisplayEXT(platform: c_uint, native: Pointer, list: Pointer) -> Pointer = egl::get_platform_display;
    linked eglCreateWindowSurface(display: Pointer, config: Pointer, native: Pointer, list: Pointer) -> Pointer = egl::create_surface::<false>;
    linked eglCreatePlatformWindowSurface(display: Pointer, config: Pointer, native: Pointer, list: Pointer) -> Pointer = egl::create_surface::<true>;
    looked_up eglCreatePlatformWindowSurfaceEXT(display: Pointer, config: Pointer, native: Pointer, list: Pointer) -> Pointer = egl::create_surface::<true>;
    linked eglDestroySurface(display: Pointer, surface: Pointer) -> c_uint = egl::destroy_surface;
    linked eglDestroyContext(display: Pointer, context: Pointer) -> c_uint = egl::destroy_context;
    linked eglTerminate(display: Pointer) -> c_uint = egl::terminate;
    linked_each_frame eglSwapInterval(display: Pointer, interval: c_int) -> c_uint = egl::set_interval;
    linked_each_frame eglSwapBuffers(display: Pointer, surface: Pointer) -> c_uint = egl::swap;
    looked_up eglSwapBuffersWithDamageKHR(display: Pointer, surface: Pointer, areas: Pointer, count: c_int) -> c_uint = egl::swap_with_damage;
    looked_up eglSwapBuffersWithDamageEXT(display: Pointer, surface: Pointer, areas: Pointer, count: c_int) -> c_uint = egl::swap_with_damage;

    linked_each_frame XCopyArea(display: Pointer, from: c_ulong, to: c_ulong, context: Pointer, x: c_int, y: c_int, width: c_uint, height: c_uint, to_x: c_int, to_y: c_int) -> c_int = offscreen::copy;
    looked_up XRenderCreatePicture(display: Pointer, drawable: c_ulong, format: Pointer, mask: c_ulong, values: Pointer) -> c_ulong = offscreen::create_picture;
    looked_up XRenderComposite(display: Pointer, operation: c_int, from: c_ulong, mask: c_ulong, to: c_ulong, x: c_int, y: c_int, mask_x: c_int, mask_y: c_int, to_x: c_int, to_y: c_int, width: c_uint, height: c_uint) -> () = offscreen::composite;
}

unsafe fn get_proc_address(
    below: Below<unsafe extern "C" fn(*const c_char) -> Pointer>,
    name: *const c_char,
) -> Pointer {
    // SAFETY: the name is the game's own, and so null or a C string.
    let (found, hook) = unsafe {
        let hook = (!name.is_null()).then(|| find(CStr::from_ptr(name)));
        ((below.call)(name), hook.flatten())
    };
    let wrap = |hook: &Hook| {
        // A library that names its own function is given the exported hook by the linker.
        let is_its_own = linker::is_ours(found) && linker::next_global(hook.name).is_none();
        let own = is_its_own.then(|| below.library.symbols()(hook.name));
        hook.stand_in(own.filter(|it| !it.is_null()).unwrap_or(found), || {
            below.library
        })
    };
    hook.and_then(|hook| contain(|| wrap(hook)))
        .unwrap_or(found)
}

/// glvnd's libGL makes each GLX call that a game links through what this gives, and keeps that at
/// `place`. So linked calls of extensions are seen with no need to export their names.
#[unsafe(no_mangle)]
unsafe extern "C" fn __glXGLLoadGLXFunction(
    name: *const c_char,
    place: *mut Pointer,
    mutex: Pointer,
) -> Pointer {
    type Load = unsafe extern "C" fn(*const c_char, *mut Pointer, Pointer) -> Pointer;
    const OWN_NAME: &CStr = c"__glXGLLoadGLXFunction";
    // SAFETY: the arguments are libGL's, passed on. `place` is a variable of its own.
    unsafe {
        let kept = AtomicPtr::from_ptr(place);
        let load = || {
            let below = Objects::list(OWN_NAME).linked_from(place.cast(), OWN_NAME)?;
            let found = linker::function::<Load>(below)?(name, place, mutex);
            if let Some(hook) = find(CStr::from_ptr(name)).filter(|it| !it.is_exported) {
                let library = || Library::of(below, hook.name, place.cast());
                kept.store(hook.stand_in(found, library), Release);
            }
            linker::clear_error();
            Some(kept.load(Acquire))
        };
        match kept.load(Acquire) {
            known if !known.is_null() => known,
            _ => shielded(|| contain(load).flatten().unwrap_or(null_mut())),
        }
    }
}
