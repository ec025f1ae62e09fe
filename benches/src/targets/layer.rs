//! What the uncapped layer adds to a game, against MangoHud with its display off.
//!
//! The driver's own time varies by more than either layer takes. So a stopwatch layer below them
//! times the driver, and that comes off the time that the game saw its two calls take.

use super::{Row, memory_mib};
use anyhow::{Result, ensure};
use vpace_rt_tests::harness::{Bed, Game, median};
use vpace_rt_tests::panel::{self, Panel};

const TURNS: usize = 7;
const FRAMES: usize = 1500;
const WARM_UP: usize = 300;
const GUEST: &str = "--mode mailbox --size 1";

#[derive(Clone, Copy)]
struct Cost {
    frame_us: f64,
    resident_mib: f64,
}

pub fn measure() -> Result<Vec<Row>> {
    let panel = Panel::start(panel::Options::new(120.0)?)?;
    let mut rows = compare("X11", Bed::new().xvfb(120))?;
    rows.extend(compare("Wayland", Bed::new().panel(&panel))?);
    Ok(rows)
}

fn compare(system: &str, bed: Bed) -> Result<Vec<Row>> {
    let bed = bed.stopwatch();
    let _daemon = bed.daemon("--cap off");
    let mut turns = Vec::new();
    for _ in 0..TURNS {
        let mut mangohud = bed.command(bed.program("vpace-guest"));
        mangohud
            .env("MANGOHUD", "1")
            .env("MANGOHUD_CONFIG", "no_display");
        // The system's layers, MangoHud among them, ahead of the bed's.
        mangohud.env("XDG_CONFIG_HOME", "/usr/share");
        turns.push([
            cost(&bed, bed.bare_guest(GUEST), "libvulkan_lvp")?,
            cost(&bed, bed.guest("", GUEST), "libVkLayer_vpace")?,
            cost(&bed, bed.game(&mut mangohud, GUEST), "libMangoHud")?,
        ]);
    }
    let added = |layer: usize, figure: fn(Cost) -> f64| {
        median(
            turns
                .iter()
                .map(|turn| figure(turn[layer]) - figure(turn[0])),
        )
    };
    let [ours, theirs] = [1, 2].map(|layer| added(layer, |cost| cost.frame_us));
    let memory = added(1, |cost| cost.resident_mib);
    Ok(vec![
        Row::new(format!("layer on {system}, a frame"), ours, "µs")
            .at_most(1.0, "MangoHud", theirs),
        Row::new(format!("layer on {system}, memory"), memory, "MiB").within(2.0),
    ])
}

fn cost(bed: &Bed, game: Game, library: &str) -> Result<Cost> {
    game.next_frames(FRAMES);
    let maps = std::fs::read_to_string(format!("/proc/{}/maps", game.pid()))?;
    ensure!(maps.contains(library), "the game has not loaded {library}");
    let resident_mib = memory_mib(game.pid(), "VmRSS")?;
    let (frames, driver_ns) = (game.quit(), bed.driver_times_ns());
    ensure!(
        frames.len() == driver_ns.len(),
        "the stopwatch has missed frames"
    );
    let own_us = (frames.iter().zip(driver_ns).skip(WARM_UP)).map(|(frame, driver_ns)| {
        let calls_ns = frame.acquired_ns - frame.asked_ns + frame.presented_ns - frame.submitted_ns;
        (calls_ns as f64 - driver_ns as f64) / 1e3
    });
    Ok(Cost {
        frame_us: median(own_us),
        resident_mib,
    })
}
