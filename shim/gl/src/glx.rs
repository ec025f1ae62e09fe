//! The hooks of GLX.

use crate::context::{Context, WindowSystem, text};
use crate::linker::{self, Pointer, function};
use crate::offscreen::LAST_SWAPPED;
use crate::route::{Below, Library};
use crate::strings::lists;
use crate::swap::{self, watched};
use crate::window::{Native, WINDOWS, Window};
use std::ffi::{CStr, c_char, c_int, c_ulong};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use vpace_shim_core::ModeSet;
use vpace_shim_runtime::registry::Key;
use vpace_shim_runtime::{contain, destroyed_x11_windows, exposed};
use vpace_uapi::PresentMode;

const GLX_SCREEN: c_int = 0x800C;

/// A drawable's id is the server's, and means the same on each of the game's connections.
const OWNER: usize = 0;

fn key(drawable: c_ulong) -> Key {
    (OWNER, (drawable as u32).into())
}

fn window(drawable: c_ulong) -> Arc<Window> {
    Window::find_or_add(key(drawable), Native::X11(drawable as u32))
}

/// GLX is not told when an X window goes, so the server is asked whenever another comes.
fn forget_destroyed_windows(new: &Window) {
    let id = |window: &Window| match window.native {
        Native::X11(id) => id,
        _ => 0,
    };
    let others = Vec::from_iter(WINDOWS.owned_by(OWNER).filter(|it| it.key != new.key));
    if !others.is_empty() {
        let destroyed = destroyed_x11_windows(id(new), others.iter().map(|it| id(it)).collect());
        for window in others.iter().filter(|it| destroyed.contains(&id(it))) {
            WINDOWS.remove(window.key);
            window.stop();
        }
    }
}

struct Glx {
    drawable: c_ulong,
    get_proc_address: unsafe extern "C" fn(*const c_char) -> Pointer,
    current_context: unsafe extern "C" fn() -> Pointer,
    current_display: unsafe extern "C" fn() -> Pointer,
    current_drawable: unsafe extern "C" fn() -> c_ulong,
    /// Each of these only where its extension is listed: calling any other is an X error or worse.
    get_mesa: Option<unsafe extern "C" fn() -> c_int>,
    set_mesa: Option<unsafe extern "C" fn(c_int) -> c_int>,
    set_ext: Option<unsafe extern "C" fn(Pointer, c_ulong, c_int)>,
    tears: bool,
}

impl Glx {
    /// # Safety
    /// The game is swapping `drawable` on `display`.
    unsafe fn connect(library: Library, display: Pointer, drawable: c_ulong) -> Option<Self> {
        type QueryContext = unsafe extern "C" fn(Pointer, Pointer, c_int, *mut c_int) -> c_int;
        type Extensions = unsafe extern "C" fn(Pointer, c_int) -> *const c_char;
        let symbol = library.symbols();
        // SAFETY: these are the functions' types, the display is live, and so is a current context.
        unsafe {
            let mut this = Self {
                drawable,
                get_proc_address: function(symbol(c"glXGetProcAddressARB"))?,
                current_context: function(symbol(c"glXGetCurrentContext"))?,
                current_display: function(symbol(c"glXGetCurrentDisplay"))?,
                current_drawable: function(symbol(c"glXGetCurrentDrawable"))?,
                get_mesa: None,
                set_mesa: None,
                set_ext: None,
                tears: false,
            };
            if let Some(context) = this.current() {
                let mut screen = 0;
                let query: QueryContext = function(symbol(c"glXQueryContext"))?;
                query(display, context, GLX_SCREEN, &mut screen);
                let extensions: Extensions = function(symbol(c"glXQueryExtensionsString"))?;
                let extensions = text(extensions(display, screen));
                if lists(&extensions, "GLX_MESA_swap_control") {
                    this.get_mesa = function(this.gl_function(c"glXGetSwapIntervalMESA"));
                    this.set_mesa = function(this.gl_function(c"glXSwapIntervalMESA"));
                }
                if lists(&extensions, "GLX_EXT_swap_control") {
                    this.set_ext = function(this.gl_function(c"glXSwapIntervalEXT"));
                    this.tears = lists(&extensions, "GLX_EXT_swap_control_tear");
                }
            }
            Some(this)
        }
    }
}

impl WindowSystem for Glx {
    fn current(&self) -> Option<Pointer> {
        // SAFETY: neither has conditions.
        unsafe { ((self.current_drawable)() == self.drawable).then(|| (self.current_context)()) }
            .filter(|context| !context.is_null())
    }

    fn gl_function(&self, name: &CStr) -> Pointer {
        // SAFETY: it takes any name.
        unsafe { (self.get_proc_address)(name.as_ptr()) }
    }

    fn is_visible(&self) -> bool {
        true
    }

    fn interval(&self) -> Option<i32> {
        // SAFETY: the extension is there.
        self.get_mesa.map(|get| unsafe { get() })
    }

