//! The panel's thread: it serves its clients, and wakes the compositor when a step is due.

use super::compositor::Compositor;
use super::protocol;
use super::scanout::Step;
use super::settings::{Change, Order, Quirk};
use anyhow::Result;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::eventfd::EventFd;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};
use vpace_uapi::os::now;
use wayland_server::{Display, DisplayHandle, ListeningSocket};

/// Runs until `changes` is closed. `wake` is written to after each change, and after closing.
pub fn serve(
    mut compositor: Compositor,
    socket: ListeningSocket,
    changes: Receiver<Order>,
    wake: &EventFd,
) -> Result<()> {
    let mut display = Display::<Compositor>::new()?;
    protocol::advertise(&display.handle());
    loop {
        let timeout =
            (compositor.next_step()).map(|step| (step.due() - now()).to_duration().into());
        let mut ready = [display.as_fd(), socket.as_fd(), wake.as_fd()]
            .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        match ppoll(&mut ready, timeout, None) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
        let [requests, newcomer, woken] = ready.map(|fd| fd.any() == Some(true));

        // After a stall, a vblank that has passed must not show a commit that is read only now.
        compositor.take_steps(|step| step.vblank().at);
        if requests {
            display.dispatch_clients(&mut compositor)?;
        }
        compositor.take_steps(Step::due);

        if newcomer && let Some(stream) = socket.accept()? {
            display.handle().insert_client(stream, Arc::new(()))?;
        }
        if woken {
            wake.read()?;
            loop {
                match changes.try_recv() {
                    Ok(Order::Change(change)) => apply(&mut compositor, change),
                    Ok(Order::Quirk(quirk)) => add_quirk(&mut compositor, quirk, &display.handle()),
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return Ok(()),
                }
            }
        }
        display.flush_clients()?;
    }
}

fn add_quirk(compositor: &mut Compositor, quirk: Quirk, display: &DisplayHandle) {
    if quirk == Quirk::OffersTearing && !compositor.quirks.contains(&quirk) {
        protocol::advertise_tearing(display);
    }
    compositor.quirks.push(quirk);
}

fn apply(compositor: &mut Compositor, change: Change) {
    match change {
        Change::Grid(grid) => {
            compositor.scanout.grid = grid;
            (compositor.outputs.iter()).for_each(|output| protocol::send_mode(output, grid));
        }
        Change::Refresh(refresh) => compositor.scanout.refresh = refresh,
        Change::Latch(model) => compositor.scanout.latch_point.set_model(model),
    }
}
