//! Keeps what the real-time threads use in memory. `mlockall` would not do: the usual limit is
//! 8 MiB, and the process may be a host's.

#![allow(unsafe_code)]

use rustix::param::page_size;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::AtomicU8;

/// Far more than either thread uses, even unoptimised.
const STACK_BYTES: usize = 64 * 1024;
/// More code than this is a large host's, whose allowance is not ours to spend.
const MAX_CODE_BYTES: usize = 4 << 20;

/// Locked memory. Dropping this unlocks the pages that the host has not locked too.
#[derive(Debug, Default)]
pub struct Locks {
    /// The pages that nobody had locked before.
    ranges: Vec<Range<usize>>,
    refused: bool,
}

impl Locks {
    pub fn lock<T: ?Sized>(&mut self, value: &T) {
        let start = std::ptr::from_ref(value).addr();
        self.lock_range(start..start + size_of_val(value));
    }

    /// Touches and locks the stack that the caller's callees will use.
    #[inline(never)]
    pub fn lock_stack(&mut self) {
        let mut stack = [0u8; STACK_BYTES];
        // As if written to, so that the array is really on the stack.
        std::hint::black_box(&mut stack);
        self.lock(&stack);
    }

    /// The executable segment of the program or library that this function is in.
    pub fn lock_code(&mut self) {
        let here = Self::lock_code as fn(&mut Self) as usize;
        let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
        let mapping = |line: &str| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
        };
        let maps = String::from_utf8_lossy(&maps);
        match (maps.lines().filter_map(mapping)).find(|it| it.contains(&here)) {
            Some(code) if code.len() <= MAX_CODE_BYTES => self.lock_range(code),
            _ => self.refused = true,
        }
    }

    /// Whether everything that was asked for is locked.
    pub fn complete(&self) -> bool {
        !self.refused
    }

    fn lock_range(&mut self, range: Range<usize>) {
        let size = page_size();
        let pages = (range.start / size * size..range.end).step_by(size);
        let ours: Vec<_> = pages.filter(|page| !is_locked(*page)).collect();
        // SAFETY: locking changes no memory, and the kernel checks the range.
        self.refused |= unsafe { libc::mlock(range.start as *const c_void, range.len()) } != 0;
        let runs = ours.chunk_by(|page, next| page + size == *next);
        (self.ranges).extend(runs.map(|run| run[0]..run[0] + run.len() * size));
    }
}

/// Locks do not nest, so the first `munlock` of a page would end its host's lock too.
fn is_locked(address: usize) -> bool {
    let page = address / page_size() * page_size();
    // SAFETY: with this flag alone Linux only checks the range, and fails where it is locked.
    let result = unsafe { libc::msync(page as *mut c_void, 1, libc::MS_INVALIDATE) };
    nix::Error::result(result) == Err(nix::Error::EBUSY)
}

impl Drop for Locks {
    fn drop(&mut self) {
        /// Only a host's `mlockall` locks this.
        static NEVER_LOCKED: AtomicU8 = AtomicU8::new(0);
        if is_locked(NEVER_LOCKED.as_ptr().addr()) {
            return;
        }
        for range in &self.ranges {
            // SAFETY: as for `mlock`; a range that has since been unmapped only gives an error.
            unsafe { libc::munlock(range.start as *const c_void, range.len()) };
        }
    }
}
