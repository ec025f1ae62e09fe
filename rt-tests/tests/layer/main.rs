//! The layer, the daemon and the launcher together, under real Vulkan programs. Rates are judged
//! by the game's own record, or by what reached the driver. `docs/testing.md` says how to run these.

mod bad_input;
mod daemons;
mod feedback;
mod gate;
mod generation;
mod habits;
mod log;
mod low_latency;
mod modes;
mod present_wait;
mod programs;
mod resources;
mod translators;
mod validation;
mod vkd3d;

use vpace_rt_daemon::Client;
use vpace_rt_tests::guest::Frame;
use vpace_rt_tests::harness::{Bed, Call, Event, assert_rate, eventually};
use vpace_rt_tests::panel::{self, Panel};

fn panel(hz: f64) -> Panel {
    Panel::start(panel::Options::new(hz).unwrap()).unwrap()
}

/// Aiming moves starts and holds presents by a budget that follows the machine's noise, so tests of
/// phase, or of where a game waits, do without.
fn unaimed() -> Bed {
    Bed::new().xvfb(60).env("VPACE_AIM", "0")
}

/// When the game read input.
fn starts_ms(frames: &[Frame]) -> Vec<f64> {
    Vec::from_iter(frames.iter().map(|frame| frame.start_ns as f64 / 1e6))
}

/// The newest swapchain's census, once it has counted this many commits.
#[track_caller]
fn census(bed: &Bed, commits: u64) -> Client {
    eventually(&format!("a census of {commits} commits"), || {
        (bed.status().clients.pop()).filter(|client| client.commits >= commits)
    })
}

/// The mode and image count of each swapchain that the driver was asked for.
fn swapchains(bed: &Bed) -> Vec<(String, u32)> {
    let made = |event| match event {
        Event::Swapchain { mode, images, .. } => Some((mode, images)),
        _ => None,
    };
    bed.driver_events().into_iter().filter_map(made).collect()
}

/// The mode in force at each present that reached the driver.
fn present_modes(bed: &Bed) -> Vec<String> {
    let mode = |event| match event {
        Event::Present { mode, .. } => Some(mode),
        _ => None,
    };
    bed.driver_events().into_iter().filter_map(mode).collect()
}

/// The timeouts of the acquires, or of the present waits, that reached the driver.
fn timeouts_ms(bed: &Bed, of: Call) -> Vec<f64> {
    let timeout = |event| match (event, of) {
        (Event::Acquire { timeout_ns, .. }, Call::Acquire)
        | (Event::Wait { timeout_ns }, Call::Wait) => Some(timeout_ns as f64 / 1e6),
        _ => None,
    };
    bed.driver_events()
        .into_iter()
        .filter_map(timeout)
        .collect()
}
