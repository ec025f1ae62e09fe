//! The Wayland globals that games, Wine, Xwayland and gamescope's layer need. Nothing is drawn.

use super::compositor::Compositor;
use super::gamescope::{self, PresentTime};
use super::photodiode::Photodiode;
use super::wire::gamescope_swapchain::{self, GamescopeSwapchain};
use super::wire::gamescope_swapchain_factory_v2::{self, GamescopeSwapchainFactoryV2};
use super::wire::wp_tearing_control_manager_v1::{self, WpTearingControlManagerV1};
use std::fs::File;
use std::sync::Arc;
use vpace_uapi::os::now;
use vpace_uapi::{Grid, Instant};
use wayland_protocols::wp::presentation_time::server::wp_presentation::{self, WpPresentation};
use wayland_protocols::wp::viewporter::server::wp_viewporter::{self, WpViewporter};
use wayland_protocols::xdg::shell::server::xdg_surface::{self, XdgSurface};
use wayland_protocols::xdg::shell::server::xdg_wm_base::{self, XdgWmBase};
use wayland_server::backend::{ClientId, ObjectId};
use wayland_server::protocol::wl_buffer::WlBuffer;
use wayland_server::protocol::wl_compositor::{self, WlCompositor};
use wayland_server::protocol::wl_output::{self, WlOutput};
use wayland_server::protocol::wl_seat::{self, WlSeat};
use wayland_server::protocol::wl_shm::{self, WlShm};
use wayland_server::protocol::wl_shm_pool::{self, WlShmPool};
use wayland_server::protocol::wl_subcompositor::{self, WlSubcompositor};
use wayland_server::protocol::wl_surface::{self, WlSurface};
use wayland_server::{Client, DataInit, Dispatch, DisplayHandle, GlobalDispatch, New, Resource};

/// Marks an object whose requests make nothing and change nothing here.
pub struct Inert;

impl<I: Resource> Dispatch<I, Inert> for Compositor {
    fn request(
        _: &mut Self,
        _: &Client,
        _: &I,
        _: I::Request,
        _: &Inert,
        _: &DisplayHandle,
        _: &mut DataInit<Self>,
    ) {
    }
}

/// Advertises each interface, with what a client is told on binding it.
macro_rules! globals {
    ($advertise:ident: $($interface:ty, version $version:literal, $data:expr => $greet:expr;)*) => {
        pub fn $advertise(display: &DisplayHandle) {
            $(display.create_global::<Compositor, $interface, ()>($version, ());)*
        }

        $(impl GlobalDispatch<$interface, ()> for Compositor {
            fn bind(
                compositor: &mut Self,
                _: &DisplayHandle,
                _: &Client,
                resource: New<$interface>,
                _: &(),
                init: &mut DataInit<Self>,
            ) {
                let greet: fn(&mut Self, $interface) = $greet;
                greet(compositor, init.init(resource, $data));
            }
        })*
    };
}

globals! {
    advertise:
    WlCompositor, version 4, () => |_, _| ();
    WlSubcompositor, version 1, () => |_, _| ();
    WpViewporter, version 1, () => |_, _| ();
    GamescopeSwapchainFactoryV2, version 1, () => |_, _| ();
    XdgWmBase, version 2, () => |_, _| ();
    WlShm, version 1, () => |_, shm| {
        shm.format(wl_shm::Format::Argb8888);
        shm.format(wl_shm::Format::Xrgb8888);
    };
    // MangoHud binds version 7 without looking.
    WlSeat, version 7, () => |_, seat| seat.capabilities(wl_seat::Capability::empty());
    WpPresentation, version 1, () => |_, presentation| {
        presentation.clock_id(libc::CLOCK_MONOTONIC as u32);
    };
    WlOutput, version 3, Inert => |compositor, output| {
        let (subpixel, transform) = (wl_output::Subpixel::Unknown, wl_output::Transform::Normal);
        output.geometry(0, 0, 0, 0, subpixel, "vpace".into(), "panel".into(), transform);
        send_mode(&output, compositor.scanout.grid);
        compositor.outputs.retain(Resource::is_alive);
        compositor.outputs.push(output);
    };
}

globals! {
    advertise_tearing:
    WpTearingControlManagerV1, version 1, () => |_, _| ();
}

pub fn send_mode(output: &WlOutput, grid: Grid) {
    let millihertz = (grid.period().as_hz() * 1e3).round() as i32;
    output.mode(wl_output::Mode::Current, 1280, 800, millihertz);
    if output.version() >= wl_output::EVT_DONE_SINCE {
        output.done();
    }
}

/// Implements an interface whose only requests of interest are those that make inert objects.
macro_rules! factory {
    ($interface:ty: $($request:pat => $id:ident as $data:expr),*) => {
        impl Dispatch<$interface, ()> for Compositor {
            fn request(
                _: &mut Self,
                _: &Client,
                _: &$interface,
                request: <$interface as Resource>::Request,
                _: &(),
                _: &DisplayHandle,
                init: &mut DataInit<Self>,
            ) {
                match request {
                    $($request => drop(init.init($id, $data)),)*
                    _ => {}
                }
            }
        }
    };
}

