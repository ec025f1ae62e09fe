//! The calls into `libandroid`. Those newer than API 24 are looked up when the source starts.

#![allow(unsafe_code)]

use super::ticks::{Ticks, Timeline};
use crate::event::SourceKind;
use crate::rt::{Wakeup, Worker};
use crate::source::EventQueue;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_void};
use std::os::fd::{AsFd, AsRawFd};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use vpace_uapi::{Instant, Span};

type Handle = *mut c_void;
type Callback<T> = unsafe extern "C" fn(T, *mut c_void);
type Post<T> = unsafe extern "C" fn(Handle, Callback<T>, *mut c_void);

const ALLOW_NON_CALLBACKS: c_int = 1;
const EVENT_INPUT: c_int = 1;
const POLL_ERROR: c_int = -4;
const WOKEN: c_int = 1;

#[link(name = "android")]
unsafe extern "C" {
    safe fn ALooper_prepare(options: c_int) -> Handle;
    safe fn AChoreographer_getInstance() -> Handle;
    fn ALooper_addFd(
        looper: Handle,
        fd: c_int,
        ident: c_int,
        events: c_int,
        callback: *mut c_void,
        data: *mut c_void,
    ) -> c_int;
    fn ALooper_pollOnce(
        timeout_ms: c_int,
        fd: *mut c_int,
        events: *mut c_int,
        data: *mut *mut c_void,
    ) -> c_int;
}

/// API 33.
#[derive(Clone, Copy)]
struct Timelines {
    post: Post<Handle>,
    frame_time: unsafe extern "C" fn(Handle) -> i64,
    preferred: unsafe extern "C" fn(Handle) -> usize,
    deadline: unsafe extern "C" fn(Handle, usize) -> i64,
    shown: unsafe extern "C" fn(Handle, usize) -> i64,
}

#[derive(Clone, Copy)]
struct Calls {
    /// API 29.
    post: Post<i64>,
    /// API 30.
    on_refresh_rate: Option<Post<i64>>,
    timelines: Option<Timelines>,
}

