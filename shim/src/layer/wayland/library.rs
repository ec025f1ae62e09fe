//! The little of `libwayland-client` that feedback needs, from the copy that the game has loaded.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null;
use std::sync::OnceLock;

/// A `wl_proxy`, `wl_display` or `wl_event_queue`.
pub type Object = *mut c_void;

#[repr(C)]
#[derive(Clone, Copy)]
pub union Argument {
    pub uint: u32,
    pub string: *const c_char,
    pub object: Object,
}

/// Stands for the object that a request makes.
pub const NEW_ID: Argument = Argument {
    object: std::ptr::null_mut(),
};

#[repr(C)]
struct Message {
    name: *const c_char,
    signature: *const c_char,
    types: *const Option<&'static Interface>,
}

#[repr(C)]
pub struct Interface {
    pub name: *const c_char,
    version: c_int,
    request_count: c_int,
    requests: *const Message,
    event_count: c_int,
    events: *const Message,
}

// SAFETY: an interface points only to constants.
unsafe impl Sync for Interface {}

const fn message(name: &'static CStr, signature: &'static CStr) -> Message {
    /// One entry for each argument of the longest message; libwayland allows them to be null.
    const UNTYPED: &[Option<&Interface>] = &[None; 7];
    Message {
        name: name.as_ptr(),
        signature: signature.as_ptr(),
        types: UNTYPED.as_ptr(),
    }
}

const fn interface(
    name: &'static CStr,
    requests: &'static [Message],
    events: &'static [Message],
) -> Interface {
    Interface {
        name: name.as_ptr(),
        version: 1,
        request_count: requests.len() as c_int,
        requests: if requests.is_empty() {
            null()
        } else {
            requests.as_ptr()
        },
        event_count: events.len() as c_int,
        events: events.as_ptr(),
    }
}

pub static REGISTRY: Interface = interface(
    c"wl_registry",
    &const { [message(c"bind", c"usun")] },
    &const { [message(c"global", c"usu"), message(c"global_remove", c"u")] },
);
pub static PRESENTATION: Interface = interface(
    c"wp_presentation",
    &const { [message(c"destroy", c""), message(c"feedback", c"on")] },
    &const { [message(c"clock_id", c"u")] },
);
pub static FEEDBACK: Interface = interface(
    c"wp_presentation_feedback",
    &[],
    &const {
        [
            message(c"sync_output", c"o"),
            message(c"presented", c"uuuuuuu"),
            message(c"discarded", c""),
        ]
    },
);

/// Gets the pointer given to `add_dispatcher`, the proxy, the event's number, its description and
/// its arguments.
pub type Dispatcher =
    unsafe extern "C" fn(*const c_void, Object, u32, *const c_void, *const Argument) -> c_int;

macro_rules! library {
    ($($field:ident: $type:ty = $symbol:literal,)*) => {
        pub struct Library {
            $(pub $field: $type,)*
        }

        impl Library {
            fn load() -> Option<Self> {
                // SAFETY: `RTLD_NOLOAD` runs no code. The reference is never dropped, so the
                // functions stay, and each has the type that `wayland-client-core.h` gives it.
                unsafe {
                    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
                    let library = libc::dlopen(c"libwayland-client.so.0".as_ptr(), flags);
                    if library.is_null() {
                        return None;
                    }
                    Some(Self {
                        $($field: std::mem::transmute::<*mut c_void, Option<$type>>(
                            libc::dlsym(library, $symbol.as_ptr()),
                        )?,)*
                    })
                }
            }
        }
    };
}

library! {
    create_queue: unsafe extern "C" fn(Object) -> Object = c"wl_display_create_queue",
    destroy_queue: unsafe extern "C" fn(Object) = c"wl_event_queue_destroy",
    dispatch_pending: unsafe extern "C" fn(Object, Object) -> c_int = c"wl_display_dispatch_queue_pending",
    create_wrapper: unsafe extern "C" fn(Object) -> Object = c"wl_proxy_create_wrapper",
    destroy_wrapper: unsafe extern "C" fn(Object) = c"wl_proxy_wrapper_destroy",
    set_queue: unsafe extern "C" fn(Object, Object) = c"wl_proxy_set_queue",
    request: unsafe extern "C" fn(Object, u32, *const Argument) = c"wl_proxy_marshal_array",
    construct: unsafe extern "C" fn(Object, u32, *mut Argument, &Interface, u32) -> Object = c"wl_proxy_marshal_array_constructor_versioned",
    add_dispatcher: unsafe extern "C" fn(Object, Dispatcher, *const c_void, *mut c_void) -> c_int = c"wl_proxy_add_dispatcher",
    destroy: unsafe extern "C" fn(Object) = c"wl_proxy_destroy",
}

impl Library {
    pub fn get() -> Option<&'static Self> {
        static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
        LIBRARY.get_or_init(Self::load).as_ref()
    }
}
