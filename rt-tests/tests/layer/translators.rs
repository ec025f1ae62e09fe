//! DXVK and vkd3d-proton: their present waits, and their games' VSync.

use crate::{census, log::rows, panel, present_modes, starts_ms, swapchains};
use vpace_rt_tests::guest::Frame;
use vpace_rt_tests::harness::{Bed, Driver, Event, PresentWait, assert_rate_of, median};

const SHAPES: [&str; 2] = ["dxvk", "vkd3d"];

fn typical_wait_ms(frames: &[Frame]) -> f64 {
    median((frames.iter()).map(|it| (it.waited_ns.unwrap() - it.presented_ns) as f64 / 1e6))
}

#[test]
fn they_get_a_present_wait_that_the_driver_never_hears_of_and_are_held_in_it() {
    for shape in SHAPES {
        let bed = Bed::new().xvfb(60).driver(Driver::default());
        let arguments = format!("--shape {shape} --mode fifo --work 4");
        let game = bed.run("--source virtual:120 --cap 40 --log log.csv", &arguments);
        game.next_frames(1);
        let client = census(&bed, 40);
        let frames = game.quit();
        assert_rate_of(&starts_ms(&frames[10..]), 40.0);
        assert!(typical_wait_ms(&frames) > 10.0, "{shape}");

        let last = rows(&bed).swap_remove(35);
        assert_eq!([last.gate_point, last.engine], ["present_wait", shape]);
        let told = serde_json::to_value(client).unwrap();
        assert_eq!(
            [&told["gate_point"], &told["engine"]],
            ["present_wait", shape]
        );
        for event in bed.driver_events() {
            if let Event::Device { extensions, .. } = event {
                assert!(!extensions.iter().any(|it| it.contains("KHR_present_")));
            }
        }
    }
}

#[test]
fn under_fifo_the_layers_wait_ends_only_when_a_paced_frame_is_shown() {
    let panel = panel(60.0);
    let bed = Bed::new().panel(&panel);
    // On the clock, so that the gate does not know when frames are shown.
    let arguments = "--shape dxvk --frame-latency 1 --mode fifo --work 2 --frames 40";
    let frames = bed.guest("VPACE_CAP=200", arguments).finish();
    let commits = panel.finish();
    let after_vblank_ms = (frames.iter().zip(&commits)).filter_map(|(frame, commit)| {
        Some((frame.waited_ns? as f64 - commit.shown?.at.as_ns() as f64) / 1e6)
    });
    let typical = median(after_vblank_ms);
    assert!((0.0..8.0).contains(&typical), "{typical}");
}

#[test]
fn the_offer_holds_no_uncapped_game_back() {
    let panel = panel(30.0);
    let bed = Bed::new().panel(&panel);
    let frames = (bed.guest("", "--shape dxvk --mode fifo --frames 15")).finish();
    assert!(typical_wait_ms(&frames) < 8.0);
}

/// The modes that reached the driver, in turn.
fn modes_in_turn(bed: &Bed) -> Vec<String> {
    let mut modes = present_modes(bed);
    modes.dedup();
    modes
}

/// The driver's own wait would hold such a game to the display's rate.
#[test]
fn vsync_off_is_never_fifo_to_the_driver_and_waits_for_no_vblank() {
    for (shape, newer_driver) in [("dxvk", true), ("dxvk", false), ("vkd3d", true)] {
        let panel = panel(30.0);
        let bed = Bed::new().panel(&panel).driver(Driver {
            present_wait: Some(PresentWait::NeverAnswers),
            ..Driver::default()
        });
        let bed = if newer_driver { bed.lavapipe_25() } else { bed };
        let arguments = format!("--shape {shape} --mode immediate --work 2 --frames 40");
        let frames = bed.run("", &arguments).finish();
        // vkd3d-proton leaves FIFO with its first present.
        let made_in = if shape == "dxvk" { "mailbox" } else { "fifo" };
        assert!(matches!(&swapchains(&bed)[..], [(mode, 4..)] if mode == made_in));
        assert_eq!(present_modes(&bed), ["mailbox"; 40]);
        assert!(typical_wait_ms(&frames) < 8.0, "{shape}");
    }
}

#[test]
fn without_mailbox_a_capped_game_tears_only_while_its_vsync_is_off() {
    for (shape, newer_driver) in [("dxvk", true), ("dxvk", false), ("vkd3d", true)] {
        let bed = Bed::new().xvfb(60).driver(Driver {
            no_mailbox: true,
            ..Driver::default()
        });
        let bed = if newer_driver { bed.lavapipe_25() } else { bed };
        let arguments = format!(
            "--shape {shape} --mode fifo --at 10:mode=immediate --at 20:mode=fifo --frames 30"
        );
        let frames = (bed.run("--source virtual:240 --cap 80", &arguments)).finish();
        let expected = [["fifo"; 10], ["immediate"; 10], ["fifo"; 10]].concat();
        assert_eq!(present_modes(&bed), expected, "{shape}");
        assert!(frames.iter().all(|it| it.waited_ns.is_some()), "{shape}");
    }
}

#[test]
fn a_translator_that_is_not_set_up_runs_as_it_would_alone_and_is_capped() {
    for (variable, value, arguments, off, on) in [
        (
            "VPACE_TRANSLATOR_SETTINGS",
            "0",
            "dxvk",
            "immediate",
            "fifo",
        ),
        (
            "VPACE_TRANSLATOR_SETTINGS",
            "0",
            "vkd3d",
            "immediate",
            "fifo",
        ),
        (
            "VPACE_TRANSLATOR_SETTINGS",
            "1",
            "dxvk --old-dxvk",
            "immediate",
            "fifo",
        ),
        (
            "DXVK_CONFIG",
            "dxvk.tearFree=True",
            "dxvk",
            "mailbox",
            "fifo",
        ),
        (
            "DXVK_CONFIG",
            "dxvk.tearFree=False",
            "dxvk",
            "immediate",
            "relaxed",
        ),
        (
            "VKD3D_SWAPCHAIN_PRESENT_MODE",
            "MAILBOX",
            "vkd3d",
            "mailbox",
            "mailbox",
        ),
    ] {
        let bed = (Bed::new().xvfb(60).driver(Driver::default())).env(variable, value);
        let words = format!("--shape {arguments} --mode immediate --at 70:mode=fifo --frames 72");
        let frames = bed.run("--source virtual:240 --cap 60", &words).finish();
        let mut expected = vec![off, on];
        expected.dedup();
        assert_eq!(modes_in_turn(&bed), expected, "{value} {arguments}");
        // vkd3d-proton waits for its GPU instead.
        assert!(arguments == "vkd3d" || frames[..70].iter().all(|it| it.waited_ns.is_none()));
        assert_rate_of(&starts_ms(&frames[5..70]), 60.0);
    }
}

#[test]
fn a_file_that_the_launcher_could_not_see_decides_which_modes_tear() {
    for (value, expected) in [
        ("True", ["mailbox", "fifo"]),
        ("False", ["immediate", "relaxed"]),
    ] {
        let bed = Bed::new().xvfb(60).driver(Driver::default());
        bed.write("game/dxvk.conf", &format!("dxvk.tearFree = {value}"));
        let mut command = bed.launcher("--source virtual:240 --cap 120");
        (command.args(["env", "--chdir", "game"])).arg(bed.program("vpace-guest"));
        let words = "--shape dxvk --mode immediate --at 10:mode=fifo --frames 20";
        let frames = bed.game(&mut command, words).finish();
        assert_eq!(modes_in_turn(&bed), expected);
        assert!(frames.iter().all(|it| it.waited_ns.is_some()), "{value}");
    }
}
