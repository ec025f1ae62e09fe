//! The panel's windows, which it latches and presents on time.

use super::host::Embedding;
use super::record::Log;
use super::scanout::{Refresh, Scanout, Step};
use super::settings::{Options, Quirk};
use super::window::{Screen, Window};
use std::collections::HashMap;
use vpace_uapi::os::now;
use vpace_uapi::{Instant, Limiter};
use wayland_server::backend::ObjectId;
use wayland_server::protocol::wl_output::WlOutput;

pub struct Compositor {
    pub scanout: Scanout,
    pub windows: HashMap<ObjectId, Window>,
    pub outputs: Vec<WlOutput>,
    host: Option<Embedding>,
    pub quirks: Vec<Quirk>,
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

    pub fn next_step(&mut self) -> Option<Step> {
        let commit_waits = self.windows.values().any(Window::wants_a_paint);
        self.scanout.next(now(), commit_waits)
    }

    /// Takes every step whose `time` has come.
    pub fn take_steps(&mut self, time: fn(Step) -> Instant) {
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
