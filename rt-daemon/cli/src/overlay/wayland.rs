//! The window on a compositor with the layer shell.

use super::Window;
use super::picture::{MARGIN, Picture};
use anyhow::ensure;
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_output::{self, WlOutput};
use wayland_client::protocol::wl_region::WlRegion;
use wayland_client::protocol::wl_registry::WlRegistry;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, EventQueue, delegate_noop};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{
    self as shell, ZwlrLayerShellV1,
};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_surface_v1::{
    self as surface, Anchor, ZwlrLayerSurfaceV1,
};

use crate::desktop::on_event;

#[derive(Default)]
struct Heard {
    /// The highest of any output. A compositor scales that down well, and any other up badly.
    scale: i32,
    /// The widest mode.
    width: i32,
    is_closed: bool,
}

pub struct Layer {
    queue: EventQueue<Heard>,
    heard: Heard,
    shm: WlShm,
    surface: WlSurface,
    layer: ZwlrLayerSurfaceV1,
    size: [i32; 2],
    buffer: Option<WlBuffer>,
}

impl Layer {
    pub fn open() -> anyhow::Result<Self> {
        let (globals, mut queue) = registry_queue_init(&Connection::connect_to_env()?)?;
        let (handle, mut heard) = (queue.handle(), Heard::default());
        let shell: ZwlrLayerShellV1 = globals.bind(&handle, 1..=1, ())?;
        let compositor: WlCompositor = globals.bind(&handle, 3..=3, ())?;
        for output in globals
            .contents()
            .clone_list()
            .iter()
            .filter(|it| it.interface == "wl_output")
        {
            (globals.registry()).bind::<WlOutput, _, _>(
                output.name,
                output.version.min(2),
                &handle,
                (),
            );
        }
        queue.roundtrip(&mut heard)?;
        heard.scale = heard.scale.clamp(1, 4);
        let surface = compositor.create_surface(&handle, ());
        surface.set_input_region(Some(&compositor.create_region(&handle, ())));
        surface.set_buffer_scale(heard.scale);
        // With no output named, it goes to the one with the focus. It takes no keys unless it asks.
        let layer = shell.get_layer_surface(
            &surface,
            None,
            shell::Layer::Overlay,
            "vpace".into(),
            &handle,
            (),
        );
        layer.set_anchor(Anchor::Top | Anchor::Left);
        layer.set_margin(MARGIN as i32, 0, 0, MARGIN as i32);
        let (shm, size, buffer) = (globals.bind(&handle, 1..=1, ())?, [0; 2], None);
        Ok(Self {
            queue,
            heard,
            shm,
            surface,
            layer,
            size,
            buffer,
        })
    }
}

impl Window for Layer {
    fn room(&self) -> (f32, usize) {
        (self.heard.scale as f32, self.heard.width as usize)
    }

    fn show(&mut self, picture: &Picture) -> anyhow::Result<()> {
        let (handle, scale) = (self.queue.handle(), self.heard.scale);
        let size @ [width, height] = [picture.width as i32, picture.height as i32];
        if std::mem::replace(&mut self.size, size) != size {
            self.layer
                .set_size((width / scale) as u32, (height / scale) as u32);
            self.surface.commit();
            self.queue.roundtrip(&mut self.heard)?;
        }
        let mut memory = File::from(memfd_create("vpace-overlay", MFdFlags::MFD_CLOEXEC)?);
        memory.write_all(&picture.bytes())?;
        let pool = self
            .shm
            .create_pool(memory.as_fd(), width * height * 4, &handle, ());
        let buffer = pool.create_buffer(0, width, height, width * 4, Format::Xrgb8888, &handle, ());
        pool.destroy();
        self.surface.attach(Some(&buffer), 0, 0);
        self.surface.damage(0, 0, width, height);
        self.surface.commit();
        self.buffer.replace(buffer).inspect(WlBuffer::destroy);
        self.queue.roundtrip(&mut self.heard)?;
        ensure!(!self.heard.is_closed, "the compositor has closed it");
        Ok(())
    }
}

on_event!(
    Heard,
    ZwlrLayerSurfaceV1,
    (),
    |heard, layer, event| match event {
        surface::Event::Configure { serial, .. } => layer.ack_configure(serial),
        _ => heard.is_closed = true,
    }
);

on_event!(Heard, WlOutput, (), |heard, _, event| match event {
    wl_output::Event::Scale { factor } => heard.scale = heard.scale.max(factor),
    wl_output::Event::Mode { width, .. } => heard.width = heard.width.max(width),
    _ => {}
});

on_event!(Heard, WlRegistry, GlobalListContents, |_, _, _| ());
delegate_noop!(Heard: WlCompositor);
delegate_noop!(Heard: WlRegion);
delegate_noop!(Heard: WlShmPool);
delegate_noop!(Heard: ZwlrLayerShellV1);
delegate_noop!(Heard: ignore WlBuffer);
delegate_noop!(Heard: ignore WlShm);
delegate_noop!(Heard: ignore WlSurface);
