//! An allocator that counts the real-time threads' calls, and the bytes in use.

#![allow(unsafe_code)]

use super::threads::Thread;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicI32, AtomicIsize, AtomicU64, Ordering::SeqCst};

static WATCHED: [AtomicI32; 2] = [const { AtomicI32::new(0) }; 2];
static CALLS: AtomicU64 = AtomicU64::new(0);
static BYTES: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: isize) {
    BYTES.fetch_add(bytes, SeqCst);
    let thread = nix::unistd::gettid().as_raw();
    if WATCHED.iter().any(|id| id.load(SeqCst) == thread) {
        CALLS.fetch_add(1, SeqCst);
    }
}

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn bytes_in_use() -> isize {
    BYTES.load(SeqCst)
}

/// How often the two real-time threads of this process's one daemon allocate or free during `body`.
pub fn realtime_calls_during(body: impl FnOnce()) -> u64 {
    for (watched, name) in WATCHED.iter().zip(["vpace-vblank", "vpace-publish"]) {
        watched.store(Thread::named(name).id, SeqCst);
    }
    let before = CALLS.load(SeqCst);
    body();
    CALLS.load(SeqCst) - before
}

/// Clients coming and going, every setting, a pause and a resume.
pub fn put_through_its_paces(host: &vpace_rt_daemon::Host) {
    for round in 1..=10 {
        let game = super::Layer::attach(host.address(), "passing");
        let notes = host.subscribe().unwrap();
        host.set_cap(format!("refresh/{round}").parse().ok())
            .unwrap();
        host.announce(round % 2 == 0, true).unwrap();
        host.feed_margin(vpace_rt_daemon::Span::from_ms(1)).unwrap();
        host.peek().unwrap();
        drop((game, notes));
    }
    host.pause().unwrap();
    host.resume().unwrap();
}
