//! The Khronos validation layer below vpace's, with synchronisation validation on.

use crate::{panel, programs::VKCUBE};
use std::collections::BTreeSet;
use vpace_rt_tests::harness::{Bed, Driver, PresentWait, Process};

/// The ids of its messages.
fn complaints(process: &Process) -> BTreeSet<String> {
    let output = process.succeeds().stdout() + &process.stderr();
    let id = |message: &str| Some(message.split_once("[ ")?.1.split_once(" ]")?.0.into());
    (output.split("Validation ").skip(1))
        .map(|message| id(message).unwrap_or(message.into()))
        .collect()
}

fn full_driver() -> Driver {
    Driver {
        present_wait: Some(PresentWait::AnswersWhenShown),
        display_timing: true,
        ..Driver::default()
    }
}

#[test]
fn it_is_below_the_layer_and_can_speak() {
    let bed = Bed::new().xvfb(60).validation().driver(Driver::default());
    let bed = bed.env("VK_LOADER_DEBUG", "layer");
    let game = bed.run("--cap 100", "--frames 2 --unknown-node swapchain");
    assert_eq!(
        complaints(&game),
        ["VUID-VkSwapchainCreateInfoKHR-pNext-pNext".into()].into()
    );

    let log = game.stderr();
    let stack = log.split_once("vkCreateDevice layer callstack").unwrap().1;
    let layers = stack
        .split_whitespace()
        .filter(|word| word.starts_with("VK_LAYER_VPACE_"));
    let layers = Vec::from_iter(layers.map(|name| &name["VK_LAYER_VPACE_".len()..]));
    assert_eq!(layers, ["pacing_64_run", "test_validation", "test_driver"]);
}

#[test]
fn it_reports_nothing_more_of_vkcube() {
    let bed = Bed::new().xvfb(72).validation();
    let frames = ["--c", "45"];
    let bare = Process::spawn(bed.command(VKCUBE[0]).args(&VKCUBE[1..]).args(frames));
    let paced = Process::spawn(bed.launcher("--cap 36").args(VKCUBE).args(frames));
    assert_eq!(complaints(&paced), complaints(&bare));
    paced.expect("gate=vsync");
}

/// Runs the guest through mailbox, FIFO and no cap, with each measurement and aiming on.
fn assert_silent(bed: &Bed, arguments: &str) {
    bed.vpace("cap 120");
    let game = bed.run(
        "--present-mode mailbox --log log.csv",
        &format!("--work 1 {arguments}"),
    );
    game.expect("cap=120 gate=vsync");
    game.next_frames(45);
    for (command, cap) in [("cap 240", "cap=240"), ("cap off", "cap=0")] {
        bed.vpace(command);
        game.expect(cap);
        game.send_line("remake");
        game.next_frames(4);
    }
    game.quit();
    assert_eq!(complaints(&game), [].into(), "with {arguments}");
}

/// This Khronos layer takes a present wait on another thread for a race, though Vulkan allows it.
const SHAPES: [&str; 5] = [
    "serial",
    "pipelined",
    "present-wait",
    "dxvk --no-present-wait",
    "vkd3d --no-present-wait",
];

#[test]
fn it_is_silent_for_every_shape_on_x11() {
    let bed = Bed::new().xvfb(60).validation().driver(full_driver());
    let _daemon = bed.daemon("--source virtual:240");
    for shape in SHAPES {
        assert_silent(&bed, &format!("--shape {shape}"));
    }
    assert_silent(
        &bed,
        "--threads 2 --windows 2 --hold 2 --acquire2 --timeout 0,1000000",
    );
}

#[test]
fn it_is_silent_for_every_shape_while_modes_change_live() {
    let panel = panel(240.0);
    let bed = Bed::new()
        .panel(&panel)
        .lavapipe_25()
        .validation()
        .driver(full_driver());
    let _daemon = bed.daemon("--source virtual:240");
    for shape in SHAPES {
        assert_silent(&bed, &format!("--shape {shape}"));
    }
    assert_silent(&bed, "--windows 2 --remake-every 20 --remake surface");
}

#[test]
fn it_hears_nothing_of_what_the_layer_offers() {
    let bed = Bed::new().xvfb(60).validation();
    let _daemon = bed.daemon("--source virtual:240");
    for arguments in [
        "--shape dxvk",
        "--shape vkd3d",
        // Always late, so that no sleep ends on the layer's thread: this Khronos layer races with
        // itself when one thread signals a timeline that another waits on.
        "--latency reflex --pace 40",
        "--latency anti-lag --shape pipelined",
    ] {
        assert_silent(&bed, arguments);
    }
}
