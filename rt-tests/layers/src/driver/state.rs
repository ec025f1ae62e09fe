//! The played driver's settings, its state and its record.

use crate::display::Screen;
use crate::link::{NextDevice, NextInstance, Table};
use crate::settings::{self, Call, Driver, Event, Loss};
use ash::vk;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{LazyLock, Mutex, MutexGuard};
use vpace_uapi::{Grid, Instant, Span};

pub static SETTINGS: LazyLock<Driver> = LazyLock::new(|| settings::from_env(Driver::VARIABLE));
pub static INSTANCES: Table<NextInstance> = Table::new();
pub static DEVICES: Table<NextDevice> = Table::new();

pub struct State {
    pub screens: BTreeMap<vk::SwapchainKHR, Screen>,
    /// So far, for each kind of [`Call`].
    calls: [u64; 3],
    /// Until the game makes another.
    pub device_lost: bool,
}

pub fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        screens: BTreeMap::new(),
        calls: [0; 3],
        device_lost: false,
    });
    STATE.lock().unwrap()
}

/// Counts a call, and gives the error that it is to return.
pub fn fault(call: Call) -> Option<vk::Result> {
    let mut state = state();
    let nth = state.calls[call as usize];
    state.calls[call as usize] += 1;
    let due = (SETTINGS.faults.iter()).find(|fault| fault.call == call && fault.nth == nth);
    let loss = (state.device_lost.then_some(Loss::Device)).or(due.map(|fault| fault.loss))?;
    state.device_lost = loss == Loss::Device;
    Some(match loss {
        Loss::OutOfDate => vk::Result::ERROR_OUT_OF_DATE_KHR,
        Loss::Surface => vk::Result::ERROR_SURFACE_LOST_KHR,
        Loss::Device => vk::Result::ERROR_DEVICE_LOST,
    })
}

pub fn record(event: Event) {
    let Some(path) = &SETTINGS.record else { return };
    let line = format!("{}\n", serde_json::json!(event));
    (std::fs::File::options()
        .append(true)
        .create(true)
        .open(path))
    .and_then(|mut file| file.write_all(line.as_bytes()))
    .expect("the record is writable");
}

pub fn vblanks() -> Grid {
    let period = Span::from_hz(SETTINGS.refresh_hz.unwrap_or(60.0));
    Grid::new(Instant::default(), period).expect("the test names a real refresh rate")
}
