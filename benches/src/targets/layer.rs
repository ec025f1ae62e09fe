//! What the uncapped layer adds to a game, against MangoHud with its display off.
//!
//! The driver's own time varies by more than either layer takes. So a stopwatch times each call of
//! a frame both above and below the layer.

use super::{Row, memory_mib};
use anyhow::{Context, Result, ensure};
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
    let bed = bed.stopwatch().other_layer(&mangohud_manifest()?);
    let _daemon = bed.daemon("--cap off");
    let mut turns = Vec::new();
    for _ in 0..TURNS {
        let mut mangohud = bed.command(bed.program("vpace-guest"));
        mangohud
            .env("MANGOHUD", "1")
            .env("MANGOHUD_CONFIG", "no_display");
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
    let (frames, times_ns) = (game.quit(), bed.layer_times_ns());
    ensure!(
        frames.len() == times_ns.len(),
        "the stopwatch has missed frames"
    );
    Ok(Cost {
        frame_us: median(times_ns[WARM_UP..].iter().map(|&ns| ns as f64 / 1e3)),
        resident_mib,
    })
}

fn mangohud_manifest() -> Result<String> {
    let architecture = format!("MangoHud.{}.json", std::env::consts::ARCH);
    let read = |name| std::fs::read_to_string(format!("/usr/share/vulkan/implicit_layer.d/{name}"));
    (read(architecture.as_str()).or_else(|_| read("MangoHud.json")))
        .context("cannot read MangoHud's manifest: install the package mangohud")
}
