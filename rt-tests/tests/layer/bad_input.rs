//! What the layer cannot use is reported once, and the game runs on under its cap.

use crate::{assert_rate, present_modes, swapchains};
use nix::fcntl::{FcntlArg, SealFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::{fs::File, io::Write, os::fd::AsFd, thread::sleep, time::Duration};
use vpace_rt_tests::harness::{Bed, Driver, Event, Game};
use vpace_uapi::{message::ToGame, os::Socket, page::Page};

const SHORT: &str = "--frames 30 --remake-every 10";

#[track_caller]
fn assert_said_once_and_capped(game: &Game, texts: &[&str]) {
    assert_rate(&game.finish(), 60.0);
    for text in texts {
        assert_eq!(game.stderr().matches(text).count(), 1, "{text}");
    }
}

#[test]
fn bad_variables() {
    let bed = Bed::new().xvfb(60);
    let _daemon = bed.daemon("--source virtual:120 --cap 60");
    let variables = "VPACE_CAP=fast VPACE_PRESENT_MODE=vsync VPACE_AIM=2 VPACE_STRICT_IMAGE_COUNT=x \
        VPACE_PREFER=speed VPACE_LOG=cenus VPACE_OBSERVE=maybe VPACE_TRANSLATOR_SETTINGS=wine";
    let game = bed.guest(variables, &format!("{SHORT} --rounds 2"));
    assert_said_once_and_capped(
        &game,
        &[
            "\"fast\"",
            "\"vsync\"",
            "VPACE_AIM",
            "latency, balanced or smooth",
            "\"cenus\" in VPACE_LOG",
            "VPACE_OBSERVE",
            "VPACE_STRICT_IMAGE_COUNT",
            "VPACE_TRANSLATOR_SETTINGS",
        ],
    );
    assert_said_once_and_capped(
        &bed.guest("VPACE_CAP=60 VPACE_SESSION=a/b", SHORT),
        &["VPACE_SESSION=\"a/b\""],
    );
}

#[test]
fn a_bad_mode_in_mesas_variable() {
    let bed = Bed::new()
        .xvfb(60)
        .env("MESA_VK_WSI_PRESENT_MODE", "fifo_relaxed");
    let game = bed.run("--source virtual:120 --cap 60", SHORT);
    let texts = [
        "Invalid MESA_VK_WSI_PRESENT_MODE value!",
        "declared=fifo requested=fifo source=guest",
    ];
    assert_said_once_and_capped(&game, &texts);
}

#[test]
fn a_present_mode_that_the_layer_does_not_know() {
    let bed = Bed::new().xvfb(60).driver(Driver::default());
    let game = bed.guest(
        "VPACE_CAP=60 VPACE_PRESENT_MODE=immediate",
        &format!("{SHORT} --unknown-mode"),
    );
    assert_said_once_and_capped(&game, &["does not know"]);
    assert_eq!(swapchains(&bed), vec![("other".into(), 3); 3]);
}

#[test]
fn only_a_present_with_a_target_time_keeps_the_games_fifo() {
    for shape in ["serial", "dxvk"] {
        let bed = Bed::new().xvfb(60).lavapipe_25().driver(Driver::default());
        let arguments = format!("{SHORT} --shape {shape} --timed-presents 15");
        let game = bed.guest("VPACE_CAP=60 VPACE_PRESENT_MODE=mailbox", &arguments);
        assert_said_once_and_capped(&game, &["times its own presents"]);
        assert_eq!(
            present_modes(&bed),
            [["mailbox"; 15], ["fifo"; 15]].concat()
        );
    }
    // A swapchain that could not go back to FIFO never leaves it.
    let bed = Bed::new().xvfb(60).driver(Driver::default());
    let arguments = format!("{SHORT} --timed-presents 15");
    (bed.guest("VPACE_CAP=60 VPACE_PRESENT_MODE=mailbox", &arguments)).finish();
    assert_eq!(present_modes(&bed), ["fifo"; 30]);
}

#[test]
fn structures_that_the_layer_does_not_know() {
    for shape in ["serial", "dxvk"] {
        let bed = Bed::new().xvfb(60).lavapipe_25().driver(Driver::default());
        let arguments = format!("{SHORT} --shape {shape} --unknown-node device,swapchain,present");
        let game = bed.guest("VPACE_CAP=60 VPACE_PRESENT_MODE=mailbox", &arguments);
        // Only in front of DXVK's own nodes does it stand in the way of a rewrite.
        let (texts, mode): (&[&str], _) = match shape {
            "dxvk" => (&["cannot copy"], "fifo"),
            _ => (&[], "mailbox"),
        };
        assert_said_once_and_capped(&game, texts);
        game.expect(&format!("declared={mode}"));
        assert_eq!(present_modes(&bed), [mode; 30]);
        for event in bed.driver_events() {
            if let Event::Device { unknown_node, .. }
            | Event::Swapchain { unknown_node, .. }
            | Event::Present { unknown_node, .. } = event
            {
                assert!(unknown_node, "{shape}: {event:?}");
            }
        }
    }
}

#[test]
fn an_unwritable_log_and_a_full_disk() {
    let bed = Bed::new().xvfb(60);
    for path in ["missing/log.csv", "/dev/full"] {
        let game = bed.guest(&format!("VPACE_CAP=60 VPACE_FRAME_LOG={path}"), SHORT);
        assert_said_once_and_capped(&game, &[path]);
        let game = bed.run(
            &format!("--source virtual:120 --cap 60 --log {path}"),
            SHORT,
        );
        assert_said_once_and_capped(&game, &[path]);
    }
}

#[test]
fn a_log_that_nobody_reads() {
    let bed = Bed::new().xvfb(60);
    nix::unistd::mkfifo(&bed.path("pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let game = bed.run("--source virtual:120 --cap 60 --log pipe", SHORT);
    assert_said_once_and_capped(&game, &["cap=60 gate=vsync", "nothing reads the frame log"]);
}

#[test]
fn a_page_of_another_version() {
    let mut page = File::from(memfd_create("page", MFdFlags::MFD_ALLOW_SEALING).unwrap());
    page.write_all(&[Page::MAGIC, 77].map(u32::to_le_bytes).concat())
        .unwrap();
    page.set_len(4096).unwrap();
    fcntl(&page, FcntlArg::F_ADD_SEALS(SealFlag::F_SEAL_SHRINK)).unwrap();

    let bed = Bed::new().xvfb(60);
    let daemon = Socket::listen(&bed.address()).unwrap();
    let game = bed.guest("VPACE_CAP=60", "--frames 120");
    let mut clients = Vec::new();
    while game.exit_code().is_none() && clients.len() < 100 {
        if let Ok(client) = daemon.accept() {
            client
                .send_with_fd(&ToGame::Page.encode(), page.as_fd())
                .unwrap();
            clients.push(client);
        }
        sleep(Duration::from_millis(10));
    }
    assert_said_once_and_capped(&game, &["version 77", "cap=60 gate=clock"]);
}
