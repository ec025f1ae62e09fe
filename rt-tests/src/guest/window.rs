//! A window on X11 or Wayland, or none, and Vulkan surfaces for it.

#![allow(unsafe_code)]

use super::gpu::Instance;
use super::kinds::Platform;
use anyhow::{Context, Result};
use ash::{ext, khr, vk};
use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::{wl_compositor, wl_keyboard, wl_registry, wl_seat, wl_surface};
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};
use wayland_protocols::xdg::shell::client::{xdg_surface, xdg_toplevel, xdg_wm_base};
use x11rb::connection::Connection as _;
use x11rb::protocol::xproto::{self, ConnectionExt, WindowClass};
use x11rb::rust_connection::RustConnection;

pub enum Window {
    X11(Box<X11Window>),
    Wayland(Box<WaylandWindow>),
    Headless,
}

/// What a driver needs to draw on a window.
#[derive(Clone, Copy)]
pub enum Native {
    X11(u32),
    Wayland {
        display: *mut c_void,
        surface: *mut c_void,
    },
    None,
}

impl Window {
    pub fn native(&self) -> Native {
        match self {
            Self::X11(window) => Native::X11(window.id),
            Self::Wayland(window) => Native::Wayland {
                display: window.connection.backend().display_ptr().cast(),
                surface: window.surface.id().as_ptr().cast(),
            },
            Self::Headless => Native::None,
        }
    }

    pub fn open(platform: Platform, size: u16) -> Result<Self> {
        Ok(match platform {
            Platform::X11 => Self::X11(Box::new(
                X11Window::open(size).context("cannot open a window on $DISPLAY")?,
            )),
            Platform::Wayland => Self::Wayland(Box::new(
                WaylandWindow::open().context("cannot open a window on $WAYLAND_DISPLAY")?,
            )),
            Platform::Headless => Self::Headless,
        })
    }

    /// # Safety
    /// The surface must be destroyed before the window and the instance.
    pub unsafe fn surface(&self, instance: &Instance) -> Result<vk::SurfaceKHR> {
        let (entry, raw) = (&instance.entry, &instance.raw);
        // SAFETY: the instance has this platform's extension, and the native handles are live.
        let surface = unsafe {
            match self {
                Self::X11(window) => {
                    let info = vk::XcbSurfaceCreateInfoKHR::default()
                        .connection(window.for_driver)
                        .window(window.id);
                    khr::xcb_surface::Instance::new(entry, raw).create_xcb_surface(&info, None)
                }
                Self::Wayland(window) => {
                    let info = vk::WaylandSurfaceCreateInfoKHR::default()
                        .display(window.connection.backend().display_ptr().cast())
                        .surface(window.surface.id().as_ptr().cast());
                    khr::wayland_surface::Instance::new(entry, raw)
                        .create_wayland_surface(&info, None)
                }
                Self::Headless => ext::headless_surface::Instance::new(entry, raw)
                    .create_headless_surface(&Default::default(), None),
            }
        };
        surface.context("vkCreate*Surface")
    }

    /// Answers the compositor, without blocking.
    pub fn poll(&mut self) -> Result<()> {
        if let Self::Wayland(window) = self {
            // Having nothing to read is an error too; a real one shows in the dispatch.
            let _ = window.queue.prepare_read().map(|guard| guard.read());
            window.queue.dispatch_pending(&mut window.shell)?;
        }
        while let Self::X11(window) = self
            && let Some(event) = window.owner.poll_for_event()?
        {
            if let x11rb::protocol::Event::KeyPress(key) = event {
                let code = u32::from(key.detail) - 8;
                say_key(code);
                if code == SCROLL_LOCK {
                    window.toggle_grab()?;
                }
            }
        }
        Ok(())
    }
}

/// On X11 this key makes the game grab the keyboard, or let go of it.
const SCROLL_LOCK: u32 = 70;

/// By Linux's input code, so that a test sees which keys reached the game.
fn say_key(code: u32) {
    eprintln!("key {code}");
}

/// Window ids belong to the server, so the driver can have a libxcb connection to itself.
pub struct X11Window {
    owner: RustConnection,
    id: u32,
    grabbing: bool,
    for_driver: *mut c_void,
    disconnect: unsafe extern "C" fn(*mut c_void),
    _xcb: libloading::Library,
}

// SAFETY: any thread may use a libxcb connection.
unsafe impl Send for X11Window {}

