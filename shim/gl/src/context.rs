//! What a swap needs of GLX or EGL, and of OpenGL itself.

use crate::linker::{self, Pointer};
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_uint};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use vpace_shim_core::ModeSet;

/// One window's GLX or EGL. Every call runs on the thread of a swap, before that swap goes down.
pub trait WindowSystem: Send {
    /// The calling thread's context, if it draws to this window.
    fn current(&self) -> Option<Pointer>;
    fn gl_function(&self, name: &CStr) -> Pointer;
    /// False if nothing that is swapped here can be seen.
    fn is_visible(&self) -> bool;
    /// The interval in force, where the driver tells it.
    fn interval(&self) -> Option<i32>;
    /// The modes that `set_interval` can give.
    fn modes(&self) -> ModeSet;
    /// Only while there is a current context.
    fn set_interval(&self, interval: i32);
}

static CONTEXTS_DESTROYED: AtomicUsize = AtomicUsize::new(0);

/// A context, told apart from a later one at the same address.
#[derive(Clone, Copy, PartialEq)]
pub struct Context {
    pub address: usize,
    era: usize,
}

impl Context {
    pub fn new(address: Pointer) -> Self {
        Self {
            address: address.addr(),
            era: CONTEXTS_DESTROYED.load(Relaxed),
        }
    }

    pub fn may_be_gone(self) -> bool {
        self.era != CONTEXTS_DESTROYED.load(Relaxed)
    }

    /// Before the driver frees any context.
    pub fn one_is_destroyed() {
        CONTEXTS_DESTROYED.fetch_add(1, Relaxed);
    }
}

#[derive(Clone, Copy)]
pub struct Gl {
    get_string: unsafe extern "C" fn(c_uint) -> *const c_char,
    pub flush: unsafe extern "C" fn(),
    pub fence: unsafe extern "C" fn(c_uint, c_uint) -> Pointer,
    pub wait: unsafe extern "C" fn(Pointer, c_uint, u64) -> c_uint,
    pub delete: unsafe extern "C" fn(Pointer),
}

impl Gl {
    pub const RENDERER: c_uint = 0x1F01;
    pub const VERSION: c_uint = 0x1F02;

    /// That a function is found does not mean that a context has it.
    pub fn load(system: &dyn WindowSystem) -> Option<Self> {
        // SAFETY: these are the functions' types.
        unsafe {
            Some(Self {
                get_string: linker::function(system.gl_function(c"glGetString"))?,
                flush: linker::function(system.gl_function(c"glFlush"))?,
                fence: linker::function(system.gl_function(c"glFenceSync"))?,
                wait: linker::function(system.gl_function(c"glClientWaitSync"))?,
                delete: linker::function(system.gl_function(c"glDeleteSync"))?,
            })
        }
    }

    /// Of the context that is current. Empty if it is lost.
    pub fn describe(&self, _current: Context, name: c_uint) -> Cow<'_, str> {
        // SAFETY: a context is current, and keeps its strings.
        unsafe { text((self.get_string)(name)) }
    }
}

/// # Safety
/// `string` is null, or a C string that lasts for `'a`.
pub unsafe fn text<'a>(string: *const c_char) -> Cow<'a, str> {
    // SAFETY: the caller's promise.
    let string = (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) });
    string.unwrap_or_default().to_string_lossy()
}
