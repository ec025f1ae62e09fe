//! Wine ends a process's threads from outside, and one of them is nearly always asleep in vpace.
//! `VPACE_TEST_ROUNDS` says how often each case is run.

use crate::desktop::Desktop;
use crate::running::{Running, Way};
use crate::titles::{DIRECT3D_9, DIRECT3D_11, Title};
use std::time::Duration;

fn ends_with_its_own_status_and_a_whole_save(title: &Title, order: &str) {
    let rounds = std::env::var("VPACE_TEST_ROUNDS").map_or(2, |text| text.parse().unwrap());
    let desktop = Desktop::start();
    for round in 0..rounds {
        let game = Running::start(&desktop, title, Way::Capped);
        // Each round ends at another point of a frame, after the game's own work.
        let interval = Duration::from_secs(1) / title.cap;
        std::thread::sleep(interval / 3 + interval * round / rounds);
        game.process.send_line(order);
        assert_eq!(game.process.wait(), title.own_status, "round {round}");
        let saved = std::fs::read_to_string(game.bed.path("save.txt")).unwrap();
        assert_eq!(saved, "saved\n".repeat(100), "round {round}");
        game.process.expect(&format!("cap={}", title.cap));
    }
}

#[test]
fn direct3d_9_by_exit_process() {
    ends_with_its_own_status_and_a_whole_save(&DIRECT3D_9, "close");
}

#[test]
fn direct3d_11_by_exit_process() {
    ends_with_its_own_status_and_a_whole_save(&DIRECT3D_11, "close");
}

#[test]
fn direct3d_9_after_terminate_thread() {
    ends_with_its_own_status_and_a_whole_save(&DIRECT3D_9, "terminate");
}

#[test]
fn direct3d_11_after_terminate_thread() {
    ends_with_its_own_status_and_a_whole_save(&DIRECT3D_11, "terminate");
}
