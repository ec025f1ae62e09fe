//! Games and daemons that come, go and share.

use crate::assert_rate;
use nix::sys::signal::Signal;
use vpace_rt_tests::harness::{Bed, eventually};

const GAME: &str = "--mode mailbox --work 2";

#[test]
fn the_layer_caps_a_game_with_no_daemon_and_no_launcher() {
    let bed = Bed::new().xvfb(60);
    let game = bed.guest("VPACE_CAP=50 VPACE_SESSION=", "--frames 40");
    assert_rate(&game.finish(), 50.0);
    let line = "declared=fifo requested=fifo source=guest route=direct cap=50 gate=clock lsfg=0";
    assert_eq!(game.stderr(), format!("vpace: present mode: {line}\n"));
}

#[test]
fn the_cap_outlives_a_killed_daemon_and_the_game_finds_the_next() {
    let bed = Bed::new().xvfb(60);
    let daemon = bed.daemon("--source virtual:120 --cap 40");
    let game = bed.guest("", GAME);
    game.expect("cap=40 gate=vsync");
    daemon.signal(Signal::SIGKILL);
    game.expect("cap=40 gate=clock");
    game.next_frames(20);
    assert_rate(&game.frames(), 40.0);

    let _daemon = bed.daemon("--source virtual:120 --cap 60");
    game.expect("cap=60 gate=vsync");
    game.assert_holds(60.0);
    assert_eq!(crate::census(&bed, 1).pid, game.pid());
}

#[test]
fn the_cap_outlives_a_stopped_daemon() {
    let bed = Bed::new().xvfb(60);
    let daemon = bed.daemon("--source virtual:120 --cap 40");
    let game = bed.guest("", GAME);
    game.expect("cap=40 gate=vsync");
    daemon.signal(Signal::SIGSTOP);
    game.expect("cap=40 gate=clock");
    game.next_frames(20);

    let latecomer = bed.guest("VPACE_CAP=50", "--mode mailbox --frames 25");
    assert_rate(&latecomer.finish(), 50.0);
    daemon.signal(Signal::SIGCONT);
    game.expect_nth(2, "cap=40 gate=vsync");
    assert_rate(&game.quit(), 40.0);
}

#[test]
fn everything_works_without_privilege() {
    let bed = Bed::new().xvfb(60).unprivileged();
    let game = bed.run("--cap 20", GAME);
    game.expect("cap=20 gate=vsync");
    game.assert_holds(20.0);
    bed.vpace("cap 30");
    game.expect("cap=30 gate=vsync");
    game.assert_holds(30.0);
    assert!(!bed.status().daemon.realtime);
    assert_eq!(eventually("a grid", || bed.status().grid).source, "x11");
}

#[test]
fn a_launchers_grandchild_is_paced_even_after_the_launcher_has_gone() {
    let bed = Bed::new().xvfb(60);
    let mut command = bed.launcher("--source virtual:120 --cap 40");
    command
        .args(["sh", "-c", r#"("$@"; true) &"#, "sh"])
        .arg(bed.program("vpace-guest"));
    let launcher = bed.game(&mut command, GAME);
    launcher.succeeds();
    // Longer than a daemon stays for nobody.
    let frames = eventually("3 s of frames", || {
        Some(launcher.frames()).filter(|all| all.len() > 120)
    });
    assert_rate(&frames, 40.0);
    let client = crate::census(&bed, 100);
    assert_eq!(
        (&*client.name, &*client.gate.to_string()),
        ("vpace-guest", "vsync")
    );
    assert_ne!(client.pid, launcher.pid());
}

#[test]
fn two_games_share_a_daemon() {
    let bed = Bed::new().xvfb(60);
    let [first, second] = ["--source virtual:120 --cap 40", ""].map(|options| {
        let game = bed.run(options, GAME);
        game.expect("cap=40 gate=vsync");
        game
    });
    let pids = Vec::from_iter(bed.status().games.iter().map(|game| game.pid));
    assert_eq!(pids, [first.pid(), second.pid()]);
    bed.vpace("cap 60");
    second.expect("cap=60 gate=vsync");
    first.assert_holds(40.0);
    first.quit();
    second.assert_holds(60.0);
    eventually("one game to be left", || {
        (bed.status().games.len() == 1).then_some(())
    });
}
