//! What the dynamic linker knows, asked past every wrapper of `dlsym`, this library's included.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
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

/// Keeps the library that holds `address` loaded for good, and gives a handle on it.
pub fn pin(address: Pointer) -> Option<Pointer> {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
    // SAFETY: the name is the linker's own, and `RTLD_NOLOAD` loads nothing.
    Some(unsafe { libc::dlopen(place_of(address)?.dli_fname, flags) }).filter(|it| !it.is_null())
}

/// What a linked call to `name` would reach without this library. A plug-in's OpenGL library is not
/// in the global scope, and yet the plug-in's calls come here.
pub fn below(name: &CStr) -> Option<Pointer> {
    // SAFETY: that handle is always valid.
    let global = unsafe { symbol(libc::RTLD_NEXT, name) };
    (Some(global).filter(|it| !it.is_null())).or_else(|| in_later_library("GL", name))
}

/// Looks in the libraries that came after this one and have `word` in their file's name.
pub fn in_later_library(word: &str, name: &CStr) -> Option<Pointer> {
    unsafe extern "C" fn list(object: *mut libc::dl_phdr_info, _: usize, all: Pointer) -> c_int {
        // SAFETY: the linker describes a loaded object, and passes on the list below.
        unsafe {
            let path = CStr::from_ptr((*object).dlpi_name).to_owned();
            (*all.cast::<Vec<_>>()).push(((*object).dlpi_addr as usize, path));
        }
        0
    }
    let mut all = Vec::<(usize, CString)>::new();
    // SAFETY: `list` takes this list.
    unsafe { libc::dl_iterate_phdr(Some(list), (&raw mut all).cast()) };
    let own = own_base()?.addr();
    let later = all.iter().skip_while(|(base, _)| *base != own).skip(1);
    let named = |path: &&CString| {
        (path.to_string_lossy().rsplit('/').next()).is_some_and(|file| file.contains(word))
    };
    // SAFETY: `RTLD_NOLOAD` loads nothing, and the handle is open while it is used.
    let look = |path: &CString| unsafe {
        let handle = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let found = symbol(handle.as_mut()?, name);
        libc::dlclose(handle);
        Some(found).filter(|it| !it.is_null())
    };
    later.map(|(_, path)| path).filter(named).find_map(look)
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
