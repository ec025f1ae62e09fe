//! When the GPU finished each frame.
//!
//! Only a context's own thread can ask about its fences. So that thread waits on them in the time
//! that it would have slept. A frame that ends while the game runs is timed at the next swap.

use crate::context::{Context, Gl};
use crate::linker::Pointer;
use crate::strings;
use std::cell::RefCell;
use std::ffi::c_uint;
use vpace_shim_core::FrameId;
use vpace_shim_runtime::{ReadyFences, exposed};
use vpace_uapi::os::now;
use vpace_uapi::{Instant, Span};

const GPU_COMMANDS_COMPLETE: c_uint = 0x9117;
const TIMEOUT_EXPIRED: c_uint = 0x911B;
const WAIT_FAILED: c_uint = 0x911D;
/// A driver's timeouts are coarse, so the gate's own sleep takes the end of a wait.
const MARGIN: Span = Span::from_us(1500);

enum State {
    Running(Pointer),
    Ready(Instant),
    Failed,
}

struct Fence {
    state: State,
    context: Context,
    frame: FrameId,
}

// SAFETY: a fence is used only where its context is current.
unsafe impl Send for Fence {}

/// One window's. When all are in flight, a frame goes untimed.
#[derive(Default)]
pub struct Fences {
    pending: RefCell<heapless::Vec<Fence, 8>>,
    /// The last context, and whether it has fences.
    checked: Option<(Context, bool)>,
}

/// The fences, in a swap whose context is current and has them.
pub struct InSwap<'a> {
    pending: &'a RefCell<heapless::Vec<Fence, 8>>,
    gl: &'a Gl,
    context: Context,
}

impl Fences {
    pub fn in_swap<'a>(
        &'a mut self,
        gl: Option<&'a Gl>,
        context: Option<Context>,
    ) -> Option<InSwap<'a>> {
        let (gl, context) = gl.zip(context)?;
        if self.checked.is_none_or(|(last, _)| last != context) {
            let able = strings::has_fences(&gl.describe(context, Gl::VERSION));
            self.checked = Some((context, able));
            // Deleting a fence that has gone with its context could delete one of the game's.
            (self.pending.get_mut()).retain(|fence| !fence.context.may_be_gone());
        }
        self.checked?.1.then_some(InSwap {
            pending: &self.pending,
            gl,
            context,
        })
    }
}

impl ReadyFences for InSwap<'_> {
    fn submit(&self, frame: FrameId) {
        let mut pending = self.pending.borrow_mut();
        if pending.is_full() {
            return;
        }
        // SAFETY: the context is current and has fences. The flush starts the GPU on a frame whose
        // swap may now be held back.
        let object = exposed(|| unsafe {
            let object = (self.gl.fence)(GPU_COMMANDS_COMPLETE, 0);
            (self.gl.flush)();
            object
        });
        // A lost context makes none.
        if let Some(object) = object.filter(|it| !it.is_null()) {
            let context = self.context;
            let _ = pending.push(Fence {
                state: State::Running(object),
                context,
                frame,
            });
        }
    }

    fn collect(&self, ready: &mut dyn FnMut(FrameId, Instant)) {
        self.watch(Instant::default());
        self.pending.borrow_mut().retain(|fence| match fence.state {
            State::Running(_) => true,
            State::Ready(at) => {
                ready(fence.frame, at);
                false
            }
            State::Failed => false,
        });
    }

    fn watch(&self, idle_until: Instant) {
        let mut pending = self.pending.borrow_mut();
        for fence in pending.iter_mut().filter(|it| it.context == self.context) {
            let State::Running(object) = fence.state else {
                continue;
            };
            let spare_ns = (idle_until - now() - MARGIN).max(Span::ZERO).as_ns() as u64;
            // SAFETY: the fence is live, and its context is current.
            fence.state = match exposed(|| unsafe { (self.gl.wait)(object, 0, spare_ns) }) {
                None | Some(TIMEOUT_EXPIRED) => return,
                Some(WAIT_FAILED) => State::Failed,
                Some(_) => State::Ready(now()),
            };
            if matches!(fence.state, State::Ready(_)) {
                // SAFETY: as above, and it is not used again.
                exposed(|| unsafe { (self.gl.delete)(object) });
            }
        }
    }
}
