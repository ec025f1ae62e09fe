//! When frames were shown, from `wp_presentation` on the game's own surface.
//!
//! The objects live on a private queue. The layer never reads or flushes the connection, either
//! of which can block: it dispatches what the game's and the driver's own reads have queued.

#![allow(unsafe_code)]

mod library;

use library::{
    Argument, Dispatcher, FEEDBACK, Interface, Library, NEW_ID, Object, PRESENTATION, REGISTRY,
};
use nix::time::ClockId;
use std::cell::RefCell;
use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::Duration;
use vpace_uapi::{Fate, Instant, Shown, Span};

/// A compositor that never answers gets no more than this many requests.
const MAX_PENDING: usize = 32;

/// A game's display and surface.
#[derive(Clone, Copy)]
pub struct Target {
    display: Object,
    surface: Object,
}

// SAFETY: libwayland lets any thread use a display and its proxies.
unsafe impl Send for Target {}
// SAFETY: as above.
unsafe impl Sync for Target {}

impl Target {
    /// # Safety
    /// Both outlive every use, and the drop, of a [`Presentation`] made from this.
    pub unsafe fn new(display: Object, surface: Object) -> Self {
        Self { display, surface }
    }
}

struct Pending {
    proxy: Object,
    frame: u64,
    fate: Option<Fate>,
}

/// What events write to. They come only inside `collect`.
#[derive(Default)]
struct Inbox {
    global: Option<u32>,
    clock: Option<ClockId>,
    pending: heapless::Vec<Pending, MAX_PENDING>,
}

pub struct Presentation {
    library: &'static Library,
    target: Target,
    queue: Object,
    registry: Object,
    /// Null until the compositor has announced it.
    presentation: Object,
    /// An `Rc` for its fixed address, which libwayland keeps; it is never cloned.
    inbox: Rc<RefCell<Inbox>>,
}

// SAFETY: libwayland lets any one thread at a time use a queue, and the `Rc` has no other owner.
unsafe impl Send for Presentation {}

impl Presentation {
    pub fn new(target: Target) -> Option<Self> {
        const GET_REGISTRY: u32 = 1;
        let library = Library::get()?;
        // SAFETY: the display is live. The wrapper puts the registry on our queue from birth, so
        // no other thread can dispatch its events.
        unsafe {
            let queue = (library.create_queue)(target.display);
            if queue.is_null() {
                return None;
            }
            let mut this = Self {
                library,
                target,
                queue,
                registry: null_mut(),
                presentation: null_mut(),
                inbox: Rc::default(),
            };
            let wrapper = (library.create_wrapper)(target.display);
            if wrapper.is_null() {
                return None;
            }
            (library.set_queue)(wrapper, queue);
            this.registry =
                this.construct(wrapper, GET_REGISTRY, &mut [NEW_ID], &REGISTRY, on_registry);
            (library.destroy_wrapper)(wrapper);
            Some(this)
        }
    }

    /// Asks what becomes of the surface's next commit. `None` if that cannot be asked now.
    pub fn request(&mut self, frame: u64) -> Option<()> {
        const GET_FEEDBACK: u32 = 1;
        if self.presentation.is_null() || self.inbox.borrow().pending.is_full() {
            return None;
        }
        let mut arguments = [
            Argument {
                object: self.target.surface,
            },
            NEW_ID,
        ];
        // SAFETY: both objects are live, and the arguments are those of the request.
        let proxy = unsafe {
            self.construct(
                self.presentation,
                GET_FEEDBACK,
                &mut arguments,
                &FEEDBACK,
                on_feedback,
            )
        };
        let pending = (!proxy.is_null()).then_some(Pending {
            proxy,
            frame,
            fate: None,
        })?;
        self.inbox.borrow_mut().pending.push(pending).ok()
    }

    pub fn collect(&mut self, mut fate: impl FnMut(u64, Fate)) {
        const BIND: u32 = 0;
        if !self.presentation.is_null() && self.inbox.borrow().pending.is_empty() {
            return;
        }
        // SAFETY: the display and queue are live, and the inbox is not borrowed.
        unsafe { (self.library.dispatch_pending)(self.target.display, self.queue) };
        let global = self.inbox.borrow_mut().global.take();
        if let Some(name) = global.filter(|_| self.presentation.is_null()) {
            let interface = Argument {
                string: PRESENTATION.name,
            };
            let mut arguments = [
                Argument { uint: name },
                interface,
                Argument { uint: 1 },
                NEW_ID,
            ];
            // SAFETY: the registry has announced this global, and the arguments are those of the request.
            self.presentation = unsafe {
                self.construct(
                    self.registry,
                    BIND,
                    &mut arguments,
                    &PRESENTATION,
                    on_presentation,
                )
            };
        }
        self.inbox.borrow_mut().pending.retain(|pending| {
            let Some(known) = pending.fate else {
                return true;
            };
            // SAFETY: the proxy is live, and leaves the list here.
            unsafe { (self.library.destroy)(pending.proxy) };
            fate(pending.frame, known);
            false
        });
    }

    /// Drops the open requests, whose frame numbers mean nothing to another swapchain.
    pub fn forget_frames(&mut self) {
        for pending in self.inbox.borrow_mut().pending.drain(..) {
            // SAFETY: the proxy is live, and leaves the list here.
            unsafe { (self.library.destroy)(pending.proxy) };
        }
    }

