//! When frames were shown, from `wp_presentation` on the game's own surface, and the objects that
//! the [`Seat`] needs.
//!
//! The objects live on a private queue. Inside the game's calls the connection is never read or
//! flushed, either of which can block: what others' reads have queued is dispatched.

#![allow(unsafe_code)]

use super::source::FeedbackSource;
use super::wayland_presented as presented;
use super::wayland_seat::Seat;
use crate::link::Link;
use crate::platform::lock;
use nix::time::ClockId;
use std::ffi::{CStr, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};
use vpace_shim_core::FrameId;
use vpace_uapi::{Fate, Instant};
use wayland_client::Proxy;
use wayland_client::backend::protocol::Interface;
use wayland_client::protocol::{wl_display as display, wl_keyboard, wl_registry, wl_seat};
use wayland_protocols::wp::presentation_time::client::{wp_presentation, wp_presentation_feedback};
use wayland_sys::client::{self, WaylandClient, wl_display, wl_event_queue, wl_proxy};
use wayland_sys::common::{wl_argument, wl_message};

/// A compositor that never answers gets no more than this many requests.
const MAX_PENDING: usize = 32;
/// The first that can be released.
const SEAT_VERSION: u32 = wl_seat::REQ_RELEASE_SINCE;
const NEW_ID: wl_argument = wl_argument { o: null() };

/// A game's `wl_surface`, for as long as it presents there.
pub struct WaylandSurface {
    library: &'static WaylandClient,
    display: *mut wl_display,
    surface: *mut wl_proxy,
    queue: *mut wl_event_queue,
    /// Two threads that dispatched at once could take the events out of order.
    dispatching: Mutex<()>,
    objects: Mutex<Objects>,
}

// SAFETY: libwayland lets any thread use a display, its queues and its proxies.
unsafe impl Send for WaylandSurface {}
// SAFETY: as above.
unsafe impl Sync for WaylandSurface {}

#[derive(Default)]
struct Objects {
    registry: *mut wl_proxy,
    /// Null until the compositor has announced it.
    presentation: *mut wl_proxy,
    clock: Option<ClockId>,
    seat: Seat,
    swapchains: u32,
    pending: heapless::Vec<Pending, MAX_PENDING>,
}

struct Pending {
    proxy: *mut wl_proxy,
    swapchain: u32,
    frame: FrameId,
    fate: Option<Fate>,
}

impl WaylandSurface {
    /// `None` unless the game has loaded libwayland itself.
    ///
    /// # Safety
    /// The `wl_display` and its `wl_surface` outlive the result and its feedback sources, or else
    /// those are leaked and no longer used.
    pub unsafe fn new(display: *mut c_void, surface: *mut c_void) -> Option<Arc<Self>> {
        // SAFETY: `RTLD_NOLOAD` runs no code, and the display is live. The wrapper puts the
        // registry on our queue from the start, so that nobody else can dispatch its events.
        unsafe {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
            libc::dlopen(c"libwayland-client.so.0".as_ptr(), flags).as_ref()?;
            let library = client::wayland_client_option()?;
            let queue = (library.wl_display_create_queue)(display.cast());
            let this = Arc::new(Self {
                library,
                display: display.cast(),
                surface: surface.cast(),
                queue: (!queue.is_null()).then_some(queue)?,
                dispatching: Mutex::default(),
                objects: Mutex::default(),
            });
            let wrapper = (library.wl_proxy_create_wrapper)(display.cast());
            if wrapper.is_null() {
                return None;
            }
            (library.wl_proxy_set_queue)(wrapper, queue);
            lock(&this.objects).registry = this.construct::<wl_registry::WlRegistry>(
                wrapper,
                display::REQ_GET_REGISTRY_OPCODE,
                &mut [NEW_ID],
                1,
            );
            (library.wl_proxy_wrapper_destroy)(wrapper);
            Some(this)
        }
    }

    /// For one swapchain, whose frame numbers mean nothing to the next.
    pub fn feedback(self: &Arc<Self>) -> Box<dyn FeedbackSource> {
        let listener = Link::get().keyboard();
        let mut objects = lock(&self.objects);
        objects.seat.listener = Some(listener);
        objects.swapchains += 1;
        Box::new(Feedback {
            surface: self.clone(),
            swapchain: objects.swapchains,
        })
    }

    /// Sends a request that makes an object, whose events then go to `on_event`. Null on failure.
    ///
    /// # Safety
    /// `parent` is live and on our queue, and `arguments` fit its request number `opcode`.
    unsafe fn construct<Made: Proxy>(
        &self,
        parent: *mut wl_proxy,
        opcode: u16,
        arguments: &mut [wl_argument],
        version: u32,
    ) -> *mut wl_proxy {
        let marshal = &self.library.wl_proxy_marshal_array_constructor_versioned;
        // SAFETY: the caller's promise. `self` is in an `Arc`, and outlives every proxy.
        unsafe {
            let interface = Made::interface().c_ptr.map_or(null(), std::ptr::from_ref);
            let proxy = marshal(
                parent,
                opcode.into(),
                arguments.as_mut_ptr(),
                interface,
                version,
            );
            if !proxy.is_null() {
                let this = std::ptr::from_ref(self).cast();
                (self.library.wl_proxy_add_dispatcher)(proxy, on_event, this, null_mut());
            }
            proxy
        }
    }

