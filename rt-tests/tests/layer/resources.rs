//! What the layer allocates, and what it keeps.

use crate::{census, panel};
use vpace_rt_tests::harness::{Bed, Driver, Game, PresentWait, eventually};

#[test]
fn the_per_frame_path_never_allocates() {
    let panel = panel(120.0);
    let driver = Driver {
        present_wait: Some(PresentWait::AnswersWhenShown),
        display_timing: true,
        refresh_hz: Some(120.0),
        ..Driver::default()
    };
    for (bed, arguments) in [
        (
            Bed::new().panel(&panel),
            "--shape present-wait --timeout 0,1000000,18446744073709551615",
        ),
        (
            Bed::new().panel(&panel),
            "--shape dxvk --windows 2 --acquire2",
        ),
        (Bed::new().xvfb(60), "--shape present-wait --wait2"),
        (Bed::new().panel(&panel), "--latency reflex"),
    ] {
        let bed = bed.lavapipe_25().counted_shim().driver(driver.clone());
        let daemon = bed.daemon("--source virtual:120 --cap 60");
        let variables = "VPACE_PRESENT_MODE=mailbox VPACE_FRAME_LOG=log.csv VPACE_LOG=census";
        let game = bed.guest(variables, &format!("--work 2 {arguments}"));
        game.next_frames(1);
        let at_start = bed.heap().main_thread_allocations;
        assert!(at_start > 0, "the allocator counts nothing");

        // Long enough for aiming to begin.
        assert!(census(&bed, 50).presented > Some(0));
        for (command, line) in [
            ("cap 120", "declared=fifo requested=fifo source=cap-rate"),
            ("cap 200", "cap=200 gate=clock"),
            ("generation 2", "lsfg=2"),
            ("cap off", "cap=0 gate=clock"),
            ("generation off", "source=guest route=direct cap=0"),
        ] {
            bed.vpace(command);
            game.expect(line);
            game.next_frames(5);
        }
        drop(daemon);
        let _daemon = bed.daemon("--source virtual:120 --cap 40");
        game.expect("cap=40 gate=vsync");
        assert_eq!(bed.heap().main_thread_allocations, at_start, "{arguments}");
    }
}

/// Descriptors, threads, the layer's heap in bytes and the process's memory in KiB, after this many
/// more swapchains. A look can fall between two swapchains, so `pick` chooses among several.
fn holdings(bed: &Bed, game: &Game, swapchains: usize, pick: fn(u64, u64) -> u64) -> [u64; 4] {
    game.send_line("pace 500");
    game.next_frames(swapchains);
    game.send_line("pace 10");
    let look = |_| {
        game.next_frames(1);
        std::thread::sleep(std::time::Duration::from_millis(40));
        let usage = game.usage();
        [
            usage.descriptors as u64,
            usage.threads as u64,
            bed.heap().live_bytes,
            usage.memory_kib,
        ]
    };
    let looks = (0..6).map(look);
    looks
        .reduce(|a, b| std::array::from_fn(|at| pick(a[at], b[at])))
        .unwrap()
}

fn assert_a_thousand_leak_nothing(bed: Bed, remake: &str) {
    let bed = bed.counted_shim();
    let _daemon = bed.daemon("--source virtual:120 --cap 1000");
    let arguments = format!("--mode mailbox --pace 500 --remake-every 1 --remake {remake}");
    let game = bed.guest("VPACE_FRAME_LOG=log.csv", &arguments);
    let before = holdings(&bed, &game, 150, u64::max);
    let after = holdings(&bed, &game, 1000, u64::min);
    let room = [0, 0, 8_000, 1024];
    assert!(
        (0..4).all(|at| after[at] <= before[at] + room[at]),
        "from {before:?} to {after:?}"
    );
    eventually("the daemon to forget them", || {
        (bed.status().clients.len() <= 1).then_some(())
    });
}

#[test]
fn a_thousand_swapchains_of_one_surface_leak_nothing() {
    assert_a_thousand_leak_nothing(Bed::new().panel(&panel(120.0)), "old");
}

#[test]
fn a_thousand_wayland_windows_leak_nothing() {
    assert_a_thousand_leak_nothing(Bed::new().panel(&panel(120.0)), "window");
}

#[test]
fn a_thousand_x11_surfaces_leak_nothing() {
    assert_a_thousand_leak_nothing(Bed::new().xvfb(60), "surface");
}
