//! The panel's thread: it serves its clients, and latches and presents on time.

use super::scanout::{Refresh, Scanout, Step};
use super::window::{Screen, Window};
use super::{Change, Embedding, Log, Options, Order, Quirk, protocol};
use anyhow::Result;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::eventfd::EventFd;
use std::collections::HashMap;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};
use vpace_uapi::os::now;
use vpace_uapi::{Instant, Limiter};
use wayland_server::backend::ObjectId;
use wayland_server::protocol::wl_output::WlOutput;
use wayland_server::{Display, DisplayHandle, ListeningSocket};

pub struct Compositor {
    pub scanout: Scanout,
    pub windows: HashMap<ObjectId, Window>,
    pub outputs: Vec<WlOutput>,
    host: Option<Embedding>,
    quirks: Vec<Quirk>,
    log: Log,
}

impl Compositor {
    pub fn new(options: &Options, log: Log) -> Self {
        Self {
            scanout: Scanout::new(options.grid, options.latch, options.seed),
            windows: HashMap::new(),
            outputs: Vec::new(),
            host: options.host.clone(),
            quirks: Vec::new(),
            log,
        }
    }

    pub fn add_window(&mut self, surface: ObjectId, pid: u32) {
        let hold = self.host.as_ref().map(Embedding::hold);
        let window = Window::new(hold, pid, self.log.clone());
        self.windows.insert(surface, window);
    }

    /// Runs until `changes` is closed. `wake` is written to after each change, and after closing.
    pub fn serve(
        mut self,
        socket: ListeningSocket,
        changes: Receiver<Order>,
        wake: &EventFd,
    ) -> Result<()> {
        let mut display = Display::<Self>::new()?;
        protocol::advertise(&display.handle());
        loop {
            let timeout = (self.next_step()).map(|step| (step.due() - now()).to_duration().into());
            let mut ready = [display.as_fd(), socket.as_fd(), wake.as_fd()]
                .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            match ppoll(&mut ready, timeout, None) {
                Ok(_) | Err(Errno::EINTR) => {}
                Err(error) => return Err(error.into()),
            }
            let [requests, newcomer, woken] = ready.map(|fd| fd.any() == Some(true));

            // After a stall, a vblank that has passed must not show a commit that is read only now.
            self.take_steps(|step| step.vblank().at);
            if requests {
                display.dispatch_clients(&mut self)?;
            }
            self.take_steps(Step::due);

            if newcomer && let Some(stream) = socket.accept()? {
                display.handle().insert_client(stream, Arc::new(()))?;
            }
            if woken {
                wake.read()?;
                loop {
                    match changes.try_recv() {
                        Ok(Order::Change(change)) => self.apply(change),
                        Ok(Order::Quirk(quirk)) => self.add_quirk(quirk, &display.handle()),
                        Err(TryRecvError::Empty) => break,
                        Err(TryRecvError::Disconnected) => return Ok(()),
                    }
                }
            }
            display.flush_clients()?;
        }
    }

    fn add_quirk(&mut self, quirk: Quirk, display: &DisplayHandle) {
        if quirk == Quirk::OffersTearing && !self.quirks.contains(&quirk) {
            protocol::advertise_tearing(display);
        }
        self.quirks.push(quirk);
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Grid(grid) => {
                self.scanout.grid = grid;
                (self.outputs.iter()).for_each(|output| protocol::send_mode(output, grid));
            }
            Change::Refresh(refresh) => self.scanout.refresh = refresh,
            Change::Latch(model) => self.scanout.latch_point.set_model(model),
        }
    }

    fn next_step(&mut self) -> Option<Step> {
        let commit_waits = self.windows.values().any(Window::wants_a_paint);
        self.scanout.next(now(), commit_waits)
    }

    /// Takes every step whose `time` has come.
    fn take_steps(&mut self, time: fn(Step) -> Instant) {
        while let Some(step) = self.next_step().filter(|&step| time(step) <= now()) {
            let period = self.scanout.grid.period();
            let variable = self.scanout.refresh == Refresh::Variable;
            let screen = Screen {
                period,
                variable,
                quirks: &self.quirks,
                outputs: &self.outputs,
            };
            match step {
                Step::Latch(vblank) => {
                    let limiter = (self.host.as_ref()).map_or(Limiter::Absent, Embedding::limiter);
                    for window in self.windows.values_mut() {
                        window.latch.set_display(period, variable);
                        window.latch.set_limiter(limiter);
                        if let (Some(margin), Some(host)) =
                            (window.paint(vblank, &screen), &mut self.host)
                        {
                            host.latched(margin);
                        }
                    }
                }
                Step::Vblank(vblank) => {
                    let period = (!variable).then_some(period);
                    if let Some(host) = &mut self.host {
                        host.vblank(vblank, period);
                    }
                    for window in self.windows.values_mut() {
                        window.present(vblank, &screen);
                    }
                }
            }
            self.scanout.complete();
        }
    }
}