    /// # Safety
    /// The registry is live, and has announced `global` as one of these, in at least `version`.
    unsafe fn bind<Made: Proxy>(
        &self,
        registry: *mut wl_proxy,
        global: u32,
        version: u32,
    ) -> *mut wl_proxy {
        let name = Made::interface().c_ptr.map_or(null(), |it| it.name);
        let [global, wanted] = [global, version].map(|u| wl_argument { u });
        let arguments = &mut [global, wl_argument { s: name }, wanted, NEW_ID];
        // SAFETY: the caller's promise.
        unsafe {
            self.construct::<Made>(registry, wl_registry::REQ_BIND_OPCODE, arguments, version)
        }
    }

    /// # Safety
    /// `proxy` is null, or live with a destructor of this number.
    unsafe fn release(&self, proxy: &mut *mut wl_proxy, opcode: u16) {
        let proxy = std::mem::replace(proxy, null_mut());
        if !proxy.is_null() {
            // SAFETY: the caller's promise.
            unsafe {
                (self.library.wl_proxy_marshal_array)(proxy, opcode.into(), null_mut());
                (self.library.wl_proxy_destroy)(proxy);
            }
        }
    }

    /// Takes the oldest open request that `wanted` accepts off the list.
    fn take(&self, wanted: impl Fn(&Pending) -> bool) -> Option<Pending> {
        let pending = &mut lock(&self.objects).pending;
        let taken = pending.remove(pending.iter().position(wanted)?);
        // SAFETY: the proxy is live, and has just left the list.
        unsafe { (self.library.wl_proxy_destroy)(taken.proxy) };
        Some(taken)
    }
}

unsafe extern "C" fn on_event(
    surface: *const c_void,
    proxy: *mut c_void,
    event: u32,
    _: *const wl_message,
    arguments: *const wl_argument,
) -> c_int {
    // SAFETY: `construct` registered the surface, and libwayland has checked the arguments against
    // the event's signature. A global is bound by the name that the registry has just announced,
    // and a descriptor that comes with an event is the listener's.
    unsafe {
        let this = &*surface.cast::<WaylandSurface>();
        let (objects, proxy) = (&mut *lock(&this.objects), proxy.cast());
        let (event, is) = (event as u16, |name: &CStr, it: &Interface| {
            name.to_bytes() == it.name.as_bytes()
        });
        let number = |at| (*arguments.add(at)).u;
        if proxy == objects.presentation {
            objects.clock = Some(ClockId::from_raw(number(0) as _));
        } else if proxy == objects.registry {
            let seat = &mut objects.seat;
            match (event == wl_registry::EVT_GLOBAL_OPCODE)
                .then(|| CStr::from_ptr((*arguments.add(1)).s))
            {
                Some(name) if is(name, wp_presentation::WpPresentation::interface()) => {
                    if objects.presentation.is_null() {
                        objects.presentation =
                            this.bind::<wp_presentation::WpPresentation>(proxy, number(0), 1);
                    }
                }
                Some(name) if is(name, wl_seat::WlSeat::interface()) => {
                    if seat.proxy.is_null() && number(2) >= SEAT_VERSION {
                        seat.global.get_or_insert(number(0));
                    }
                }
                Some(_) => {}
                None => seat.global = seat.global.filter(|global| *global != number(0)),
            }
        } else if proxy == objects.seat.proxy {
            let seat = &mut objects.seat;
            // To ask a seat for a keyboard that it never had ends the connection.
            let keyboard = || number(0) & wl_seat::Capability::Keyboard.bits();
            match (event == wl_seat::EVT_CAPABILITIES_OPCODE).then(keyboard) {
                Some(0) if !seat.keyboard.is_null() => {
                    this.release(&mut seat.keyboard, wl_keyboard::REQ_RELEASE_OPCODE);
                    seat.set_focus(None);
                }
                Some(1..) if seat.keyboard.is_null() => {
                    let opcode = wl_seat::REQ_GET_KEYBOARD_OPCODE;
                    seat.keyboard = this.construct::<wl_keyboard::WlKeyboard>(
                        proxy,
                        opcode,
                        &mut [NEW_ID],
                        SEAT_VERSION,
                    );
                }
                _ => {}
            }
        } else if proxy == objects.seat.keyboard {
            match event {
                wl_keyboard::EVT_KEYMAP_OPCODE => close_keymap((*arguments.add(1)).h, number(2)),
                wl_keyboard::EVT_ENTER_OPCODE => {
                    let down = &*(*arguments.add(2)).a;
                    objects.seat.enter(match down.size / size_of::<u32>() {
                        // An empty array's data is null.
                        0 => &[],
                        count => std::slice::from_raw_parts(down.data.cast(), count),
                    });
                }
                _ => objects.seat.keyboard_event(event, number),
            }
        } else if let Some(pending) = objects.pending.iter_mut().find(|it| it.proxy == proxy) {
            let shown = |lead| presented::fate(std::array::from_fn(number), lead);
            pending.fate = match event {
                wp_presentation_feedback::EVT_PRESENTED_OPCODE => Some(
                    (objects.clock.and_then(presented::lead_over_monotonic))
                        .map_or(Fate::Unknown, shown),
                ),
                wp_presentation_feedback::EVT_DISCARDED_OPCODE => Some(Fate::Discarded),
                _ => None,
            };
        }
    }
    0
}