    /// Sends a request that makes an object, whose events then go to `dispatcher`. Null on failure.
    ///
    /// # Safety
    /// `parent` is live and on our queue, and `arguments` fit its request number `opcode`.
    unsafe fn construct(
        &self,
        parent: Object,
        opcode: u32,
        arguments: &mut [Argument],
        interface: &'static Interface,
        dispatcher: Dispatcher,
    ) -> Object {
        // SAFETY: the caller's promise. The inbox outlives every proxy.
        unsafe {
            let proxy =
                (self.library.construct)(parent, opcode, arguments.as_mut_ptr(), interface, 1);
            if !proxy.is_null() {
                (self.library.add_dispatcher)(
                    proxy,
                    dispatcher,
                    Rc::as_ptr(&self.inbox).cast(),
                    null_mut(),
                );
            }
            proxy
        }
    }
}

impl Drop for Presentation {
    fn drop(&mut self) {
        const DESTROY: u32 = 0;
        self.forget_frames();
        // SAFETY: each object is live or null, and the queue goes after its proxies.
        unsafe {
            if !self.presentation.is_null() {
                (self.library.request)(self.presentation, DESTROY, &NEW_ID);
                (self.library.destroy)(self.presentation);
            }
            if !self.registry.is_null() {
                (self.library.destroy)(self.registry);
            }
            (self.library.destroy_queue)(self.queue);
        }
    }
}

/// # Safety
/// `inbox` is the pointer that `construct` registered.
unsafe fn with_inbox(inbox: *const c_void, work: impl FnOnce(&mut Inbox)) -> c_int {
    // SAFETY: the caller's promise.
    if let Ok(mut inbox) = unsafe { &*inbox.cast::<RefCell<Inbox>>() }.try_borrow_mut() {
        work(&mut inbox);
    }
    0
}

unsafe extern "C" fn on_registry(
    inbox: *const c_void,
    _: Object,
    event: u32,
    _: *const c_void,
    arguments: *const Argument,
) -> c_int {
    const GLOBAL: u32 = 0;
    // SAFETY: `global` has a name and an interface, which libwayland has checked not to be null.
    unsafe {
        with_inbox(inbox, |inbox| {
            if event == GLOBAL
                && CStr::from_ptr((*arguments.add(1)).string) == CStr::from_ptr(PRESENTATION.name)
            {
                inbox.global = Some((*arguments).uint);
            }
        })
    }
}

unsafe extern "C" fn on_presentation(
    inbox: *const c_void,
    _: Object,
    _: u32,
    _: *const c_void,
    arguments: *const Argument,
) -> c_int {
    // SAFETY: the only event is `clock_id`, with one number.
    unsafe {
        with_inbox(inbox, |inbox| {
            inbox.clock = Some(ClockId::from_raw((*arguments).uint as _))
        })
    }
}

unsafe extern "C" fn on_feedback(
    inbox: *const c_void,
    proxy: Object,
    event: u32,
    _: *const c_void,
    arguments: *const Argument,
) -> c_int {
    const PRESENTED: u32 = 1;
    const DISCARDED: u32 = 2;
    // SAFETY: `presented` has seven numbers.
    unsafe {
        with_inbox(inbox, |inbox| {
            let fate = match event {
                PRESENTED => (inbox.clock.and_then(lead_over_monotonic))
                    .map_or(Fate::Unknown, |lead| {
                        shown(std::array::from_fn(|at| (*arguments.add(at)).uint), lead)
                    }),
                DISCARDED => Fate::Discarded,
                _ => return,
            };
            if let Some(pending) = inbox
                .pending
                .iter_mut()
                .find(|pending| pending.proxy == proxy)
            {
                pending.fate = Some(fate);
            }
        })
    }
}

/// How far the compositor's clock is ahead of ours. Read anew each time, since the two drift.
fn lead_over_monotonic(clock: ClockId) -> Option<Span> {
    if clock == ClockId::CLOCK_MONOTONIC {
        return Some(Span::ZERO);
    }
    let theirs = Duration::from(clock.now().ok().filter(|time| time.tv_sec() >= 0)?);
    Some(Instant::from_ns(theirs.as_nanos() as u64) - vpace_uapi::os::now())
}

fn shown(
    [
        seconds_high,
        seconds_low,
        ns,
        refresh_ns,
        count_high,
        count_low,
        flags,
    ]: [u32; 7],
    clock_lead: Span,
) -> Fate {
    // Without this flag the times may only echo the game's own rhythm, as headless weston's do.
    const VSYNC: u32 = 1;
    let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let ns = join(seconds_high, seconds_low)
        .saturating_mul(1_000_000_000)
        .saturating_add(ns.into());
    Fate::Shown(Shown {
        at: Instant::from_ns(ns) - clock_lead,
        refresh: (refresh_ns != 0 && flags & VSYNC != 0).then(|| Span::from_ns(refresh_ns.into())),
        // gamescope counts commits there, not vblanks.
        sequence: Some(join(count_high, count_low))
            .filter(|&count| count != 0 && !crate::options::OPTIONS.settings.under_gamescope),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_presented_event_moves_to_our_clock_and_its_zeroes_mean_unknown() {
        let expected = |ns, refresh, sequence| {
            Fate::Shown(Shown {
                at: Instant::from_ns(ns),
                refresh,
                sequence,
            })
        };
        assert_eq!(
            shown([0, 7, 5, 8_333_333, 1, 2, 7], Span::from_secs(2)),
            expected(
                5_000_000_005,
                Some(Span::from_hz(120.0)),
                Some((1 << 32) + 2)
            )
        );
        assert_eq!(
            shown([u32::MAX, 0, 5, 0, 0, 0, 1], Span::ZERO),
            expected(u64::MAX, None, None)
        );
        assert_eq!(
            shown([0, 0, 5, 16_666_666, 0, 0, 0], Span::ZERO),
            expected(5, None, None)
        );
    }
}
