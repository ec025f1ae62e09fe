//! A library's functions, found in one of the ways that games find them.

use crate::guest::opengl_options::Lookup;
use anyhow::{Result, ensure};
use std::ffi::{CStr, c_void};

pub type Pointer = *mut c_void;
pub const NULL: Pointer = std::ptr::null_mut();

/// Calls a function by its name. Each argument's type must be exactly that of its parameter.
macro_rules! call {
    ($library:expr, $name:expr, ($($argument:expr),*) -> $result:ty) => {{
        let address = $library.find($name)?;
        std::mem::transmute::<Pointer, unsafe extern "C" fn($(call!(@any $argument)),*) -> $result>(address)($($argument),*)
    }};
    (@any $argument:expr) => { _ };
}
pub(super) use call;

/// It stays loaded.
pub struct Library {
    handle: Pointer,
    lookup: Lookup,
    get_proc_address: Option<&'static CStr>,
}

// SAFETY: any thread may use a library's handle.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    pub fn open(
        file: &CStr,
        lookup: Lookup,
        get_proc_address: Option<&'static CStr>,
    ) -> Result<Self> {
        let scope = match lookup {
            Lookup::Global | Lookup::Next => libc::RTLD_GLOBAL,
            Lookup::Handle | Lookup::ProcAddress => libc::RTLD_LOCAL,
        };
        // SAFETY: these are the system's libraries, which any program may load.
        let handle = unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_NOW | scope) };
        ensure!(!handle.is_null(), "cannot load {file:?}");
        Ok(Self {
            handle,
            lookup,
            get_proc_address,
        })
    }

    /// What the library does not export, such as an extension, comes from its GetProcAddress.
    pub fn find(&self, name: &CStr) -> Result<Pointer> {
        let handle = match self.lookup {
            Lookup::Global => libc::RTLD_DEFAULT,
            Lookup::Next => libc::RTLD_NEXT,
            Lookup::Handle | Lookup::ProcAddress => self.handle,
        };
        // SAFETY: the handle is valid, and that is the type of both GetProcAddress functions.
        unsafe {
            libc::dlerror();
            let mut found = libc::dlsym(handle, name.as_ptr());
            let failed = !libc::dlerror().is_null();
            ensure!(failed == found.is_null(), "dlerror is wrong about {name:?}");
            if let Some(ask) = (self.get_proc_address)
                .filter(|&ask| ask != name && (failed || self.lookup == Lookup::ProcAddress))
            {
                found = call!(self, ask, (name.as_ptr()) -> Pointer);
            }
            ensure!(!found.is_null(), "there is no {name:?}");
            Ok(found)
        }
    }
}
