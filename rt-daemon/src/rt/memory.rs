//! Keeps what the real-time threads use in memory. `mlockall` would not do: the usual limit is
//! 8 MiB, and the process may be a host's.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ops::Range;

/// Far more than either thread uses, even unoptimised.
const STACK_BYTES: usize = 64 * 1024;
/// More code than this is a large host's, whose allowance is not ours to spend.
const MAX_CODE_BYTES: usize = 4 << 20;

/// Locked ranges of memory, which are unlocked when this is dropped.
#[derive(Debug, Default)]
pub struct Locks {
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
        let mut segment = here..here;
        // SAFETY: the callback gets the pointer to `segment`, which outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(find_segment), (&raw mut segment).cast()) };
        match segment.len() {
            1..=MAX_CODE_BYTES => self.lock_range(segment),
            _ => self.refused = true,
        }
    }

    /// Whether everything that was asked for is locked.
    pub fn complete(&self) -> bool {
        !self.refused
    }

    fn lock_range(&mut self, range: Range<usize>) {
        // SAFETY: locking changes no memory, and the kernel checks the range.
        match unsafe { libc::mlock(range.start as *const c_void, range.len()) } {
            0 => self.ranges.push(range),
            _ => self.refused = true,
        }
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        for range in &self.ranges {
            // SAFETY: as for `mlock`; a range that has since been unmapped only gives an error.
            unsafe { libc::munlock(range.start as *const c_void, range.len()) };
        }
    }
}

/// Widens the `Range<usize>` at `data` to the loaded segment that holds its start.
unsafe extern "C" fn find_segment(
    object: *mut libc::dl_phdr_info,
    _: usize,
    data: *mut c_void,
) -> c_int {
    // SAFETY: the loader passes a valid description, and `data` is `lock_code`'s range.
    let (object, wanted) = unsafe { (&*object, &mut *data.cast::<Range<usize>>()) };
    let found = (0..usize::from(object.dlpi_phnum))
        // SAFETY: the object has that many program headers.
        .map(|index| unsafe { &*object.dlpi_phdr.add(index) })
        .filter(|header| header.p_type == libc::PT_LOAD)
        .map(|header| {
            let start = (object.dlpi_addr as usize).wrapping_add(header.p_vaddr as usize);
            start..start + header.p_memsz as usize
        })
        .find(|segment| segment.contains(&wanted.start));
    found.map(|segment| *wanted = segment).is_some().into()
}