/// # Safety
/// `F` must be the function's own pointer type.
unsafe fn find<F>(name: &CStr) -> Option<F> {
    // SAFETY: the name is a C string.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    // SAFETY: the caller vouches for the type, and the address is not null.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}

impl Calls {
    fn find() -> Option<Self> {
        // SAFETY: each field's type is its function's in the NDK's choreographer.h.
        unsafe {
            let timelines = || {
                Some(Timelines {
                    post: find(c"AChoreographer_postVsyncCallback")?,
                    frame_time: find(c"AChoreographerFrameCallbackData_getFrameTimeNanos")?,
                    preferred: find(c"AChoreographerFrameCallbackData_getPreferredFrameTimelineIndex")?,
                    deadline: find(c"AChoreographerFrameCallbackData_getFrameTimelineDeadlineNanos")?,
                    shown: find(c"AChoreographerFrameCallbackData_getFrameTimelineExpectedPresentationTimeNanos")?,
                })
            };
            Some(Self {
                post: find(c"AChoreographer_postFrameCallback64")?,
                on_refresh_rate: find(c"AChoreographer_registerRefreshRateCallback"),
                timelines: timelines(),
            })
        }
    }
}

/// Android never frees a thread's Choreographer, so the process has one thread for all time.
struct Looper {
    queues: Mutex<Vec<Arc<EventQueue>>>,
    wakeup: Wakeup,
}

impl Looper {
    fn get() -> Result<Arc<Self>, String> {
        static LOOPER: OnceLock<Result<Arc<Looper>, String>> = OnceLock::new();
        LOOPER.get_or_init(Self::start).clone()
    }

    fn start() -> Result<Arc<Self>, String> {
        let calls = Calls::find().ok_or("it needs Android 10 or later")?;
        let looper = Arc::new(Self {
            queues: Mutex::default(),
            wakeup: Wakeup::new().map_err(|cause| cause.to_string())?,
        });
        let threads = looper.clone();
        let worker = Worker::spawn("vpace-looper", move || listen(calls, threads), || ());
        std::mem::forget(worker.map_err(|cause| cause.to_string())?);
        Ok(looper)
    }

    fn queues(&self) -> MutexGuard<'_, Vec<Arc<EventQueue>>> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Frame callbacks flow into the queue until this is dropped.
pub struct Choreographer {
    looper: Arc<Looper>,
    queue: Arc<EventQueue>,
}

impl Choreographer {
    pub fn start(queue: EventQueue) -> Result<Self, String> {
        let (looper, queue) = (Looper::get()?, Arc::new(queue));
        looper.queues().push(queue.clone());
        looper.wakeup.wake();
        Ok(Self { looper, queue })
    }
}

impl Drop for Choreographer {
    fn drop(&mut self) {
        (self.looper.queues()).retain(|queue| !Arc::ptr_eq(queue, &self.queue));
    }
}

/// Callbacks get a pointer to it. They run only inside `listen`'s polls, while it is alive.
struct Listener {
    calls: Calls,
    choreographer: Handle,
    ticks: RefCell<Ticks>,
    looper: Arc<Looper>,
    /// A frame callback is on its way.
    posted: Cell<bool>,
}

/// If it returns, the source falls silent, which the status reports.
fn listen(calls: Calls, looper: Arc<Looper>) {
    let handle = ALooper_prepare(ALLOW_NON_CALLBACKS);
    let listener = Listener {
        calls,
        choreographer: AChoreographer_getInstance(),
        ticks: RefCell::default(),
        looper,
        posted: Cell::new(false),
    };
    if listener.choreographer.is_null() {
        return;
    }
    let wakeup = &listener.looper.wakeup;
    // SAFETY: the looper and the choreographer are this thread's, and `listener` outlives the last
    // poll.
    unsafe {
        let fd = wakeup.as_fd().as_raw_fd();
        if ALooper_addFd(handle, fd, WOKEN, EVENT_INPUT, null_mut(), null_mut()) < 0 {
            return;
        }
        if let Some(register) = calls.on_refresh_rate {
            register(listener.choreographer, on_refresh_rate, listener.as_data());
        }
        loop {
            listener.post_if_wanted();
            match ALooper_pollOnce(-1, null_mut(), null_mut(), null_mut()) {
                POLL_ERROR => return,
                WOKEN => wakeup.clear(),
                _ => {}
            }
        }
    }
}

impl Listener {
    fn as_data(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    fn post_if_wanted(&self) {
        if self.looper.queues().is_empty() || self.posted.replace(true) {
            return;
        }
        // SAFETY: the choreographer is this thread's, and the callbacks expect this data.
        unsafe {
            match self.calls.timelines {
                Some(timelines) => (timelines.post)(self.choreographer, on_vsync, self.as_data()),
                None => (self.calls.post)(self.choreographer, on_frame, self.as_data()),
            }
        }
    }

    fn frame(&self, time_ns: i64, timeline: Option<Timeline>) {
        self.posted.set(false);
        self.post_if_wanted();
        for event in self.ticks.borrow_mut().frame(instant(time_ns), timeline) {
            (self.looper.queues().iter())
                .for_each(|queue| queue.offer(SourceKind::Choreographer, event));
        }
    }
}

fn instant(ns: i64) -> Instant {
    Instant::from_ns(ns.max(0) as u64)
}

unsafe extern "C" fn on_refresh_rate(period_ns: i64, data: *mut c_void) {
    // SAFETY: see `Listener`.
    let listener = unsafe { &*data.cast::<Listener>() };
    (listener.ticks.borrow_mut()).name_period(Span::from_ns(period_ns));
}

unsafe extern "C" fn on_frame(time_ns: i64, data: *mut c_void) {
    // SAFETY: see `Listener`.
    unsafe { &*data.cast::<Listener>() }.frame(time_ns, None);
}

unsafe extern "C" fn on_vsync(frame: Handle, data: *mut c_void) {
    // SAFETY: see `Listener`.
    let listener = unsafe { &*data.cast::<Listener>() };
    let Some(calls) = listener.calls.timelines else {
        return;
    };
    // SAFETY: the frame's data is valid during its callback, and the index is its own.
    let (time_ns, deadline, shown) = unsafe {
        let index = (calls.preferred)(frame);
        let (deadline, shown) = ((calls.deadline)(frame, index), (calls.shown)(frame, index));
        ((calls.frame_time)(frame), instant(deadline), instant(shown))
    };
    listener.frame(time_ns, Some(Timeline { deadline, shown }));
}
