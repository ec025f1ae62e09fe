//! What GLX and EGL both give a game.

use super::library::{Library, NULL, Pointer, call};
use crate::guest::opengl_options::Lookup;
use anyhow::{Result, ensure};
use std::ffi::c_int;

/// A window's drawable, with a context of its own. All that it holds goes with `close`.
pub trait Canvas: Send + Sync {
    fn library(&self) -> &Library;
    /// Makes its context the calling thread's, or lets go of it.
    fn make_current(&self, current: bool) -> Result<()>;
    fn set_interval(&self, interval: c_int) -> Result<()>;
    /// The swap's address is found ahead, so that the time of this call is the swap's alone.
    fn swap(&self, has_context: bool) -> Result<()>;
    fn close(&self) -> Result<()>;
}

pub fn xlib() -> Result<Library> {
    Library::open(c"libX11.so.6", Lookup::Handle, None)
}

pub fn open_x_display() -> Result<Pointer> {
    // SAFETY: that is the function's type.
    let display = unsafe { call!(xlib()?, c"XOpenDisplay", (NULL) -> Pointer) };
    ensure!(!display.is_null(), "cannot open $DISPLAY");
    Ok(display)
}
