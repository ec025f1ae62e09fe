//! An Android app's part, on the desktop: the Java class on the JVM, the real Choreographer code on a
//! stand-in `libandroid.so`, and a game as a child process, beside an X server that lies.

mod lying_server;

use lying_server::LyingServer;
use std::process::Command;
use vpace_rt_tests::harness::{Bed, Game, Process, built, eventually};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/android");
const KIT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../rt-daemon/android");
const VULKAN: &str = "--mode mailbox --work 2";

/// Builds the app and the system of this API level, and plays the guest in it at a cap of 30.
fn play(bed: &Bed, api: u32, feeds_vblanks: bool, arguments: &str) -> Game {
    let mut cc = Command::new("cc");
    cc.args([
        "-shared",
        "-fPIC",
        "-Wall",
        "-Wextra",
        "-Werror",
        &format!("-DAPI={api}"),
    ]);
    Process::spawn(
        cc.arg(format!("{HERE}/libandroid.c"))
            .arg("-o")
            .arg(bed.path("libandroid.so")),
    )
    .succeeds();
    let mut javac = bed.command("javac");
    javac.args([
        "-Xlint:all",
        "-Xdoclint:all/protected,-missing",
        "-Werror",
        "--release",
        "11",
        "-d",
        ".",
    ]);
    Process::spawn(javac.args([
        format!("{KIT}/java/vpace/Vpace.java"),
        format!("{HERE}/App.java"),
    ]))
    .succeeds();

    let libraries = built("libvpace_jni.so").parent().unwrap().to_owned();
    let mut java = bed.command("java");
    java.env(
        "LD_LIBRARY_PATH",
        std::env::join_paths([&bed.path(""), &libraries]).unwrap(),
    );
    java.args([
        "-Xcheck:jni",
        "App",
        bed.session(),
        &feeds_vblanks.to_string(),
    ]);
    bed.game(java.arg(libraries).arg(built("vpace-guest")), arguments)
}

/// Of the stand-in's display, which X11 knows nothing of.
#[track_caller]
fn await_grid(bed: &Bed, source: &str) {
    eventually(&format!("90 Hz from {source}"), || {
        let grid = bed.status().grid.filter(|it| it.source == source)?;
        ((1e9 / grid.period_ns as f64 - 90.0).abs() < 0.1).then_some(())
    });
}

fn ends_well(game: Game) {
    game.quit();
    let said = game.stdout();
    assert!(said.ends_with("this Vpace is closed\n") && !said.contains("WARNING"));
}

#[test]
fn choreographer_gives_the_grid_and_a_lost_callback_is_posted_again() {
    for api in [29, 33] {
        let bed = Bed::new().xvfb(60);
        let game = play(&bed, api, false, VULKAN);
        game.expect("cap=30 gate=vsync");
        game.expect("libandroid: lost a callback");
        game.expect("libandroid: 50 callbacks since");
        await_grid(&bed, "choreographer");
        game.assert_holds(30.0);
        ends_well(game);
    }
}

#[test]
fn at_api_26_a_cap_holds_on_the_hosts_vblanks_or_on_the_clock() {
    for (feeds_vblanks, gate) in [(true, "vsync"), (false, "clock")] {
        let bed = Bed::new().xvfb(60);
        let game = play(&bed, 26, feeds_vblanks, VULKAN);
        game.expect(&format!("cap=30 gate={gate}"));
        match feeds_vblanks {
            true => await_grid(&bed, "host"),
            false => assert_eq!(bed.status().grid, None),
        }
        game.assert_holds(30.0);
        ends_well(game);
    }
}

#[test]
fn under_a_host_nothing_is_asked_of_an_x_server_that_lies() {
    // Under this name Mesa counts as a hardware driver, whose Present times vpace would ask for.
    let bed = Bed::new().xvfb(60).env("force_gl_renderer", "FD740");
    let server = LyingServer::before(&bed.variable("DISPLAY"));
    let bed = bed.env("DISPLAY", &server.display);
    let opengl = "--opengl glx --mode immediate --work 2";

    let game = play(&bed, 33, false, opengl);
    game.expect("cap=30 gate=vsync");
    await_grid(&bed, "choreographer");
    game.assert_holds(30.0);
    ends_well(game);
    assert_eq!(server.selections(), 0);

    let game = bed.run("--cap 30", opengl);
    game.next_frames(30);
    assert_ne!(
        server.selections(),
        0,
        "with no host, the server would have heard"
    );
}

#[test]
fn the_kits_manifest_is_the_one_that_vpace_writes() {
    let kits = std::fs::read_to_string(format!("{KIT}/vpace_64.json")).unwrap();
    let written = vpace_rt_daemon::launch::Width::Bits64.manifest("libVkLayer_vpace.so".as_ref());
    let [kits, written] =
        [kits, written.unwrap()].map(|it| it.parse::<serde_json::Value>().unwrap());
    assert_eq!(kits, written);
}
