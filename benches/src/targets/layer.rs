//! What the uncapped layer adds to a game, against MangoHud with its display off.
//!
//! The driver's own time varies by more than either layer takes. So a stopwatch times each call of
//! a frame both above and below the layer. MangoHud is timed with the signal masks that make vpace's
//! layer safe in a thread that the game ends, as their cost is the kernel's and varies threefold.

use super::Row;
use super::memory::memory_mib;
use anyhow::{Result, ensure};
use vpace_rt_tests::harness::{Bed, Contender, median};
use vpace_rt_tests::panel::{self, Panel};
use vpace_test_layers::Stopwatch;

const TURNS: usize = 9;
const FRAMES: usize = 360;
const WARM_UP: usize = 120;
/// A quick game's rate. At thousands of frames a second, most would get no feedback.
const GUEST: &str = "--mode mailbox --size 1 --work 4";
/// The layer runs more code than MangoHud, so its ratio rises as the caches get colder.
const LIMIT: f64 = 1.5;

#[derive(Clone, Copy)]
struct Cost {
    mean_us: f64,
    median_us: f64,
    resident_mib: f64,
}

pub fn measure() -> Result<Vec<Row>> {
    let panel = Panel::start(panel::Options::new(120.0)?)?;
    let mut rows = compare("X11", Bed::new().xvfb(120))?;
    rows.extend(compare("Wayland", Bed::new().panel(&panel))?);
    Ok(rows)
}

/// What each adds to a frame, in microseconds. vpace times every call, which MangoHud does not, and
/// is allowed a little for that.
pub(super) fn beside_mangohud(
    name: String,
    limit: f64,
    ours: impl Iterator<Item = f64>,
    theirs: impl Iterator<Item = f64>,
) -> Row {
    Row::new(name, ours, "µs").at_most(limit, "MangoHud + 3", theirs.map(|it| it + 3.0))
}

fn compare(system: &str, bed: Bed) -> Result<Vec<Row>> {
    let bed = bed.stopwatch();
    let _daemon = bed.daemon("--cap off");
    let mut turns = Vec::new();
    for _ in 0..TURNS {
        turns.push([
            cost(&bed, Contender::Nothing, "libvulkan_lvp")?,
            cost(&bed, Contender::Vpace(""), "libVkLayer_vpace")?,
            cost(&bed, Contender::MangoHud("no_display"), "libMangoHud")?,
        ]);
    }
    let added = |layer: usize, figure: fn(Cost) -> f64| {
        (turns.iter()).map(move |turn| figure(turn[layer]) - figure(turn[0]))
    };
    let time = |name, figure| {
        let name = format!("layer on {system}, {name} frame");
        beside_mangohud(name, LIMIT, added(1, figure), added(2, figure))
    };
    let memory = added(1, |cost| cost.resident_mib);
    Ok(vec![
        time("mean", |cost| cost.mean_us),
        time("median", |cost| cost.median_us),
        Row::new(format!("layer on {system}, memory"), memory, "MiB").within(2.5),
    ])
}

fn cost(bed: &Bed, contender: Contender, library: &str) -> Result<Cost> {
    let mut command = bed.guest_under(contender)?;
    if let Contender::MangoHud(_) = contender {
        command.env(Stopwatch::SHIELD, "1");
    }
    let game = bed.game(&mut command, GUEST);
    game.next_frames(FRAMES);
    let maps = std::fs::read_to_string(format!("/proc/{}/maps", game.pid()))?;
    ensure!(maps.contains(library), "the game has not loaded {library}");
    let resident_mib = memory_mib(game.pid(), "VmRSS")?;
    let (frames, times_ns) = (game.quit(), bed.layer_times_ns());
    ensure!(
        frames.len() == times_ns.len(),
        "the stopwatch has missed frames"
    );
    let times_us = Vec::from_iter(times_ns[WARM_UP..].iter().map(|&ns| ns as f64 / 1e3));
    Ok(Cost {
        mean_us: times_us.iter().sum::<f64>() / times_us.len() as f64,
        median_us: median(times_us),
        resident_mib,
    })
}
