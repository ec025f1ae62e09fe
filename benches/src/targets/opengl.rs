//! What the OpenGL shim adds to an uncapped swap, against MangoHud with its display off, and to the
//! start of a process that never swaps.

use super::{Row, layer::beside_mangohud};
use anyhow::{Result, ensure};
use std::time::Instant;
use vpace_rt_tests::harness::{Bed, built, median};
use vpace_uapi::env::OPENGL_LIBRARY;

const TURNS: usize = 9;
const WARM_UP: usize = 100;
const GUEST: &str = "--mode immediate --size 1 --work 1 --frames 400";
const STARTS: usize = 300;

pub fn measure() -> Result<Vec<Row>> {
    let bed = Bed::new().xvfb(120).env("MANGOHUD_CONFIG", "no_display");
    let bed = bed
        .env("LIBGL_ALWAYS_SOFTWARE", "1")
        .env("LP_NUM_THREADS", "0");
    Ok(vec![swap(&bed, "glx"), swap(&bed, "egl"), start(&bed)?])
}

fn swap(bed: &Bed, binding: &str) -> Row {
    let turn = |_| {
        let mut mangohud = bed.command("mangohud");
        mangohud.arg("--dlsym");
        [bed.command("env"), bed.launcher("--cap off"), mangohud].map(|mut command| {
            let arguments = format!("--opengl {binding} {GUEST}");
            let frames = bed
                .game(command.arg(built("vpace-guest")), &arguments)
                .finish();
            median(
                (frames[WARM_UP..].iter())
                    .map(|it| (it.presented_ns - it.submitted_ns) as f64 / 1e3),
            )
        })
    };
    let turns = Vec::from_iter((0..TURNS).map(turn));
    let added = |shim: usize| turns.iter().map(move |turn| turn[shim] - turn[0]);
    beside_mangohud(format!("{binding} swap, median"), 1.0, added(1), added(2))
}

fn start(bed: &Bed) -> Result<Row> {
    let run_ms = |preload: &std::path::Path| {
        let began = Instant::now();
        let ran = bed
            .command("/bin/true")
            .env("LD_PRELOAD", preload)
            .output()?;
        ensure!(
            ran.stderr.is_empty(),
            "{}",
            String::from_utf8_lossy(&ran.stderr)
        );
        Ok(began.elapsed().as_secs_f64() * 1e3)
    };
    let library = built(OPENGL_LIBRARY);
    let added = (0..STARTS).map(|_| Ok(run_ms(&library)? - run_ms("".as_ref())?));
    let added = added.collect::<Result<Vec<_>>>()?;
    Ok(Row::new("preload, start of /bin/true", added, "ms").within(1.0))
}
