//! What the dynamic linker knows, asked past every wrapper of `dlsym`, this library's included.

use std::ffi::{CStr, c_char, c_void};
use std::hint::black_box;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

pub type Pointer = *mut c_void;
pub type Dlsym = unsafe extern "C" fn(Pointer, *const c_char) -> Pointer;

/// The version of `dlsym` that every glibc for this processor has. A wrapper has no version.
const FIRST_VERSION: &CStr = if cfg!(target_arch = "x86_64") {
    c"GLIBC_2.2.5"
} else if cfg!(target_arch = "x86") {
    c"GLIBC_2.0"
} else {
    c"GLIBC_2.17"
};

/// Takes no lock and allocates nothing, since allocators call `dlsym` while they start.
fn cached(cache: &AtomicPtr<c_void>, find: impl FnOnce() -> Pointer) -> Dlsym {
    if cache.load(Relaxed).is_null() {
        cache.store(find(), Relaxed);
    }
    // SAFETY: both callers find a `dlsym`, which glibc always has.
    unsafe { std::mem::transmute(cache.load(Relaxed)) }
}

/// The `dlsym` that a caller would reach without this library: an overlay's, or glibc's.
pub fn next_dlsym() -> Dlsym {
    static NEXT: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    // SAFETY: that handle is always valid.
    cached(&NEXT, || unsafe { symbol(libc::RTLD_NEXT, c"dlsym") })
}

/// glibc's own `dlsym`.
///
/// # Safety
/// `handle` is one that `dlsym` takes.
pub unsafe fn symbol(handle: Pointer, name: &CStr) -> Pointer {
    static GLIBC: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    // SAFETY: the caller's promise, and the rest are C strings.
    unsafe {
        let find = || libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), FIRST_VERSION.as_ptr());
        // Not a tail call: `RTLD_NEXT` counts from the return address.
        black_box(cached(&GLIBC, find)(handle, name.as_ptr()))
    }
}

fn place_of(address: Pointer) -> Option<libc::Dl_info> {
    // SAFETY: the structure is plain data, and the address is only compared.
    unsafe {
        let mut place = std::mem::zeroed();
        (libc::dladdr(address, &mut place) != 0).then_some(place)
    }
}

fn own_base() -> Option<Pointer> {
    Some(place_of(FIRST_VERSION.as_ptr().cast_mut().cast())?.dli_fbase)
}

pub fn is_ours(address: Pointer) -> bool {
    place_of(address).map(|place| place.dli_fbase) == own_base()
}

pub fn is_named(address: Pointer, name: &CStr) -> bool {
    let found = place_of(address).filter(|place| !place.dli_sname.is_null());
    // SAFETY: it is a string of a loaded library's.
    found.is_some_and(|place| unsafe { CStr::from_ptr(place.dli_sname) } == name)
}

/// Whether a variable of a library's or of the program's is there.
pub fn is_data(address: Pointer) -> bool {
    const RTLD_DL_SYMENT: i32 = 1;
    const STT_OBJECT: u8 = 1;
    #[cfg(target_pointer_width = "32")]
    type Symbol = libc::Elf32_Sym;
    #[cfg(target_pointer_width = "64")]
    type Symbol = libc::Elf64_Sym;
    let mut symbol: Pointer = null_mut();
    // SAFETY: the structure is plain data, and the call gives null or a loaded library's symbol.
    unsafe {
        libc::dladdr1(
            address,
            &mut std::mem::zeroed(),
            &mut symbol,
            RTLD_DL_SYMENT,
        );
        (symbol.cast::<Symbol>().as_ref()).is_some_and(|it| it.st_info & 0xf == STT_OBJECT)
    }
}

/// Keeps the library that holds `address` loaded for good, and gives a handle on it.
pub fn pin(address: Pointer) -> Option<Pointer> {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
    // SAFETY: the name is the linker's own, and `RTLD_NOLOAD` loads nothing.
    Some(unsafe { libc::dlopen(place_of(address)?.dli_fname, flags) }).filter(|it| !it.is_null())
}

/// The definition in the global scope that this library hides.
pub fn next_global(name: &CStr) -> Option<Pointer> {
    // SAFETY: that handle is always valid.
    Some(unsafe { symbol(libc::RTLD_NEXT, name) }).filter(|it| !it.is_null())
}

/// Looks in a loaded library, and in all that it links.
pub fn in_library(path: &CStr, name: &CStr) -> Option<Pointer> {
    // SAFETY: `RTLD_NOLOAD` loads nothing, and the handle is open while it is used.
    unsafe {
        let handle = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let found = symbol(handle.as_mut()?, name);
        libc::dlclose(handle);
        Some(found).filter(|it| !it.is_null() && !is_ours(*it))
    }
}

/// The same, for the library that holds `address`.
pub fn beside(address: Pointer, name: &CStr) -> Option<Pointer> {
    // SAFETY: the name is the linker's own.
    in_library(
        unsafe { CStr::from_ptr(place_of(address)?.dli_fname) },
        name,
    )
}

/// Leaves the error of a search that has not found `name`.
pub fn set_error(name: &CStr) {
    // SAFETY: that handle is always valid, and the rest are C strings. No symbol has this version.
    unsafe { libc::dlvsym(libc::RTLD_NEXT, name.as_ptr(), c"none".as_ptr()) };
}

/// Forgets the failures of this library's own searches, which the game would take for its own.
pub fn clear_error() {
    // SAFETY: it has no conditions.
    unsafe { libc::dlerror() };
}

/// # Safety
/// `F` is the type of the function at `address`, if that is not null.
pub unsafe fn function<F: Copy>(address: Pointer) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<Pointer>()) };
    // SAFETY: the caller's promise.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}
