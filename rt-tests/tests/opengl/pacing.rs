//! What the frame loop does for a Vulkan game, it does for an OpenGL one.

use crate::{bed, census, panel};
use vpace_rt_tests::harness::{assert_rate, built, eventually, median};
use vpace_rt_tests::panel::score::match_frames;
use vpace_uapi::client::{Api, GatePoint};

#[test]
fn the_swap_is_capped_however_the_game_finds_it() {
    let bed = bed().xvfb(120);
    let lookups = ["handle", "proc-address", "global", "next"];
    let ways = lookups
        .iter()
        .flat_map(|it| ["glx", "egl"].map(|binding| format!("{binding} --lookup {it}")));
    for way in ways.chain(["khr", "ext"].map(|it| format!("egl --swap damage-{it}"))) {
        eprintln!("{way}");
        let game = bed.run("--cap 60", &format!("--opengl {way} --frames 30"));
        assert_rate(&game.finish(), 60.0);
    }
}

#[test]
fn frames_are_aimed_from_the_return_of_the_swap() {
    let panel = panel();
    let bed = bed().panel(&panel);
    let game = bed.run(
        "--cap 40 --log log.csv",
        "--opengl egl --mode immediate --work 4",
    );
    game.expect(
        "declared=immediate requested=immediate source=guest route=direct cap=40 gate=vsync",
    );
    let client = census(&bed, 100);
    assert_eq!(
        (client.api, client.gate_point),
        (Some(Api::OpenGl), Some(GatePoint::Swap))
    );
    assert!(client.presented > Some(50), "{client:?}");
    game.assert_holds(40.0);
    let frames = game.quit();

    // A wait anywhere after the input would make this a whole 25 ms frame or more.
    let seen = match_frames(&frames, &panel.finish()).unwrap();
    let latencies = seen[seen.len() - 30..]
        .iter()
        .filter_map(|it| it.start_to_vblank());
    let latency = median(latencies.map(|it| it.as_ms_f64()));
    assert!(latency < 24.0, "{latency} ms from input to vblank");

    let mut log = csv::Reader::from_path(bed.path("log.csv")).unwrap();
    let header = log.headers().unwrap().clone();
    let rows = Vec::from_iter(log.records().map(Result::unwrap));
    assert_eq!(rows.len(), frames.len());
    for name in ["ready_ms", "shown_ms"] {
        let column = header.iter().position(|it| it == name).unwrap();
        let known = rows.iter().filter(|row| !row[column].is_empty()).count();
        assert!(known > rows.len() / 2, "{known} rows have {name}");
    }
}

#[test]
fn the_swap_interval_follows_the_mode_rule_and_live_caps() {
    let panel = panel();
    let bed = bed().panel(&panel);
    let game = bed.run(
        "--cap 240 --present-mode immediate",
        "--opengl egl --mode fifo",
    );
    // Only an interval of 0 lets a game outrun the display.
    game.expect("declared=immediate requested=fifo");
    game.assert_holds(240.0);
    bed.vpace("cap off");
    game.expect("declared=fifo requested=fifo source=guest route=direct cap=0");
    game.next_frames(5);
    game.assert_holds(120.0);
    game.send_line("mode immediate");
    game.expect("requested=immediate");
    bed.vpace("cap 60");
    game.expect("cap=60 gate=vsync");
    game.assert_holds(60.0);
}

#[test]
fn a_swap_never_allocates() {
    let panel = panel();
    for (bed, binding) in [(bed().panel(&panel), "egl"), (bed().xvfb(120), "glx")] {
        let bed = bed.counted_shim();
        let _daemon = bed.daemon("--source virtual:120 --cap 120");
        let mut command = bed.command(built("vpace-guest"));
        command.env("LD_PRELOAD", built("libvpace_counted_shim.so"));
        (command.env("VPACE_SESSION", bed.session())).env("VPACE_FRAME_LOG", "log.csv");
        let game = bed.game(
            &mut command,
            &format!("--opengl {binding} --mode immediate --work 1"),
        );
        game.next_frames(2);
        let allocations = || bed.heap().main_thread_allocations;
        let at_start = allocations();
        assert!(at_start > 0, "the allocator counts nothing");
        census(&bed, 60);
        for cap in ["60", "200", "off"] {
            bed.vpace(&format!("cap {cap}"));
            game.next_frames(20);
        }
        assert_eq!(allocations(), at_start);
    }
}

#[test]
fn status_says_when_nothing_has_attached_for_ten_seconds() {
    let bed = bed();
    let _game =
        vpace_rt_tests::harness::Process::spawn(bed.launcher("--cap 30").args(["sleep", "60"]));
    eventually("the daemon", || {
        vpace_rt_daemon::Host::join(&bed.address()).ok()
    });
    assert!(!bed.vpace("status").contains("has found no game"));
    std::thread::sleep(std::time::Duration::from_secs(10));
    assert!(bed.vpace("status").contains("has found no game in 1"));
    assert!(
        bed.vpace("status --json")
            .contains("\"nothing_attached\": true")
    );
}
