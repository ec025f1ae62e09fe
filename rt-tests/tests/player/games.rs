//! Several programs in one session, and a host that has the player's settings.

use crate::{SHIFT_R, configure, field};
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;
use vpace_rt_tests::harness::{Bed, Game, Process, built, eventually, typical_rate};

/// Over the frames from the `first` on.
#[track_caller]
fn assert_within_a_percent(game: &Game, first: usize, fps: f64) {
    let starts = game.frames().into_iter().skip(first);
    let rate = typical_rate(&Vec::from_iter(starts.map(|it| it.start_ns as f64 / 1e6)));
    assert!((rate / fps - 1.0).abs() < 0.01, "{rate} fps, not {fps}");
}

#[test]
fn a_game_keeps_its_cap_and_its_log_while_others_of_its_run_come_and_go() {
    let bed = Bed::new().xvfb(120);
    configure(&bed, "[game.vpace-guest]\ncap = 24");
    for name in ["steamwebhelper", "tool"] {
        symlink(bed.program("vpace-guest"), bed.path(name)).unwrap();
    }
    let script = r#"(until [ -e go ]; do sleep 0.05; done
        for it in steamwebhelper tool; do ./$it --mode mailbox --pace 30 --seconds 1; done
        echo gone >&2) </dev/null & exec "$@""#;
    let mut run = bed.launcher("--source virtual:120 --log log.csv");
    run.args(["sh", "-c", script, "sh"])
        .arg(bed.program("vpace-guest"));
    let game = bed.game(&mut run, "--mode mailbox --work 2");
    game.expect("cap=24 gate=vsync");
    game.next_frames(5);
    let first = game.frames().len();
    bed.write("go", "");
    game.expect("gone\n");
    game.next_frames(5);
    assert_within_a_percent(&game, first, 24.0);
    assert_eq!(field(&bed, "/games_seen"), 3);
    game.quit();
    let log = fs::read_to_string(bed.path("log.csv")).unwrap();
    assert!(log.contains(",vpace-guest,") && !log.contains("steamwebhelper"));
    let own = log.lines().filter(|row| row.contains(",vpace-guest,"));
    assert!(own.into_iter().all(|row| row.contains(",24,")), "{log}");
}

#[test]
fn two_games_in_one_session_hold_two_caps_on_the_grid() {
    let bed = Bed::new().xvfb(120);
    let _daemon = bed.daemon("--source virtual:120");
    let games = [24, 40].map(|cap| {
        let game = bed.run(&format!("--cap {cap}"), "--mode mailbox --work 2");
        game.expect(&format!("cap={cap} gate=vsync"));
        (game, f64::from(cap))
    });
    let firsts = games.each_ref().map(|it| it.0.frames().len());
    games[0].0.next_frames(48);
    for ((game, cap), first) in games.iter().zip(firsts) {
        assert_within_a_percent(game, first, *cap);
    }
    for game in 0..2 {
        assert_eq!(field(&bed, &format!("/clients/{game}/gate")), "vsync");
        assert_eq!(
            field(&bed, &format!("/games/{game}/settings_from/cap")),
            "flag"
        );
    }
}

#[test]
fn the_c_host_gives_a_game_its_cap_from_the_config_and_from_keys() {
    let (library, capi) = (
        built("libvpace.so"),
        concat!(env!("CARGO_MANIFEST_DIR"), "/../rt-daemon/capi"),
    );
    let bed = Bed::new()
        .xvfb(60)
        .env("LD_LIBRARY_PATH", library.parent().unwrap());
    let mut compile = Command::new("cc");
    compile.args(["-Wall", "-Wextra", "-Werror", &format!("-I{capi}/include")]);
    compile.arg(format!("{capi}/examples/host.c")).arg(&library);
    Process::spawn(compile.arg("-o").arg(bed.path("host"))).succeeds();
    let config = "cap = 60\ncaps = [30, 20]\n[game.vpace-guest]\ncap = 30\n";
    configure(&bed, config);

    let mut host = bed.command(bed.path("host"));
    let game = bed.game(
        host.arg(library.parent().unwrap())
            .arg(bed.program("vpace-guest")),
        "--mode mailbox --work 2",
    );
    let press = |key: &str| {
        // With no window manager, the pointer says whose keys they are.
        let words = format!("mousemove 9 9 key {SHIFT_R}+{key}");
        Process::spawn(bed.command("xdotool").args(words.split(' '))).succeeds();
    };
    game.expect("cap=30 gate=vsync");
    game.next_frames(10);
    press("F7");
    game.expect("cap=20 gate=vsync");
    press("F9");
    eventually("the cap to be saved", || {
        let saved = fs::read_to_string(bed.path(".config/vpace/config.toml")).unwrap();
        (saved == config.replace("cap = 30", "cap = 20")).then_some(())
    });
    game.quit();
}
