//! The thread on which Choreographer calls back.

#![allow(unsafe_code)]

use super::calls::{Calls, Handle};
use super::ticks::{Ticks, Timeline};
use crate::event::SourceKind;
use crate::rt::{Wakeup, Worker};
use crate::source::EventQueue;
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::os::fd::{AsFd, AsRawFd};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use vpace_uapi::{Instant, Span, os::now};

const ALLOW_NON_CALLBACKS: c_int = 1;
const EVENT_INPUT: c_int = 1;
const POLL_ERROR: c_int = -4;
const WOKEN: c_int = 1;
/// A callback that has not come by then is lost, and is posted again.
const LOST_AFTER: Span = Span::from_ms(250);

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
        let calls = Calls::load()?;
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
    /// When the frame callback that is on its way was posted.
    posted: Cell<Option<Instant>>,
    last_frame_ns: Cell<i64>,
}

/// If it returns, the source falls silent, which the status reports.
fn listen(calls: Calls, looper: Arc<Looper>) {
    let handle = (calls.prepare_looper)(ALLOW_NON_CALLBACKS);
    let listener = Listener {
        calls,
        choreographer: (calls.choreographer)(),
        ticks: RefCell::default(),
        looper,
        posted: Cell::new(None),
        last_frame_ns: Cell::new(0),
    };
    if listener.choreographer.is_null() {
        return;
    }
    let wakeup = &listener.looper.wakeup;
    // SAFETY: the looper and the choreographer are this thread's, and `listener` outlives the last
    // poll.
    unsafe {
        let fd = wakeup.as_fd().as_raw_fd();
        if (calls.add_fd)(handle, fd, WOKEN, EVENT_INPUT, null_mut(), null_mut()) < 0 {
            return;
        }
        if let Some(register) = calls.on_refresh_rate {
            register(listener.choreographer, on_refresh_rate, listener.as_data());
        }
        loop {
            listener.post_if_wanted();
            let timeout_ms =
                (listener.posted.get()).map_or(-1, |_| LOST_AFTER.as_ms_f64() as c_int);
            match (calls.poll_once)(timeout_ms, null_mut(), null_mut(), null_mut()) {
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
        self.posted
            .set(self.posted.get().filter(|at| now() - *at < LOST_AFTER));
        if self.looper.queues().is_empty() || self.posted.get().is_some() {
            return;
        }
        self.posted.set(Some(now()));
        // SAFETY: the choreographer is this thread's, and the callbacks expect this data.
        unsafe {
            match self.calls.timelines {
                Some(timelines) => (timelines.post)(self.choreographer, on_vsync, self.as_data()),
                None => (self.calls.post)(self.choreographer, on_frame, self.as_data()),
            }
        }
    }

    fn frame(&self, time_ns: i64, timeline: Option<Timeline>) {
        // One that was only late comes together with its replacement, and must not begin a second chain.
        if self.last_frame_ns.replace(time_ns) == time_ns {
            return;
        }
        self.posted.set(None);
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
