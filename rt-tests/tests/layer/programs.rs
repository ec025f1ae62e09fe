//! Other people's programs.

use vpace_rt_tests::harness::{
    Bed, Driver, Event, Process, assert_rate_of, eventually, gaps, median,
};

pub const VKCUBE: [&str; 5] = ["vkcube", "--width", "64", "--height", "64"];

/// When each of the next `count` acquires got past the layer.
fn next_starts_ms(bed: &Bed, count: usize) -> Vec<f64> {
    let all = || {
        Vec::from_iter(bed.driver_events().iter().filter_map(|event| match event {
            Event::Acquire { at_ns, .. } => Some(*at_ns as f64 / 1e6),
            _ => None,
        }))
    };
    let before = all().len();
    eventually("more frames", || {
        all().get(before..before + count).map(Vec::from)
    })
}

#[test]
fn vkcube_starts_a_frame_every_second_vblank_of_a_display_found_unaided() {
    let bed = Bed::new().xvfb(72).driver(Driver::default());
    let cube = Process::spawn(bed.launcher("--cap 36").args(VKCUBE));
    cube.expect("cap=36 gate=vsync");
    let starts = next_starts_ms(&bed, 72);

    let grid = eventually("a settled grid", || {
        bed.status().grid.filter(|grid| grid.settled)
    });
    let period_ms = grid.period_ns as f64 / 1e6;
    assert_eq!(grid.source, "x11");
    assert!((1e3 / period_ms - 72.0).abs() < 0.4, "{grid:?}");
    let vblanks = median(gaps(&starts)) / period_ms;
    assert!((vblanks - 2.0).abs() < 0.1, "{vblanks} vblanks a frame");
    assert_rate_of(&starts, 36.0);
}

#[test]
fn glxgears_is_capped_through_zink() {
    let bed = (Bed::new().xvfb(60).driver(Driver::default()))
        .env("LIBGL_ALWAYS_SOFTWARE", "1")
        .env("MESA_LOADER_DRIVER_OVERRIDE", "zink")
        .env("GALLIUM_DRIVER", "zink");
    let gears = Process::spawn(
        bed.launcher("--cap 30")
            .args(["glxgears", "-geometry", "64x64"]),
    );
    gears.expect("cap=30 gate=vsync");
    assert_rate_of(&next_starts_ms(&bed, 40), 30.0);
}