/// The descriptor has waited with its event in the game's table, where a file of the game's may have
/// taken its number. A keymap is a file of at least the stated size that has no name.
fn close_keymap(fd: c_int, bytes: u32) {
    // SAFETY: the structure is plain data, and only the event's own descriptor is closed.
    unsafe {
        let mut file: libc::stat = std::mem::zeroed();
        if libc::fstat(fd, &mut file) == 0 && file.st_nlink == 0 && file.st_size as u32 >= bytes {
            libc::close(fd);
        }
    }
}

impl Drop for WaylandSurface {
    fn drop(&mut self) {
        let (library, objects) = (self.library, &mut *lock(&self.objects));
        if !objects.seat.keyboard.is_null() {
            // Nobody may be left to hear the focus come back.
            objects.seat.set_focus(None);
        }
        // SAFETY: each object is live or null, and the queue goes after its proxies.
        unsafe {
            self.release(&mut objects.seat.keyboard, wl_keyboard::REQ_RELEASE_OPCODE);
            self.release(&mut objects.seat.proxy, wl_seat::REQ_RELEASE_OPCODE);
            self.release(
                &mut objects.presentation,
                wp_presentation::REQ_DESTROY_OPCODE,
            );
            if !objects.registry.is_null() {
                (library.wl_proxy_destroy)(objects.registry);
            }
            (library.wl_event_queue_destroy)(self.queue);
        }
    }
}

struct Feedback {
    surface: Arc<WaylandSurface>,
    swapchain: u32,
}

impl Feedback {
    fn dispatch(&self) {
        let this = &*self.surface;
        let _alone = lock(&this.dispatching);
        // SAFETY: the display and the queue are live, and the objects are not locked.
        unsafe { (this.library.wl_display_dispatch_queue_pending)(this.display, this.queue) };
    }
}

impl FeedbackSource for Feedback {
    fn request(&self, frame: FrameId) -> bool {
        let this = &*self.surface;
        if lock(&this.objects).presentation.is_null() {
            self.dispatch();
        }
        let mut objects = lock(&this.objects);
        if objects.presentation.is_null() || objects.pending.is_full() {
            return false;
        }
        let surface = wl_argument {
            o: this.surface.cast(),
        };
        let (opcode, arguments) = (wp_presentation::REQ_FEEDBACK_OPCODE, &mut [surface, NEW_ID]);
        // SAFETY: both objects are live, and the arguments are those of the request.
        let proxy = unsafe {
            this.construct::<wp_presentation_feedback::WpPresentationFeedback>(
                objects.presentation,
                opcode,
                arguments,
                1,
            )
        };
        let pending = Pending {
            proxy,
            swapchain: self.swapchain,
            frame,
            fate: None,
        };
        !proxy.is_null() && objects.pending.push(pending).is_ok()
    }

    fn collect(&self, fate: &mut dyn FnMut(FrameId, Fate)) {
        self.dispatch();
        let mut objects = lock(&self.surface.objects);
        if let Some(global) = objects.seat.take_global() {
            // SAFETY: the registry has announced it, and has not taken it back.
            objects.seat.proxy = unsafe {
                self.surface
                    .bind::<wl_seat::WlSeat>(objects.registry, global, SEAT_VERSION)
            };
        }
        drop(objects);
        let settled = |it: &Pending| it.swapchain == self.swapchain && it.fate.is_some();
        while let Some(pending) = self.surface.take(settled) {
            fate(pending.frame, pending.fate.unwrap_or_default());
        }
    }

    fn hear_keys(&self) {
        self.dispatch();
    }

    /// Reads the connection as libwayland lets any number of threads do.
    fn wait(&self, until: Instant) -> bool {
        let (library, display) = (self.surface.library, self.surface.display);
        let timeout_ms = (until - vpace_uapi::os::now()).as_ms_f64().ceil().max(0.0);
        // SAFETY: the display and the queue are live, and a prepared read is made or cancelled.
        unsafe {
            if (library.wl_display_prepare_read_queue)(display, self.surface.queue) != 0 {
                return (library.wl_display_get_error)(display) == 0;
            }
            let mut socket = libc::pollfd {
                fd: (library.wl_display_get_fd)(display),
                events: libc::POLLIN,
                revents: 0,
            };
            if libc::poll(&mut socket, 1, timeout_ms as c_int) > 0 {
                return (library.wl_display_read_events)(display) == 0;
            }
            (library.wl_display_cancel_read)(display);
        }
        true
    }
}

impl Drop for Feedback {
    fn drop(&mut self) {
        while (self.surface.take(|it| it.swapchain == self.swapchain)).is_some() {}
    }
}
