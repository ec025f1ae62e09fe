//! The hooks, as the game finds them: by linking, or by asking for them by name.

#![allow(non_snake_case)]

use crate::linker::{self, Pointer};
use crate::route::{Below, COPIES, Library, Route};
use crate::{egl, glx};
use std::ffi::{CStr, c_char, c_int, c_uint, c_ulong};
use vpace_shim_runtime::{contain, shielded};

/// Exports each function, and makes its other copies. One with nothing below it does nothing.
macro_rules! hooks {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $hook:path;)*) => {
        $(mod $name {
            use super::*;

            const NAME: &CStr = match CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
                Ok(name) => name,
                Err(_) => unreachable!(),
            };
            pub static ROUTES: [Route; COPIES] = [const { Route::new() }; COPIES];
            pub const ALL: [unsafe extern "C" fn($($type),*) -> $result; COPIES] =
                [copy::<0>, copy::<1>, copy::<2>, copy::<3>, copy::<4>, copy::<5>];

            unsafe extern "C" fn copy<const N: usize>($($argument: $type),*) -> $result {
                // SAFETY: the arguments are the game's own, and the route is for this function.
                shielded(|| unsafe {
                    if N == 0 && ROUTES[0].below::<unsafe extern "C" fn()>().is_none() {
                        contain(|| ROUTES[0].link(NAME));
                    }
                    ROUTES[N].below().map_or_else(Default::default, |below| $hook(below, $($argument),*))
                })
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($argument: $type),*) -> $result {
                // SAFETY: the arguments are the game's own.
                unsafe { copy::<0>($($argument),*) }
            }
        })*

        /// A hook's routes, and the copy for each.
        fn find(name: &CStr) -> Option<(&'static [Route; COPIES], [Pointer; COPIES])> {
            $(if name.to_bytes() == stringify!($name).as_bytes() {
                return Some((&$name::ROUTES, $name::ALL.map(|copy| copy as Pointer)));
            })*
            None
        }
    };
}

hooks! {
    glXGetProcAddress(name: *const c_char) -> Pointer = get_proc_address;
    glXGetProcAddressARB(name: *const c_char) -> Pointer = get_proc_address;
    glXCreateWindow(display: Pointer, config: Pointer, window: c_ulong, list: Pointer) -> c_ulong = glx::create_window;
    glXDestroyWindow(display: Pointer, window: c_ulong) -> () = glx::destroy_window;
    glXDestroyContext(display: Pointer, context: Pointer) -> () = glx::destroy_context;
    glXSwapIntervalEXT(display: Pointer, drawable: c_ulong, interval: c_int) -> () = glx::set_interval_of;
    glXSwapIntervalMESA(interval: c_int) -> c_int = glx::set_interval;
    glXSwapIntervalSGI(interval: c_int) -> c_int = glx::set_interval;
    glXSwapBuffers(display: Pointer, drawable: c_ulong) -> () = glx::swap;
    glXSwapBuffersMscOML(display: Pointer, drawable: c_ulong, target: i64, divisor: i64, remainder: i64) -> i64 = glx::swap_at;

    eglGetProcAddress(name: *const c_char) -> Pointer = get_proc_address;
    eglGetDisplay(native: Pointer) -> Pointer = egl::get_display;
    eglGetPlatformDisplay(platform: c_uint, native: Pointer, list: Pointer) -> Pointer = egl::get_platform_display;
    eglGetPlatformDisplayEXT(platform: c_uint, native: Pointer, list: Pointer) -> Pointer = egl::get_platform_display;
    eglCreateWindowSurface(display: Pointer, config: Pointer, native: Pointer, list: Pointer) -> Pointer = egl::create_surface::<false>;
    eglCreatePlatformWindowSurface(display: Pointer, config: Pointer, native: Pointer, list: Pointer) -> Pointer = egl::create_surface::<true>;
    eglCreatePlatformWindowSurfaceEXT(display: Pointer, config: Pointer, native: Pointer, list: Pointer) -> Pointer = egl::create_surface::<true>;
    eglDestroySurface(display: Pointer, surface: Pointer) -> c_uint = egl::destroy_surface;
    eglDestroyContext(display: Pointer, context: Pointer) -> c_uint = egl::destroy_context;
    eglTerminate(display: Pointer) -> c_uint = egl::terminate;
    eglSwapInterval(display: Pointer, interval: c_int) -> c_uint = egl::set_interval;
    eglSwapBuffers(display: Pointer, surface: Pointer) -> c_uint = egl::swap;
    eglSwapBuffersWithDamageKHR(display: Pointer, surface: Pointer, areas: Pointer, count: c_int) -> c_uint = egl::swap_with_damage;
    eglSwapBuffersWithDamageEXT(display: Pointer, surface: Pointer, areas: Pointer, count: c_int) -> c_uint = egl::swap_with_damage;
}

pub fn is_hooked(name: &CStr) -> bool {
    find(name).is_some()
}

/// What the game gets in place of `found`, the function of that name.
pub fn stand_in(name: &CStr, found: Pointer, library: impl FnOnce() -> Library) -> Pointer {
    let hook = || {
        // An overlay's own list of hooks may name ours, which lead on to it.
        let (routes, copies) =
            find(name).filter(|_| !found.is_null() && !linker::is_ours(found))?;
        let library = library();
        let free = (1..COPIES).find(|&copy| routes[copy].claim(found, library));
        linker::clear_error();
        Some(copies[free?])
    };
    contain(hook).flatten().unwrap_or(found)
}

unsafe fn get_proc_address(
    below: Below<unsafe extern "C" fn(*const c_char) -> Pointer>,
    name: *const c_char,
) -> Pointer {
    // SAFETY: the name is the game's own, and so null or a C string.
    unsafe {
        match (below.call)(name) {
            found if name.is_null() => found,
            found => stand_in(CStr::from_ptr(name), found, || below.library),
        }
    }
}
