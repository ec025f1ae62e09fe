//! What `vpace-daemon` costs at 120 Hz, while a game that runs at that rate reports every frame.

use super::Row;
use super::memory::memory_mib;
use anyhow::{Result, ensure};
use nix::{time::ClockId, unistd::Pid};
use std::time::{Duration, Instant};
use vpace_rt_tests::harness::Bed;

const TURNS: usize = 9;
const LENGTH: Duration = Duration::from_secs(1);

pub fn measure() -> Result<Vec<Row>> {
    let bed = Bed::new().letting_cores_idle().xvfb(120);
    let mut rows = Vec::new();
    for source in ["virtual:120", "x11"] {
        let daemon = bed.daemon(&format!("--source {source} --cap 120"));
        let game = bed.guest("", "--mode mailbox --size 1");
        game.next_frames(240);

        let clock = ClockId::pid_cpu_clock_id(Pid::from_raw(daemon.pid() as i32))?;
        let turn = |_| {
            let (began, before) = (Instant::now(), clock.now()?);
            std::thread::sleep(LENGTH);
            Ok(100.0 * Duration::from(clock.now()? - before).div_duration_f64(began.elapsed()))
        };
        let percent = (0..TURNS).map(turn).collect::<Result<Vec<_>>>()?;
        let peak = memory_mib(daemon.pid(), "VmHWM")?;
        ensure!(bed.status().grid.is_some(), "{source} gave no grid");
        rows.extend([
            Row::new(format!("daemon on {source}, memory"), [peak], "MiB").within(8.0),
            Row::new(format!("daemon on {source}, CPU"), percent, "%").within(1.0),
        ]);
    }
    Ok(rows)
}
