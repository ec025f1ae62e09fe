//! Which mode and how many images reach the driver.

use crate::{assert_rate, census, panel, present_modes, swapchains};
use vpace_rt_tests::harness::{Bed, Driver};

/// Moves the cap to the display's rate and back, and gives the modes that the driver saw in turn.
fn visit_the_displays_rate(bed: &Bed, arguments: &str, there: &str) -> Vec<String> {
    let game = bed.run(
        "--source virtual:60 --cap 30 --present-mode mailbox",
        arguments,
    );
    let away = "declared=mailbox requested=fifo source=env route=direct cap=30 gate=vsync";
    game.expect(away);
    bed.vpace("cap 60");
    game.expect(there);
    // FIFO takes frames faster than the display until its queue is full.
    game.next_frames(10);
    game.assert_holds(60.0);
    bed.vpace("cap 30");
    game.expect_nth(2, away);
    game.assert_holds(30.0);
    assert_eq!(swapchains(bed).len(), 1);
    assert!(
        game.quit()
            .iter()
            .all(|frame| frame.suboptimal + frame.out_of_date == 0)
    );
    let mut modes = present_modes(bed);
    modes.dedup();
    modes
}

#[test]
fn one_swapchain_goes_from_mailbox_to_fifo_and_back() {
    for shape in ["serial", "dxvk"] {
        let panel = panel(60.0);
        let bed = Bed::new()
            .panel(&panel)
            .lavapipe_25()
            .driver(Driver::default());
        let there = "declared=fifo requested=fifo source=cap-rate route=direct cap=60 ";
        let modes = visit_the_displays_rate(&bed, &format!("--shape {shape}"), there);
        assert_eq!(modes, ["mailbox", "fifo", "mailbox"], "{shape}");
    }
}

#[test]
fn the_cap_holds_where_the_mode_cannot_change() {
    let panel = panel(60.0);
    let bed = Bed::new().panel(&panel).driver(Driver::default());
    let there = "declared=mailbox requested=fifo source=env route=direct cap=60 gate=vsync";
    assert_eq!(visit_the_displays_rate(&bed, "", there), ["mailbox"]);
}

#[test]
fn otherwise_the_mode_changes_at_the_next_swapchain() {
    let panel = panel(60.0);
    let bed = Bed::new().panel(&panel).driver(Driver::default());
    let game = bed.run(
        "--source virtual:60 --cap 30 --present-mode mailbox",
        "--mode fifo --images 4",
    );
    game.expect("cap=30 gate=vsync");
    bed.vpace("cap 60");
    game.expect("cap=60 gate=vsync");
    assert!(census(&bed, 1).pinned);
    game.send_line("remake");
    game.expect("declared=fifo requested=fifo source=cap-rate route=direct cap=60 ");
    assert_eq!(
        swapchains(&bed),
        [("mailbox".into(), 4), ("fifo".into(), 4)]
    );
}

#[test]
fn a_mode_that_the_game_names_in_its_present_is_followed() {
    let panel = panel(120.0);
    let bed = Bed::new()
        .panel(&panel)
        .lavapipe_25()
        .driver(Driver::default());
    let game = bed.guest("", "--shape dxvk --work 4");
    game.expect("declared=fifo requested=fifo");
    game.send_line("mode mailbox");
    game.expect("declared=mailbox requested=mailbox");
    assert_eq!(
        (swapchains(&bed).len(), &*present_modes(&bed).pop().unwrap()),
        (1, "mailbox")
    );
}

#[test]
fn the_gate_steps_in_for_a_fifo_that_never_blocks() {
    let bed = Bed::new().xvfb(60);
    let game = bed.run("--source virtual:60 --cap 60", "--mode fifo --work 2");
    game.expect("declared=fifo requested=fifo source=guest route=direct cap=60 gate=vsync");
    game.assert_holds(60.0);
    assert!(census(&bed, 40).fifo_overran);
    let frames = game.frames();
    let half_a_second = frames.partition_point(|it| it.start_ns < frames[0].start_ns + 500_000_000);
    assert_rate(&frames[half_a_second..], 60.0);
}

#[test]
fn the_cap_holds_where_the_surface_lacks_the_mode() {
    let panel = panel(120.0);
    let bed = Bed::new().panel(&panel);
    let game = bed.run("--cap 40 --present-mode immediate", "--mode mailbox");
    game.expect("declared=mailbox requested=mailbox source=guest route=direct cap=40 gate=vsync");
    game.assert_holds(40.0);
}

#[test]
fn the_launcher_takes_over_mesas_variable() {
    let bed = Bed::new()
        .xvfb(60)
        .driver(Driver::default())
        .env("MESA_VK_WSI_PRESENT_MODE", "mailbox");
    let game = bed.run("--source virtual:60 --cap 30", "--mode fifo --pace 100");
    game.expect("declared=mailbox requested=fifo source=env");
    let variables = std::fs::read(format!("/proc/{}/environ", game.pid())).unwrap();
    assert!(!String::from_utf8_lossy(&variables).contains("MESA_VK_WSI_PRESENT_MODE"));

    // With no cap, a container's default must not undo the game's own VSync.
    bed.vpace("cap off");
    game.expect(" cap=0 ");
    game.send_line("remake");
    game.expect("declared=fifo requested=fifo source=guest route=direct cap=0 gate=off");
    assert_eq!(
        swapchains(&bed),
        [("mailbox".into(), 4), ("fifo".into(), 3)]
    );
}

#[test]
fn the_gate_follows_a_mode_that_mesa_forces() {
    let panel = panel(60.0);
    let bed = Bed::new().panel(&panel).lavapipe_25();
    let _daemon = bed.daemon("--source virtual:60 --cap 60");
    let game = bed.guest("MESA_VK_WSI_PRESENT_MODE=mailbox", "--mode fifo");
    game.expect("declared=mailbox requested=fifo source=env route=direct cap=60 gate=vsync");
    game.assert_holds(60.0);
}

#[test]
fn only_a_swapchain_turned_into_mailbox_gets_more_images() {
    let bed = Bed::new().xvfb(60).driver(Driver::default());
    let turned = "VPACE_CAP=100 VPACE_PRESENT_MODE=mailbox";
    for (variables, arguments, mode, images) in [
        (turned, "--images 3", "mailbox", 4),
        (turned, "--images 6", "mailbox", 6),
        (turned, "--images 3 --mode mailbox", "mailbox", 3),
        (
            &format!("{turned} VPACE_STRICT_IMAGE_COUNT=1"),
            "--images 3",
            "mailbox",
            3,
        ),
        ("VPACE_PRESENT_MODE=mailbox", "--images 3", "fifo", 3),
        (
            "VPACE_CAP=100 VPACE_PRESENT_MODE=immediate",
            "--images 3",
            "immediate",
            3,
        ),
    ] {
        bed.guest(variables, &format!("{arguments} --frames 2"))
            .finish();
        assert_eq!(
            swapchains(&bed).pop(),
            Some((mode.into(), images)),
            "{variables} {arguments}"
        );
    }
}
