//! The first release's programs, as `make released` builds them, together with today's.

use std::path::PathBuf;
use vpace_rt_tests::harness::{Bed, Process, built, eventually, released};
use vpace_rt_tests::panel::{self, Panel};
use vpace_uapi::env::LAYER_LIBRARY;

/// The grid comes from the layer's feedback, so every kind of message crosses between the two.
fn work_together(layer: fn(&str) -> PathBuf, daemon: fn(&str) -> PathBuf) {
    let panel = Panel::start(panel::Options::new(120.0).unwrap()).unwrap();
    let bed = Bed::new().panel(&panel).shim(layer(LAYER_LIBRARY));
    let daemon = bed.daemon_at(&daemon("vpace-daemon"), "--cap 40");
    let game = bed.guest("", "--mode mailbox --work 3");
    game.expect("cap=40 gate=vsync");
    game.assert_holds(40.0);

    // The command comes from the layer's release.
    let vpace = |arguments: [&str; 2]| {
        let mut command = bed.command(layer("vpace"));
        let command = command.args(arguments).args(["--session", bed.session()]);
        Process::spawn(command).succeeds().stdout()
    };
    vpace(["cap", "refresh/2"]);
    game.expect("cap=60 gate=vsync");
    game.assert_holds(60.0);
    let status = eventually("a census at the new cap", || {
        let status: serde_json::Value = serde_json::from_str(&vpace(["status", "--json"])).unwrap();
        (status["clients"][0]["cap"].as_f64().map(f64::round) == Some(60.0)).then_some(status)
    });
    assert_eq!(status["daemon"]["pid"], daemon.pid());
    assert_eq!(status["grid"]["source"], "feedback");
    assert_eq!(status["clients"][0]["pid"], game.pid());
    assert_eq!(status["drops"]["connections"], 0);

    game.quit();
    let said = game.stderr();
    assert!(
        said.lines().all(|line| line.contains("present mode: ")),
        "{said}"
    );
}

#[test]
fn its_layer_works_with_todays_daemon() {
    work_together(released, built);
}

#[test]
fn todays_layer_works_with_its_daemon() {
    work_together(built, released);
}
