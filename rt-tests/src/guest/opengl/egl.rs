//! A canvas from EGL, for OpenGL ES.

use super::canvas::{Canvas, open_x_display, xlib};
use super::library::{Library, NULL, Pointer, call};
use crate::guest::opengl_options::{Lookup, OpenGl, Swap};
use crate::guest::window::Native;
use anyhow::{Result, bail, ensure};
use std::ffi::{c_int, c_uint};
use std::mem::transmute;

const PLATFORM_WAYLAND: c_uint = 0x31D8;
const BAD_SURFACE: c_int = 0x300D;
const END: c_int = 0x3038;
/// Eight bits of red, and OpenGL ES 2.
const CONFIG: [c_int; 5] = [0x3024, 8, 0x3040, 4, END];
const CONTEXT: [c_int; 3] = [0x3098, 2, END];

pub struct Egl {
    library: Library,
    /// Xlib's display, or the `wl_egl_window`.
    own: (Native, Pointer),
    display: Pointer,
    surface: Pointer,
    context: Pointer,
    swap: (Swap, Pointer),
}

// SAFETY: one thread uses it at a time.
unsafe impl Send for Egl {}
// SAFETY: as above.
unsafe impl Sync for Egl {}

fn wayland_egl() -> Result<Library> {
    Library::open(c"libwayland-egl.so.1", Lookup::Handle, None)
}

impl Egl {
    pub fn new(options: &OpenGl, native: Native, size: c_int) -> Result<Self> {
        let egl = Library::open(c"libEGL.so.1", options.lookup, Some(c"eglGetProcAddress"))?;
        // SAFETY: these are the functions' types, and each object is checked before it is relied on.
        unsafe {
            let (own, display, window, create) = match native {
                Native::X11(id) => {
                    let own = open_x_display()?;
                    let display = call!(egl, c"eglGetDisplay", (own) -> Pointer);
                    (
                        own,
                        display,
                        id as usize as Pointer,
                        c"eglCreateWindowSurface",
                    )
                }
                Native::Wayland { display, surface } => {
                    let own = call!(wayland_egl()?, c"wl_egl_window_create", (surface, size, size) -> Pointer);
                    let display = call!(egl, c"eglGetPlatformDisplay", (PLATFORM_WAYLAND, display, NULL) -> Pointer);
                    (own, display, own, c"eglCreatePlatformWindowSurface")
                }
                Native::None => bail!("OpenGL needs --platform x11 or wayland"),
            };
            let (mut config, mut count) = (NULL, 0);
            call!(egl, c"eglInitialize", (display, NULL, NULL) -> c_uint);
            call!(egl, c"eglChooseConfig", (display, CONFIG.as_ptr(), &raw mut config, 1, &raw mut count) -> c_uint);
            ensure!(count == 1, "EGL has no config");
            let surface = call!(egl, create, (display, config, window, NULL) -> Pointer);
            let context = call!(egl, c"eglCreateContext", (display, config, NULL, CONTEXT.as_ptr()) -> Pointer);
            ensure!(
                !surface.is_null() && !context.is_null(),
                "EGL made no surface or no context"
            );
            let swap = egl.find(match options.swap {
                Swap::Plain => c"eglSwapBuffers",
                Swap::DamageKhr => c"eglSwapBuffersWithDamageKHR",
                Swap::DamageExt => c"eglSwapBuffersWithDamageEXT",
            })?;
            Ok(Self {
                library: egl,
                own: (native, own),
                display,
                surface,
                context,
                swap: (options.swap, swap),
            })
        }
    }
}

impl Canvas for Egl {
    fn library(&self) -> &Library {
        &self.library
    }

    fn make_current(&self, current: bool) -> Result<()> {
        let (surface, context) = if current {
            (self.surface, self.context)
        } else {
            (NULL, NULL)
        };
        // SAFETY: that is the function's type, and the objects are live.
        let made = unsafe {
            call!(self.library, c"eglMakeCurrent", (self.display, surface, surface, context) -> c_uint)
        };
        ensure!(made != 0, "eglMakeCurrent failed");
        Ok(())
    }

    fn set_interval(&self, interval: c_int) -> Result<()> {
        // SAFETY: that is the function's type.
        let set =
            unsafe { call!(self.library, c"eglSwapInterval", (self.display, interval) -> c_uint) };
        ensure!(set != 0, "eglSwapInterval failed");
        Ok(())
    }

    fn swap(&self, has_context: bool) -> Result<()> {
        type Plain = unsafe extern "C" fn(Pointer, Pointer) -> c_uint;
        type WithDamage = unsafe extern "C" fn(Pointer, Pointer, Pointer, c_int) -> c_uint;
        // SAFETY: these are the functions' types, and the objects are live.
        unsafe {
            let swapped = match self.swap {
                (Swap::Plain, swap) => {
                    transmute::<Pointer, Plain>(swap)(self.display, self.surface)
                }
                (_, swap) => {
                    transmute::<Pointer, WithDamage>(swap)(self.display, self.surface, NULL, 0)
                }
            };
            if swapped == 0 {
                let error = call!(self.library, c"eglGetError", () -> c_int);
                ensure!(
                    !has_context && error == BAD_SURFACE,
                    "the swap failed with {error:#x}"
                );
            }
        }
        Ok(())
    }

    fn close(&self) -> Result<()> {
        self.make_current(false)?;
        // SAFETY: these are the functions' types, and nothing is used again.
        unsafe {
            call!(self.library, c"eglDestroySurface", (self.display, self.surface) -> c_uint);
            call!(self.library, c"eglDestroyContext", (self.display, self.context) -> c_uint);
            call!(self.library, c"eglTerminate", (self.display) -> c_uint);
            match self.own {
                (Native::X11(_), own) => _ = call!(xlib()?, c"XCloseDisplay", (own) -> c_int),
                (_, own) => call!(wayland_egl()?, c"wl_egl_window_destroy", (own) -> ()),
            }
        }
        Ok(())
    }
}