    fn modes(&self) -> ModeSet {
        let settable = self.set_ext.is_some() || self.set_mesa.is_some();
        let modes = [PresentMode::Fifo, PresentMode::Immediate].into_iter();
        (modes
            .filter(|_| settable)
            .chain(self.tears.then_some(PresentMode::Relaxed)))
        .collect()
    }

    fn set_interval(&self, interval: i32) {
        // SAFETY: the extension is there, and the drawable is current, and so live.
        unsafe {
            match (self.set_mesa, self.set_ext) {
                (Some(set), _) if interval >= 0 => drop(set(interval)),
                (_, Some(set)) if interval >= 0 || self.tears => {
                    set((self.current_display)(), self.drawable, interval)
                }
                _ => {}
            }
        }
    }
}

unsafe fn paced<T: Copy + Default>(
    library: Library,
    display: Pointer,
    drawable: c_ulong,
    down: impl Fn() -> (T, bool) + Copy,
) -> T {
    let swapping = || {
        LAST_SWAPPED.set(Some(key(drawable)));
        window(drawable)
    };
    let connect = || {
        forget_destroyed_windows(&window(drawable));
        // SAFETY: the caller's arguments are the game's own.
        Some(Box::new(unsafe { Glx::connect(library, display, drawable) }?) as _)
    };
    swap::swap(swapping, connect, down)
}

pub unsafe fn swap(
    below: Below<unsafe extern "C" fn(Pointer, c_ulong)>,
    display: Pointer,
    drawable: c_ulong,
) {
    // SAFETY: the arguments are the game's own, passed on.
    unsafe {
        let down = || {
            (below.call)(display, drawable);
            ((), true)
        };
        paced(below.library, display, drawable, down)
    }
}

pub unsafe fn swap_at(
    below: Below<unsafe extern "C" fn(Pointer, c_ulong, i64, i64, i64) -> i64>,
    display: Pointer,
    drawable: c_ulong,
    target: i64,
    divisor: i64,
    remainder: i64,
) -> i64 {
    // SAFETY: the arguments are the game's own, passed on.
    unsafe {
        let down = || {
            let count = (below.call)(display, drawable, target, divisor, remainder);
            (count, count >= 0)
        };
        paced(below.library, display, drawable, down)
    }
}

pub unsafe fn create_window(
    below: Below<unsafe extern "C" fn(Pointer, Pointer, c_ulong, Pointer) -> c_ulong>,
    display: Pointer,
    config: Pointer,
    native: c_ulong,
    list: Pointer,
) -> c_ulong {
    // SAFETY: the arguments are the game's own, passed on.
    let down = || unsafe { (below.call)(display, config, native, list) };
    watched(down, |made| {
        drop(Window::add(key(made), Native::X11(native as u32)))
    })
}

pub unsafe fn destroy_window(
    below: Below<unsafe extern "C" fn(Pointer, c_ulong)>,
    display: Pointer,
    window: c_ulong,
) {
    contain(|| WINDOWS.remove(key(window)).inspect(|it| it.stop()));
    // SAFETY: the arguments are the game's own, passed on.
    exposed(|| unsafe { (below.call)(display, window) }).unwrap_or_default()
}

pub unsafe fn destroy_context(
    below: Below<unsafe extern "C" fn(Pointer, Pointer)>,
    display: Pointer,
    context: Pointer,
) {
    Context::one_is_destroyed();
    let drawn_by_it = |it: &Arc<Window>| it.context.load(Relaxed) == context.addr();
    contain(|| {
        WINDOWS
            .owned_by(OWNER)
            .filter(drawn_by_it)
            .for_each(|it| it.stop())
    });
    // SAFETY: the arguments are the game's own, passed on.
    exposed(|| unsafe { (below.call)(display, context) }).unwrap_or_default()
}

pub unsafe fn set_interval_of(
    below: Below<unsafe extern "C" fn(Pointer, c_ulong, c_int)>,
    display: Pointer,
    drawable: c_ulong,
    interval: c_int,
) {
    // SAFETY: the arguments are the game's own, passed on.
    let down = || unsafe { (below.call)(display, drawable, interval) };
    watched(down, |()| window(drawable).game_set(interval));
}

/// For the current drawable. 0 is success.
pub unsafe fn set_interval(
    below: Below<unsafe extern "C" fn(c_int) -> c_int>,
    interval: c_int,
) -> c_int {
    let note = |error| {
        let current = below.library.symbols()(c"glXGetCurrentDrawable");
        linker::clear_error();
        // SAFETY: that is the function's type, and it has no conditions.
        let current = unsafe { function::<extern "C" fn() -> c_ulong>(current) };
        if let (0, Some(current)) = (error, current) {
            window(current()).game_set(interval);
        }
    };
    // SAFETY: the argument is the game's own, passed on.
    watched(|| unsafe { (below.call)(interval) }, note)
}
