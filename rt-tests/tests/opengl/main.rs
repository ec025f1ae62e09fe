//! The OpenGL shim, as `vpace run` brings it, on Mesa's software driver.

mod bad_input;
mod pacing;
mod programs;
mod wine;

use vpace_rt_daemon::Client;
use vpace_rt_tests::harness::{Bed, eventually};
use vpace_rt_tests::panel::{self, Panel};

fn bed() -> Bed {
    (Bed::new().env("LIBGL_ALWAYS_SOFTWARE", "1")).env("LP_NUM_THREADS", "1")
}

fn panel() -> Panel {
    Panel::start(panel::Options::new(120.0).unwrap()).unwrap()
}

/// The newest window's census, once it has counted this many swaps.
#[track_caller]
fn census(bed: &Bed, commits: u64) -> Client {
    eventually(&format!("a census of {commits} swaps"), || {
        (bed.status().clients.pop()).filter(|client| client.commits >= commits)
    })
}
