//! Wine draws a child window, or one that it scales, off the screen, and copies each frame into view
//! once its swap has returned. A wait at the end of the swap would hold that frame back. So where a
//! swap is seen to be followed by a copy of its window, the wait comes after the copy.

use crate::linker::{Pointer, function};
use crate::route::{Below, Library};
use crate::swap::{self, watched};
use crate::window::{Native, WINDOWS, Window};
use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_ulong};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use vpace_shim_runtime::exposed;
use vpace_shim_runtime::registry::Key;

thread_local!(pub static LAST_SWAPPED: Cell<Option<Key>> = const { Cell::new(None) });

fn last_swapped(is_it: impl Fn(&Window) -> bool) -> Option<Arc<Window>> {
    WINDOWS.get(LAST_SWAPPED.get()?).filter(|it| is_it(it))
}

fn has_id(window: &Window, id: c_ulong) -> bool {
    matches!(window.native, Native::X11(own) if own == id as u32)
}

fn copied(window: Option<Arc<Window>>, xlib: Library, display: Pointer) -> Option<()> {
    // SAFETY: Xlib is known by this function.
    let flush = unsafe { function::<unsafe extern "C" fn(Pointer) -> c_int>(xlib.landmark()) }?;
    // SAFETY: the game has just used the display.
    let flush = || exposed(|| unsafe { flush(display) }).is_some();
    swap::copied(&*window?, flush);
    Some(())
}

type Copy = unsafe extern "C" fn(
    Pointer,
    c_ulong,
    c_ulong,
    Pointer,
    c_int,
    c_int,
    c_uint,
    c_uint,
    c_int,
    c_int,
) -> c_int;

#[allow(clippy::too_many_arguments)]
pub unsafe fn copy(
    below: Below<Copy>,
    display: Pointer,
    from: c_ulong,
    to: c_ulong,
    context: Pointer,
    x: c_int,
    y: c_int,
    width: c_uint,
    height: c_uint,
    to_x: c_int,
    to_y: c_int,
) -> c_int {
    // SAFETY: the arguments are the game's own, passed on.
    let down =
        || unsafe { (below.call)(display, from, to, context, x, y, width, height, to_x, to_y) };
    watched(down, |_| {
        copied(last_swapped(|it| has_id(it, from)), below.library, display);
    })
}

pub unsafe fn create_picture(
    below: Below<unsafe extern "C" fn(Pointer, c_ulong, Pointer, c_ulong, Pointer) -> c_ulong>,
    display: Pointer,
    drawable: c_ulong,
    format: Pointer,
    mask: c_ulong,
    values: Pointer,
) -> c_ulong {
    // SAFETY: the arguments are the game's own, passed on.
    let down = || unsafe { (below.call)(display, drawable, format, mask, values) };
    watched(down, |picture| {
        last_swapped(|it| has_id(it, drawable))
            .inspect(|it| it.picture.store(picture as u32, Relaxed));
    })
}

type Composite = unsafe extern "C" fn(
    Pointer,
    c_int,
    c_ulong,
    c_ulong,
    c_ulong,
    c_int,
    c_int,
    c_int,
    c_int,
    c_int,
    c_int,
    c_uint,
    c_uint,
);

#[allow(clippy::too_many_arguments)]
pub unsafe fn composite(
    below: Below<Composite>,
    display: Pointer,
    operation: c_int,
    from: c_ulong,
    mask: c_ulong,
    to: c_ulong,
    x: c_int,
    y: c_int,
    mask_x: c_int,
    mask_y: c_int,
    to_x: c_int,
    to_y: c_int,
    width: c_uint,
    height: c_uint,
) {
    // SAFETY: the arguments are the game's own, passed on.
    let down = || unsafe {
        (below.call)(
            display, operation, from, mask, to, x, y, mask_x, mask_y, to_x, to_y, width, height,
        )
    };
    watched(down, |()| {
        copied(
            last_swapped(|it| it.picture.load(Relaxed) == from as u32),
            below.library,
            display,
        );
    })
}
