//! What the open panel costs: its CPU time, and the game's cadence beside that with it closed.
//!
//! The game is on a display that records what it shows, and the panel on an X server beside it.

use super::Row;
use anyhow::{Context, Result};
use nix::{time::ClockId, unistd::Pid};
use std::fs::{read_dir, read_to_string};
use std::time::Duration;
use vpace_rt_tests::harness::Bed;
use vpace_rt_tests::panel::{self, Panel, score};
use vpace_uapi::Span;

const TURNS: usize = 9;
const LENGTH: Duration = Duration::from_secs(4);
const SETTLING: Duration = Duration::from_secs(1);
const REFRESH_HZ: f64 = 120.0;
const CAP: f64 = 60.0;

pub fn measure() -> Result<Vec<Row>> {
    let display = Panel::start(panel::Options::new(REFRESH_HZ)?)?;
    let bed = Bed::new().xvfb_of("1280x800", 60).panel(&display);
    let options = format!("--cap {CAP} --source feedback");
    let game = bed.run(&options, "--mode mailbox --size 1 --work 6");
    game.next_frames(240);
    let daemon = bed.status().daemon.pid;
    let toggle_and_watch = || {
        bed.vpace("panel");
        std::thread::sleep(SETTLING);
        let overlay = child_of(daemon)?;
        let cpu = || anyhow::Ok(cpu_time(overlay)? + cpu_time(daemon)?);
        let (before, _) = (cpu()?, display.commits());
        std::thread::sleep(LENGTH);
        let intervals = score::intervals(display.commits());
        let off = score::off_cadence(&intervals, Span::from_hz(CAP), Span::from_hz(REFRESH_HZ));
        anyhow::Ok([
            100.0 * (cpu()? - before).div_duration_f64(LENGTH),
            100.0 * off as f64 / intervals.len() as f64,
        ])
    };
    let turn = |_| Ok([toggle_and_watch()?, toggle_and_watch()?]);
    let turns = (0..TURNS).map(turn).collect::<Result<Vec<_>>>()?;
    let added = |at: usize| {
        turns
            .iter()
            .map(move |[open, closed]| open[at] - closed[at])
    };
    Ok(vec![
        Row::new("open panel, CPU", added(0), "%").within(2.0),
        Row::new("open panel, off cadence", added(1), "%").within(0.2),
    ])
}

fn child_of(pid: u32) -> Result<u32> {
    let mut threads = read_dir(format!("/proc/{pid}/task"))?.flatten();
    let child = |it: std::fs::DirEntry| {
        read_to_string(it.path().join("children"))
            .ok()?
            .trim()
            .parse()
            .ok()
    };
    threads.find_map(child).context("the panel has no process")
}

fn cpu_time(pid: u32) -> Result<Duration> {
    Ok(ClockId::pid_cpu_clock_id(Pid::from_raw(pid as i32))?
        .now()?
        .into())
}
