//! The shipping shims, whose entry points this library exports as its own, on an allocator that
//! counts. The counts are the 16 bytes of the file named by `VPACE_TEST_HEAP`.

// `cargo test --lib` overrides `test = false`, and has no such file.
#![cfg(not(test))]
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use {vpace_gl as _, vpace_shim as _};

#[repr(C)]
struct Counts {
    main_thread_allocations: AtomicU64,
    live_bytes: AtomicU64,
}

// SAFETY: the harness has made the file, the mapping stays for good, and nothing here allocates.
static COUNTS: LazyLock<&Counts> = LazyLock::new(|| unsafe {
    let file = libc::open(libc::getenv(c"VPACE_TEST_HEAP".as_ptr()), libc::O_RDWR);
    let (size, access) = (size_of::<Counts>(), libc::PROT_READ | libc::PROT_WRITE);
    let counts = libc::mmap(
        std::ptr::null_mut(),
        size,
        access,
        libc::MAP_SHARED,
        file,
        0,
    );
    if counts == libc::MAP_FAILED {
        libc::abort();
    }
    &*counts.cast()
});

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work. The default `realloc` comes through these two.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: neither call can fail.
        let on_main_thread = unsafe { libc::gettid() == libc::getpid() };
        (COUNTS.main_thread_allocations).fetch_add(on_main_thread.into(), Relaxed);
        COUNTS.live_bytes.fetch_add(layout.size() as u64, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        COUNTS.live_bytes.fetch_sub(layout.size() as u64, Relaxed);
        // SAFETY: `alloc` got it from there.
        unsafe { System.dealloc(pointer, layout) }
    }
}
