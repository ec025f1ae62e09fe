//! A canvas from GLX.

use super::canvas::{Canvas, open_x_display, xlib};
use super::library::{Library, NULL, Pointer, call};
use crate::guest::opengl_options::{OpenGl, Swap};
use crate::guest::window::Native;
use anyhow::{Result, bail, ensure};
use std::ffi::{c_int, c_ulong};

const TRUE_COLOR: c_int = 4;

pub struct Glx {
    library: Library,
    display: Pointer,
    window: c_ulong,
    context: Pointer,
    swap: unsafe extern "C" fn(Pointer, c_ulong),
}

// SAFETY: one thread uses it at a time.
unsafe impl Send for Glx {}
// SAFETY: as above.
unsafe impl Sync for Glx {}

impl Glx {
    pub fn new(options: &OpenGl, native: Native) -> Result<Self> {
        let (Native::X11(window), Swap::Plain) = (native, options.swap) else {
            bail!("GLX needs --platform x11 and --swap plain");
        };
        let library = Library::open(c"libGL.so.1", options.lookup, Some(c"glXGetProcAddressARB"))?;
        let display = open_x_display()?;
        let mut visual = [0usize; 16];
        let visual = visual.as_mut_ptr();
        // SAFETY: these are the functions' types, and an `XVisualInfo` fits in `visual`.
        unsafe {
            call!(xlib()?, c"XMatchVisualInfo", (display, 0, 24, TRUE_COLOR, visual) -> c_int);
            let context =
                call!(library, c"glXCreateContext", (display, visual, NULL, 1) -> Pointer);
            ensure!(!context.is_null(), "glXCreateContext failed");
            let swap = library.find(c"glXSwapBuffers")?;
            Ok(Self {
                swap: std::mem::transmute::<Pointer, unsafe extern "C" fn(_, _)>(swap),
                library,
                display,
                window: window.into(),
                context,
            })
        }
    }
}

impl Canvas for Glx {
    fn library(&self) -> &Library {
        &self.library
    }

    fn make_current(&self, current: bool) -> Result<()> {
        let (window, context) = if current {
            (self.window, self.context)
        } else {
            (0, NULL)
        };
        // SAFETY: that is the function's type, and the objects are live.
        let made = unsafe {
            call!(self.library, c"glXMakeCurrent", (self.display, window, context) -> c_int)
        };
        ensure!(made != 0, "glXMakeCurrent failed");
        Ok(())
    }

    /// A software driver has no swap control, and the call then does nothing.
    fn set_interval(&self, interval: c_int) -> Result<()> {
        // SAFETY: that is the function's type, and the objects are live.
        unsafe {
            call!(self.library, c"glXSwapIntervalEXT", (self.display, self.window, interval) -> ())
        };
        Ok(())
    }

    fn swap(&self, _: bool) -> Result<()> {
        // SAFETY: the objects are live.
        unsafe { (self.swap)(self.display, self.window) };
        Ok(())
    }

    fn close(&self) -> Result<()> {
        self.make_current(false)?;
        // SAFETY: these are the functions' types, and nothing is used again.
        unsafe {
            call!(self.library, c"glXDestroyContext", (self.display, self.context) -> ());
            call!(xlib()?, c"XCloseDisplay", (self.display) -> c_int);
        }
        Ok(())
    }
}
