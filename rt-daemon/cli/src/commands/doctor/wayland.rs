//! What a Wayland game would get from the compositor, found out by doing as one would.

use crate::desktop::on_event;
use anyhow::{Context, bail, ensure};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::fs::File;
use std::os::fd::AsFd;
use vpace_rt_daemon::fit::{Fit, Kind, Sample};
use vpace_uapi::os::now;
use vpace_uapi::{Instant, Span};
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_registry::WlRegistry;
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, delegate_noop};
use wayland_protocols::wp::presentation_time::client::wp_presentation::WpPresentation;
use wayland_protocols::wp::presentation_time::client::wp_presentation_feedback::{
    self as feedback, WpPresentationFeedback,
};
use wayland_protocols::xdg::shell::client::xdg_surface::{self, XdgSurface};
use wayland_protocols::xdg::shell::client::xdg_toplevel::XdgToplevel;
use wayland_protocols::xdg::shell::client::xdg_wm_base::XdgWmBase;

const TIMEOUT: Span = Span::from_secs(2);
const NO_GRID: &str = "the compositor's feedback gives no grid";

#[derive(Default)]
struct Trial {
    configured: bool,
    /// The last frame has been answered.
    may_draw: bool,
    shown: Vec<Sample>,
    has_keyboard: bool,
}

/// The period of the grid that a Wayland game would get. It shows one clear pixel for a moment.
pub fn period() -> anyhow::Result<Span> {
    let connection = Connection::connect_to_env().context("no Wayland display")?;
    let (globals, mut queue) = registry_queue_init(&connection).context("no Wayland display")?;
    let handle = queue.handle();
    let presentation: WpPresentation = (globals.bind(&handle, 1..=1, ()).ok())
        .context("the compositor does not offer wp_presentation")?;
    let compositor: WlCompositor = globals.bind(&handle, 1..=1, ())?;
    let shell: XdgWmBase = globals.bind(&handle, 1..=1, ())?;
    let shm: WlShm = globals.bind(&handle, 1..=1, ())?;

    let memory = File::from(memfd_create("vpace-doctor", MFdFlags::MFD_CLOEXEC)?);
    memory.set_len(4)?;
    let pool = shm.create_pool(memory.as_fd(), 4, &handle, ());
    let pixel = pool.create_buffer(0, 1, 1, 4, Format::Argb8888, &handle, ());
    let surface = compositor.create_surface(&handle, ());
    let window = shell
        .get_xdg_surface(&surface, &handle, ())
        .get_toplevel(&handle, ());
    window.set_title("vpace doctor".into());
    surface.commit();

    let (mut trial, mut fit, mut last) = (Trial::default(), Fit::new(Kind::Feedback), None);
    trial.may_draw = true;
    let deadline = now() + TIMEOUT;
    loop {
        queue.dispatch_pending(&mut trial)?;
        last = trial
            .shown
            .drain(..)
            .inspect(|it| fit.push(*it))
            .last()
            .or(last);
        // The compositor's clock need not be ours.
        let lock = last.map(|it| fit.state(it.at));
        match lock {
            Some(Ok(lock)) => return Ok(lock.grid.period()),
            _ if now() < deadline => {}
            None => bail!("{NO_GRID}: it never says that a frame was shown"),
            Some(Err(_)) if last.is_some_and(|it| it.nominal.is_none()) => {
                bail!("{NO_GRID}: its frames are not shown on vblanks")
            }
            Some(Err(why)) => bail!("{NO_GRID}: {why}"),
        }
        if trial.configured && std::mem::take(&mut trial.may_draw) {
            presentation.feedback(&surface, &handle, ());
            surface.attach(Some(&pixel), 0, 0);
            surface.damage(0, 0, 1, 1);
            surface.commit();
        }
        queue.flush()?;
        if let Some(events) = queue.prepare_read()
            && poll(
                &mut [PollFd::new(events.connection_fd(), PollFlags::POLLIN)],
                100u8,
            ) == Ok(1)
        {
            events.read()?;
        } else {
            // Some compositors leave the frame that maps a window unanswered.
            trial.may_draw = true;
        }
    }
}

/// Whether a game could hear keys, and tell when it has the focus.
pub fn keyboard() -> anyhow::Result<()> {
    let connection = Connection::connect_to_env().context("there is no Wayland display")?;
    let (globals, mut queue) = registry_queue_init(&connection)?;
    let seat = globals.bind::<WlSeat, _, _>(&queue.handle(), 5..=5, ());
    let (_seat, mut trial) = (
        seat.context("the compositor has no seat")?,
        Trial::default(),
    );
    queue.roundtrip(&mut trial)?;
    ensure!(trial.has_keyboard, "the compositor has no keyboard");
    Ok(())
}

on_event!(Trial, WpPresentationFeedback, (), |trial, _, event| {
    trial.may_draw |= !matches!(event, feedback::Event::SyncOutput { .. });
    if let feedback::Event::Presented {
        tv_sec_lo,
        tv_nsec,
        refresh,
        flags,
        ..
    } = event
    {
        let has_vsync = (flags.into_result()).is_ok_and(|it| it.contains(feedback::Kind::Vsync));
        trial.shown.push(Sample {
            at: Instant::from_ns(u64::from(tv_sec_lo) * 1_000_000_000 + u64::from(tv_nsec)),
            sequence: None,
            nominal: has_vsync.then(|| Span::from_ns(refresh.into())),
        });
    }
});

on_event!(Trial, XdgSurface, (), |trial, surface, event| {
    if let xdg_surface::Event::Configure { serial } = event {
        surface.ack_configure(serial);
        trial.configured = true;
    }
});

on_event!(Trial, WlSeat, (), |trial, _, event| {
    if let wl_seat::Event::Capabilities { capabilities } = event {
        trial.has_keyboard = u32::from(capabilities) & Capability::Keyboard.bits() != 0;
    }
});

on_event!(Trial, WlRegistry, GlobalListContents, |_, _, _| ());
delegate_noop!(Trial: WlCompositor);
delegate_noop!(Trial: WlShmPool);
delegate_noop!(Trial: ignore WlBuffer);
delegate_noop!(Trial: ignore WlShm);
delegate_noop!(Trial: ignore WlSurface);
delegate_noop!(Trial: ignore WpPresentation);
delegate_noop!(Trial: ignore XdgToplevel);
// It is gone before any compositor would mind an unanswered ping.
delegate_noop!(Trial: ignore XdgWmBase);
