//! The hooks of EGL. Each EGL call clears the thread's error, so none is made after the game's fails.

use crate::context::{Context, WindowSystem};
use crate::linker::{self, Pointer, function};
use crate::route::{Below, Library};
use crate::swap::{self, watched};
use crate::window::{Native, WINDOWS, Window};
use std::ffi::{CStr, c_char, c_int, c_uint, c_ulong};
use std::sync::Arc;
use vpace_shim_core::ModeSet;
use vpace_shim_runtime::registry::{Key, Registry};
use vpace_shim_runtime::{contain, exposed};
use vpace_uapi::PresentMode;

const DRAW: c_int = 0x3059;
const LARGEST_PBUFFER: c_int = 0x3058;
const PLATFORM_X11: c_uint = 0x31D5;
const PLATFORM_WAYLAND: c_uint = 0x31D8;
const PLATFORM_XCB: c_uint = 0x31DC;
/// X ids have 29 bits.
const X_IDS: usize = 1 << 29;

static DISPLAYS: Registry<Display> = Registry::new();

struct Display {
    platform: c_uint,
    /// The address of the game's own connection.
    native: usize,
}

/// libwayland-egl's `wl_egl_window`, as drivers see it from version 3 on.
#[repr(C)]
struct WaylandWindow {
    version: isize,
    geometry: [c_int; 6],
    drivers: [Pointer; 3],
    surface: Pointer,
}

fn key(display: Pointer, surface: Pointer) -> Key {
    (display.addr(), surface.addr() as u64)
}

struct Egl {
    display: Pointer,
    surface: Pointer,
    get_proc_address: unsafe extern "C" fn(*const c_char) -> Pointer,
    current_context: extern "C" fn() -> Pointer,
    current_surface: extern "C" fn(c_int) -> Pointer,
    query: unsafe extern "C" fn(Pointer, Pointer, c_int, *mut c_int) -> c_uint,
    set_interval: extern "C" fn(Pointer, c_int) -> c_uint,
}

// SAFETY: EGL's handles are for any thread, and it checks them.
unsafe impl Send for Egl {}

impl Egl {
    fn connect(library: Library, display: Pointer, surface: Pointer) -> Option<Self> {
        let symbol = library.symbols();
        // SAFETY: these are the functions' types.
        unsafe {
            Some(Self {
                display,
                surface,
                get_proc_address: function(symbol(c"eglGetProcAddress"))?,
                current_context: function(symbol(c"eglGetCurrentContext"))?,
                current_surface: function(symbol(c"eglGetCurrentSurface"))?,
                query: function(symbol(c"eglQuerySurface"))?,
                set_interval: function(symbol(c"eglSwapInterval"))?,
            })
        }
    }
}

impl WindowSystem for Egl {
    fn current(&self) -> Option<Pointer> {
        let context =
            ((self.current_surface)(DRAW) == self.surface).then(|| (self.current_context)());
        context.filter(|context| !context.is_null())
    }

    fn gl_function(&self, name: &CStr) -> Pointer {
        // SAFETY: it takes any name.
        unsafe { (self.get_proc_address)(name.as_ptr()) }
    }

    /// Only a pbuffer answers this question, and only a real surface is asked it.
    fn is_visible(&self) -> bool {
        let mut answer = -1;
        // SAFETY: the answer has room.
        let real =
            unsafe { (self.query)(self.display, self.surface, LARGEST_PBUFFER, &mut answer) };
        real != 0 && answer == -1
    }

    fn interval(&self) -> Option<i32> {
        None
    }

    fn modes(&self) -> ModeSet {
        ModeSet::from_iter([PresentMode::Fifo, PresentMode::Immediate])
    }

    fn set_interval(&self, interval: i32) {
        (self.set_interval)(self.display, interval);
    }
}

fn paced(
    library: Library,
    display: Pointer,
    surface: Pointer,
    down: impl Fn() -> c_uint + Copy,
) -> c_uint {
    swap::swap(
        || Window::find_or_add(key(display, surface), Native::Unknown),
        || Some(Box::new(Egl::connect(library, display, surface)?) as _),
        || {
            let result = down();
            (result, result != 0)
        },
    )
}

type OnObject = unsafe extern "C" fn(Pointer, Pointer) -> c_uint;

pub unsafe fn swap(below: Below<OnObject>, display: Pointer, surface: Pointer) -> c_uint {
    // SAFETY: the arguments are the game's own, passed on.
    paced(below.library, display, surface, || unsafe {
        (below.call)(display, surface)
    })
}

pub unsafe fn swap_with_damage(
    below: Below<unsafe extern "C" fn(Pointer, Pointer, Pointer, c_int) -> c_uint>,
    display: Pointer,
    surface: Pointer,
    areas: Pointer,
    count: c_int,
) -> c_uint {
    // SAFETY: the arguments are the game's own, passed on.
    let down = || unsafe { (below.call)(display, surface, areas, count) };
    paced(below.library, display, surface, down)
}

fn note_display(display: Pointer, platform: c_uint, native: Pointer) {
    let (key, native) = ((display.addr(), 0), native.expose_provenance());
    DISPLAYS.remove(key);
    DISPLAYS.insert(key, Arc::new(Display { platform, native }));
}

