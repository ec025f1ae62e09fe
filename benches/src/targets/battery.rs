//! How often `vpace-daemon` and the layer's threads wake, with no game and under a settled cap.

use super::Row;
use anyhow::{Context, Result, ensure};
use std::fs::{read_dir, read_to_string};
use std::time::{Duration, Instant};
use vpace_rt_tests::harness::Bed;
use vpace_rt_tests::panel::{self, Panel};

const LENGTH: Duration = Duration::from_secs(5);
/// Longer than a source stays awake with no game.
const SETTLING: Duration = Duration::from_secs(6);
const MOST_WHEN_CAPPED: f64 = 85.0;

pub fn measure() -> Result<Vec<Row>> {
    let panel = Panel::start(panel::Options::new(60.0)?)?;
    let mut rows = Vec::new();
    for (name, bed) in [
        ("x11", Bed::new().letting_cores_idle().xvfb(60)),
        ("feedback", Bed::new().letting_cores_idle().panel(&panel)),
    ] {
        let daemon = bed.daemon("--cap 30");
        std::thread::sleep(SETTLING);
        let idle = wake_ups_a_second(&[daemon.pid()])?;
        let game = bed.guest("", "--mode mailbox --size 1");
        std::thread::sleep(SETTLING);
        let capped = wake_ups_a_second(&[daemon.pid(), game.pid()])?;
        let grid = bed.status().grid.context("there is no grid")?;
        ensure!(grid.source == name && grid.settled, "{grid:?}");
        rows.extend([
            Row::new(format!("wake-ups, idle, {name}"), [idle], "/s"),
            Row::new(format!("wake-ups at 30, {name}"), [capped], "/s").within(MOST_WHEN_CAPPED),
        ]);
    }
    Ok(rows)
}

fn wake_ups_a_second(processes: &[u32]) -> Result<f64> {
    let count = || {
        processes
            .iter()
            .map(|pid| wake_ups(*pid))
            .sum::<Result<u64>>()
    };
    let (began, before) = (Instant::now(), count()?);
    std::thread::sleep(LENGTH);
    Ok((count()? - before) as f64 / began.elapsed().as_secs_f64())
}

/// How often the threads that are named after vpace have gone to sleep. The game's are not.
fn wake_ups(pid: u32) -> Result<u64> {
    let mut sum = 0;
    for thread in read_dir(format!("/proc/{pid}/task"))? {
        let status = read_to_string(thread?.path().join("status"))?;
        let field = |name| {
            let value = status.lines().find_map(|line| line.strip_prefix(name));
            value.map(str::trim).with_context(|| format!("no {name}"))
        };
        let name = field("Name:")?;
        if name.starts_with("vpace-") && !name.starts_with("vpace-guest") {
            sum += field("voluntary_ctxt_switches:")?.parse::<u64>()?;
        }
    }
    Ok(sum)
}
