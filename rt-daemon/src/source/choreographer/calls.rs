//! The functions of `libandroid`. All are looked up when the source starts, so that vpace loads
//! where they are missing.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};

pub type Handle = *mut c_void;
type Callback<T> = unsafe extern "C" fn(T, *mut c_void);
type Post<T> = unsafe extern "C" fn(Handle, Callback<T>, *mut c_void);

/// API 33.
#[derive(Clone, Copy)]
pub struct Timelines {
    pub post: Post<Handle>,
    pub frame_time: unsafe extern "C" fn(Handle) -> i64,
    pub preferred: unsafe extern "C" fn(Handle) -> usize,
    pub deadline: unsafe extern "C" fn(Handle, usize) -> i64,
    pub shown: unsafe extern "C" fn(Handle, usize) -> i64,
}

#[derive(Clone, Copy)]
pub struct Calls {
    pub prepare_looper: extern "C" fn(c_int) -> Handle,
    pub add_fd:
        unsafe extern "C" fn(Handle, c_int, c_int, c_int, *mut c_void, *mut c_void) -> c_int,
    pub poll_once: unsafe extern "C" fn(c_int, *mut c_int, *mut c_int, *mut *mut c_void) -> c_int,
    pub choreographer: extern "C" fn() -> Handle,
    /// API 29.
    pub post: Post<i64>,
    /// API 30.
    pub on_refresh_rate: Option<Post<i64>>,
    pub timelines: Option<Timelines>,
}

/// # Safety
/// `library` is loaded for good, and `F` is the function's own pointer type.
unsafe fn find<F>(library: Handle, name: &CStr) -> Option<F> {
    // SAFETY: the name is a C string.
    let address = unsafe { libc::dlsym(library, name.as_ptr()) };
    // SAFETY: the caller vouches for the type, and the address is not null.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}

impl Calls {
    pub fn load() -> Result<Self, &'static str> {
        // SAFETY: it is the system's own library, and is never closed.
        let it = unsafe { libc::dlopen(c"libandroid.so".as_ptr(), libc::RTLD_NOW) };
        if it.is_null() {
            return Err("it exists only on Android");
        }
        // SAFETY: each field's type is its function's in the NDK's looper.h and choreographer.h.
        let calls = || unsafe {
            let timelines = || {
                Some(Timelines {
                    post: find(it, c"AChoreographer_postVsyncCallback")?,
                    frame_time: find(it, c"AChoreographerFrameCallbackData_getFrameTimeNanos")?,
                    preferred: find(it, c"AChoreographerFrameCallbackData_getPreferredFrameTimelineIndex")?,
                    deadline: find(it, c"AChoreographerFrameCallbackData_getFrameTimelineDeadlineNanos")?,
                    shown: find(it, c"AChoreographerFrameCallbackData_getFrameTimelineExpectedPresentationTimeNanos")?,
                })
            };
            Some(Self {
                prepare_looper: find(it, c"ALooper_prepare")?,
                add_fd: find(it, c"ALooper_addFd")?,
                poll_once: find(it, c"ALooper_pollOnce")?,
                choreographer: find(it, c"AChoreographer_getInstance")?,
                post: find(it, c"AChoreographer_postFrameCallback64")?,
                on_refresh_rate: find(it, c"AChoreographer_registerRefreshRateCallback"),
                timelines: timelines(),
            })
        };
        calls().ok_or("it needs Android 10 or later")
    }
}
