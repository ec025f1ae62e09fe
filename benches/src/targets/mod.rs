//! The speed and memory targets. Each is measured in turns with its peer, so that the machine's
//! noise falls on both.

mod battery;
mod calls;
mod daemon;
mod layer;
mod memory;
mod opengl;
mod panel;
mod row;
mod subscribers;

pub use row::Row;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use vpace_rt_tests::jitter;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Group {
    /// A page read, a fit update and a latch decision
    Calls,
    /// The vblank thread and the gate; needs cyclictest and real-time priority
    WakeUps,
    /// The daemon's memory and CPU time
    Daemon,
    /// Wake-ups a second, idle and capped
    Battery,
    /// Publishing with 100 subscribers
    Subscribers,
    /// The uncapped layer and OpenGL shim; needs MangoHud, lavapipe and Xvfb
    Layer,
    /// The panel over a game; needs Xvfb and a font
    Panel,
}

impl Group {
    pub fn measure(self) -> Result<Vec<Row>> {
        match self {
            Self::Calls => Ok(calls::measure()),
            Self::WakeUps => wake_ups(),
            Self::Daemon => daemon::measure(),
            Self::Battery => battery::measure(),
            Self::Panel => panel::measure(),
            Self::Subscribers => subscribers::measure(),
            Self::Layer => Ok([layer::measure()?, opengl::measure()?].concat()),
        }
    }
}

fn wake_ups() -> Result<Vec<Row>> {
    const RUNS: usize = 12;
    let options = jitter::Options::parse_from(["", "--cyclictest", "--duration=4.5"]);
    let runs = Result::<Vec<_>>::from_iter((0..RUNS).map(|_| jitter::measure(&options)))?;
    let each = |figure: fn(&jitter::Report) -> f64| runs.iter().map(figure);
    let floors = runs.iter().map(|it| Some(it.cyclictest.as_ref()?.p99_us));
    let floors = Option::<Vec<_>>::from_iter(floors).context("cyclictest did not run")?;
    let thread = Row::new(
        "vblank thread, p99 error",
        each(|it| it.vblank_thread.p99_us),
        "µs",
    );
    let gate = Row::new("gate, median error", each(|it| it.gate.p50_us), "µs");
    Ok(vec![
        thread.at_most(1.2, "cyclictest", floors),
        gate.at_most(0.1, "clock_nanosleep", each(|it| it.plain_sleep.p50_us)),
        Row::new("gate at cap 60, CPU", each(|it| it.gate_cpu_percent), "%").within(2.0),
    ])
}