impl X11Window {
    fn open(size: u16) -> Result<Self> {
        let (owner, screen) = RustConnection::connect(None)?;
        let (id, root) = (owner.generate_id()?, owner.setup().roots[screen].root);
        let class = WindowClass::INPUT_OUTPUT;
        let values = xproto::CreateWindowAux::new().event_mask(xproto::EventMask::KEY_PRESS);
        owner.create_window(0, id, root, 0, 0, size, size, 0, class, 0, &values)?;
        owner.map_window(id)?.check()?;
        type Connect = unsafe extern "C" fn(*const c_char, *mut c_int) -> *mut c_void;
        // SAFETY: these are libxcb's signatures, and the library outlives the pointers.
        unsafe {
            let xcb = libloading::Library::new("libxcb.so.1")?;
            Ok(Self {
                owner,
                id,
                grabbing: false,
                disconnect: *xcb.get(b"xcb_disconnect")?,
                for_driver: xcb.get::<Connect>(b"xcb_connect")?(ptr::null(), ptr::null_mut()),
                _xcb: xcb,
            })
        }
    }

    fn toggle_grab(&mut self) -> Result<()> {
        let (now, mode) = (x11rb::CURRENT_TIME, xproto::GrabMode::ASYNC);
        self.grabbing = !self.grabbing;
        if self.grabbing {
            let answer = (self.owner.grab_keyboard(true, self.id, now, mode, mode)?).reply()?;
            anyhow::ensure!(answer.status == xproto::GrabStatus::SUCCESS, "no grab");
            eprintln!("grabbed");
        } else {
            self.owner.ungrab_keyboard(now)?.check()?;
            eprintln!("let go");
        }
        Ok(())
    }
}

impl Drop for X11Window {
    fn drop(&mut self) {
        // SAFETY: the connection is ours, and its surfaces are gone.
        unsafe { (self.disconnect)(self.for_driver) }
    }
}

pub struct WaylandWindow {
    surface: wl_surface::WlSurface,
    shell: Shell,
    queue: EventQueue<Shell>,
    connection: Connection,
}

struct Shell {
    configured: bool,
    keyboard: Option<wl_keyboard::WlKeyboard>,
}

impl WaylandWindow {
    fn open() -> Result<Self> {
        let connection = Connection::connect_to_env()?;
        let (globals, mut queue) = registry_queue_init(&connection)?;
        let handle = queue.handle();
        let compositor: wl_compositor::WlCompositor = globals.bind(&handle, 1..=4, ())?;
        let base: xdg_wm_base::XdgWmBase = globals.bind(&handle, 1..=1, ())?;
        let _: Option<wl_seat::WlSeat> = globals.bind(&handle, 1..=1, ()).ok();
        let surface = compositor.create_surface(&handle, ());
        let role = base.get_xdg_surface(&surface, &handle, ());
        (role.get_toplevel(&handle, ())).set_title("vpace-guest".into());
        surface.commit();
        let mut shell = Shell {
            configured: false,
            keyboard: None,
        };
        while !shell.configured {
            queue.blocking_dispatch(&mut shell)?;
        }
        Ok(Self {
            surface,
            shell,
            queue,
            connection,
        })
    }
}

macro_rules! on_event {
    ($proxy:ty, $data:ty, |$shell:pat_param, $object:pat_param, $event:pat_param| $body:expr) => {
        impl Dispatch<$proxy, $data> for Shell {
            fn event(
                $shell: &mut Self,
                $object: &$proxy,
                $event: <$proxy as Proxy>::Event,
                _: &$data,
                _: &Connection,
                _: &QueueHandle<Self>,
            ) {
                $body
            }
        }
    };
}

on_event!(wl_registry::WlRegistry, GlobalListContents, |_, _, _| {});
on_event!(xdg_wm_base::XdgWmBase, (), |_, base, event| {
    if let xdg_wm_base::Event::Ping { serial } = event {
        base.pong(serial);
    }
});
on_event!(xdg_surface::XdgSurface, (), |shell, role, event| {
    if let xdg_surface::Event::Configure { serial } = event {
        role.ack_configure(serial);
        shell.configured = true;
    }
});
impl Dispatch<wl_seat::WlSeat, ()> for Shell {
    fn event(
        shell: &mut Self,
        seat: &wl_seat::WlSeat,
        event: wl_seat::Event,
        (): &(),
        _: &Connection,
        handle: &QueueHandle<Self>,
    ) {
        if let wl_seat::Event::Capabilities { capabilities } = event
            && u32::from(capabilities) & wl_seat::Capability::Keyboard.bits() != 0
        {
            (shell.keyboard).get_or_insert_with(|| seat.get_keyboard(handle, ()));
        }
    }
}
on_event!(wl_keyboard::WlKeyboard, (), |_, _, event| {
    if let wl_keyboard::Event::Key { key, state, .. } = event
        && state == wayland_client::WEnum::Value(wl_keyboard::KeyState::Pressed)
    {
        say_key(key);
    }
});
delegate_noop!(Shell: wl_compositor::WlCompositor);
delegate_noop!(Shell: ignore wl_surface::WlSurface);
delegate_noop!(Shell: ignore xdg_toplevel::XdgToplevel);