pub unsafe fn get_display(
    below: Below<unsafe extern "C" fn(Pointer) -> Pointer>,
    native: Pointer,
) -> Pointer {
    let note = |display: Pointer| {
        // Some drivers take a small number here. Any other display that they accept is an object,
        // and Wayland's begins with the address of its interface.
        let is_object = !display.is_null() && native.addr() >= 1 << 16;
        // SAFETY: as just said.
        let wayland =
            is_object && linker::is_named(unsafe { *native.cast() }, c"wl_display_interface");
        note_display(display, if wayland { PLATFORM_WAYLAND } else { 0 }, native);
    };
    // SAFETY: the argument is the game's own, passed on.
    watched(|| unsafe { (below.call)(native) }, note)
}

pub unsafe fn get_platform_display(
    below: Below<unsafe extern "C" fn(c_uint, Pointer, Pointer) -> Pointer>,
    platform: c_uint,
    native: Pointer,
    list: Pointer,
) -> Pointer {
    // SAFETY: the arguments are the game's own, passed on.
    let down = || unsafe { (below.call)(platform, native, list) };
    watched(down, |display| note_display(display, platform, native))
}

/// # Safety
/// The driver has made a surface of `window`, which X11 gives `by_reference` or as its id.
unsafe fn native_of(display: Pointer, window: Pointer, by_reference: bool) -> Option<Native> {
    let display = DISPLAYS.get((display.addr(), 0))?;
    // SAFETY: the caller's promise, and the platform says what the window is.
    unsafe {
        match display.platform {
            // Older versions begin with the surface's address.
            PLATFORM_WAYLAND
                if display.native != 0 && (3..256).contains(&*window.cast::<isize>()) =>
            {
                Some(Native::Wayland {
                    display: std::ptr::with_exposed_provenance_mut(display.native),
                    surface: (*window.cast::<WaylandWindow>()).surface,
                })
            }
            PLATFORM_WAYLAND => None,
            PLATFORM_X11 if by_reference => Some(Native::X11(*window.cast::<c_ulong>() as _)),
            PLATFORM_XCB if by_reference => Some(Native::X11(*window.cast())),
            _ => {
                (!by_reference && window.addr() < X_IDS).then(|| Native::X11(window.addr() as u32))
            }
        }
    }
}

type Create = unsafe extern "C" fn(Pointer, Pointer, Pointer, Pointer) -> Pointer;

pub unsafe fn create_surface<const BY_REFERENCE: bool>(
    below: Below<Create>,
    display: Pointer,
    config: Pointer,
    window: Pointer,
    list: Pointer,
) -> Pointer {
    let note = |surface: Pointer| {
        if !surface.is_null() && !window.is_null() {
            // SAFETY: the driver has made the surface.
            let native = unsafe { native_of(display, window, BY_REFERENCE) };
            Window::add(key(display, surface), native.unwrap_or_default());
        }
    };
    // SAFETY: the arguments are the game's own, passed on.
    watched(
        || unsafe { (below.call)(display, config, window, list) },
        note,
    )
}

pub unsafe fn destroy_surface(
    below: Below<OnObject>,
    display: Pointer,
    surface: Pointer,
) -> c_uint {
    contain(|| {
        WINDOWS
            .remove(key(display, surface))
            .inspect(|it| it.stop())
    });
    // SAFETY: the arguments are the game's own, passed on.
    exposed(|| unsafe { (below.call)(display, surface) }).unwrap_or_default()
}

pub unsafe fn destroy_context(
    below: Below<OnObject>,
    display: Pointer,
    context: Pointer,
) -> c_uint {
    Context::one_is_destroyed();
    // SAFETY: the arguments are the game's own, passed on.
    exposed(|| unsafe { (below.call)(display, context) }).unwrap_or_default()
}

pub unsafe fn terminate(
    below: Below<unsafe extern "C" fn(Pointer) -> c_uint>,
    display: Pointer,
) -> c_uint {
    Context::one_is_destroyed();
    if !display.is_null() {
        contain(|| {
            WINDOWS
                .remove_owned_by(display.addr())
                .for_each(Window::abandon)
        });
    }
    // SAFETY: the argument is the game's own, passed on.
    exposed(|| unsafe { (below.call)(display) }).unwrap_or_default()
}

pub unsafe fn set_interval(
    below: Below<unsafe extern "C" fn(Pointer, c_int) -> c_uint>,
    display: Pointer,
    interval: c_int,
) -> c_uint {
    let note = |result| {
        let current = below.library.symbols()(c"eglGetCurrentSurface");
        linker::clear_error();
        // SAFETY: that is the function's type, and it has no conditions.
        let current = unsafe { function::<extern "C" fn(c_int) -> Pointer>(current) };
        if let (1.., Some(current)) = (result, current) {
            // EGL takes a negative interval for 0.
            Window::find_or_add(key(display, current(DRAW)), Native::Unknown)
                .game_set(interval.max(0));
        }
    };
    // SAFETY: the arguments are the game's own, passed on.
    watched(|| unsafe { (below.call)(display, interval) }, note)
}