factory!(WlShm: wl_shm::Request::CreatePool { id, fd, .. } => id as Arc::new(File::from(fd)));
// Each surface is shown by itself, as a subsurface that is not synchronised with its parent is.
factory!(WlSubcompositor: wl_subcompositor::Request::GetSubsurface { id, .. } => id as Inert);
factory!(WpViewporter: wp_viewporter::Request::GetViewport { id, .. } => id as Inert);
factory!(WpTearingControlManagerV1:
    wp_tearing_control_manager_v1::Request::GetTearingControl { id, .. } => id as Inert);
factory!(WlSeat:
    wl_seat::Request::GetPointer { id } => id as Inert,
    wl_seat::Request::GetKeyboard { id } => id as Inert,
    wl_seat::Request::GetTouch { id } => id as Inert);
factory!(XdgWmBase:
    xdg_wm_base::Request::CreatePositioner { id } => id as Inert,
    xdg_wm_base::Request::GetXdgSurface { id, surface } => id as surface.id());

/// Implements an interface's requests, given what its objects carry.
macro_rules! requests {
    ($interface:ty, $data:ty, $handle:expr) => {
        impl Dispatch<$interface, $data> for Compositor {
            fn request(
                compositor: &mut Self,
                _: &Client,
                object: &$interface,
                request: <$interface as Resource>::Request,
                data: &$data,
                _: &DisplayHandle,
                init: &mut DataInit<Self>,
            ) {
                type Request = <$interface as Resource>::Request;
                let handle: fn(&mut Self, &$interface, Request, &$data, &mut DataInit<Self>) =
                    $handle;
                handle(compositor, object, request, data, init);
            }
        }
    };
}

requests!(WlBuffer, Photodiode, |_, _, _, _, _| ());

requests!(WlShmPool, Arc<File>, |_, _, request, pool, init| {
    if let wl_shm_pool::Request::CreateBuffer {
        id,
        offset,
        width,
        height,
        stride,
        ..
    } = request
    {
        init.init(
            id,
            Photodiode::new(Arc::clone(pool), offset, (width, height), stride),
        );
    }
});

requests!(
    XdgSurface,
    ObjectId,
    |compositor, role, request, surface, init| {
        match request {
            xdg_surface::Request::GetToplevel { id } => {
                let toplevel = init.init(id, Inert);
                if let Some(window) = compositor.windows.get_mut(surface) {
                    window.unconfigured = Some((role.clone(), toplevel));
                }
            }
            xdg_surface::Request::GetPopup { id, .. } => init.init(id, Inert).popup_done(),
            _ => {}
        }
    }
);

requests!(WpPresentation, (), |compositor, _, request, _, init| {
    if let wp_presentation::Request::Feedback { surface, callback } = request {
        let feedback = init.init(callback, Inert);
        match compositor.windows.get_mut(&surface.id()) {
            Some(window) => window.requests.feedbacks.push(feedback),
            None => feedback.discarded(),
        }
    }
});

requests!(
    GamescopeSwapchainFactoryV2,
    (),
    |compositor, _, request, _, init| {
        if let gamescope_swapchain_factory_v2::Request::CreateSwapchain { surface, id } = request {
            let swapchain = gamescope::Swapchain::new(init.init(id, surface.id()));
            if let Some(window) = compositor.windows.get_mut(&surface.id()) {
                window.swapchains.retain(gamescope::Swapchain::is_alive);
                window.swapchains.push(swapchain);
            }
        }
    }
);

requests!(
    GamescopeSwapchain,
    ObjectId,
    |compositor, _, request, surface, _| {
        let Some(window) = compositor.windows.get_mut(surface) else {
            return;
        };
        match request {
            gamescope_swapchain::Request::SetPresentMode { mode } => {
                window.requests.fifo = Some(mode == gamescope::FIFO);
            }
            gamescope_swapchain::Request::SetPresentTime { id, high, low } => {
                let desired = Instant::from_ns(u64::from(high) << 32 | u64::from(low));
                window.requests.present_time = Some(PresentTime { id, desired });
            }
            _ => {}
        }
    }
);

impl Dispatch<WlCompositor, ()> for Compositor {
    fn request(
        compositor: &mut Self,
        client: &Client,
        _: &WlCompositor,
        request: wl_compositor::Request,
        _: &(),
        display: &DisplayHandle,
        init: &mut DataInit<Self>,
    ) {
        match request {
            wl_compositor::Request::CreateSurface { id } => {
                let pid = client.get_credentials(display).map_or(0, |peer| peer.pid);
                compositor.add_window(init.init(id, ()).id(), pid as u32);
            }
            wl_compositor::Request::CreateRegion { id } => drop(init.init(id, Inert)),
            _ => {}
        }
    }
}

impl Dispatch<WlSurface, ()> for Compositor {
    fn request(
        compositor: &mut Self,
        _: &Client,
        surface: &WlSurface,
        request: wl_surface::Request,
        _: &(),
        _: &DisplayHandle,
        init: &mut DataInit<Self>,
    ) {
        let window = (compositor.windows.get_mut(&surface.id())).expect("every surface has one");
        match request {
            wl_surface::Request::Attach { buffer, .. } => window.requests.buffer = buffer,
            wl_surface::Request::Frame { callback } => {
                window.requests.callbacks.push(init.init(callback, Inert));
            }
            wl_surface::Request::Commit => window.commit(now()),
            _ => {}
        }
    }

    fn destroyed(compositor: &mut Self, _: ClientId, surface: &WlSurface, _: &()) {
        compositor.windows.remove(&surface.id());
    }
}
