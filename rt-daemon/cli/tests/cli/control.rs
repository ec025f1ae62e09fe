use crate::player::{Background, CUBE, Player, assert_has};
use std::io::Read;
use std::process::Stdio;

#[test]
fn cap_generation_and_status_reach_a_running_game() {
    let player = Player::new().with_display();
    let _game = player.start(&format!(
        "ulimit -r 0; vpace run --session $S --source virtual:120 --cap 50 -- {CUBE}"
    ));
    player.awaits("/clients/0/gate", "vsync");
    let advice = "nearest even caps are 40 (refresh/3) and 60 (refresh/2)";
    assert_eq!(player.read("stderr").matches(advice).count(), 1);
    let status = player.status();
    assert_eq!(status["daemon"]["realtime"], false);
    assert_eq!(status["grid"]["source"], "virtual");

    let even = player.ok("vpace cap refresh/4 --session $S");
    assert_eq!((&*even.out, &*even.err), ("cap 30 (refresh/4)\n", ""));
    player.awaits("/clients/0/cap", 30.0);
    let text = player.ok("VPACE_SESSION=$S vpace status --verbose").out;
    for part in [
        "120.000 Hz",
        "120, 60, 40, 30, 24, 20",
        "vkcube",
        "on the display's vblanks",
    ] {
        assert_has(&text, part);
    }
    assert_has(&player.ok("vpace cap 45 --session $S").err, advice);

    player.ok("vpace generation 2 --session $S");
    player.awaits("/clients/0/lsfg", 2);
    assert_has(
        &player.ok("vpace status --verbose --session $S").out,
        "frame generator",
    );
}

/// A sandbox that has neither the sockets of other tests' sessions nor their files.
const APART: &str = "bwrap --dev-bind / / --tmpfs /tmp --bind-try /tmp/.X11-unix /tmp/.X11-unix \
    --unshare-net --unshare-pid --die-with-parent";

#[test]
fn the_session_may_be_left_out_while_there_is_one() {
    let script = "
        start() { vpace-daemon --source host --session $1 --ready-fd 1 2>/dev/null; }
        vpace cap 30
        read < <(start one)
        vpace cap 30
        read < <(start two)
        vpace cap 40";
    let player = Player::new();
    let script = shlex::try_quote(script).unwrap();
    let ran = player.run(&format!("{APART} bash -c {script}"));
    assert_eq!(ran.out, "cap 30\n", "{ran:?}");
    assert_has(&ran.err, "no session is running");
    assert_has(&ran.err, "choose one with --session: one, two");
}

#[test]
fn with_several_sessions_a_command_goes_to_the_newest_game() {
    let script = format!(
        "play() {{
            vpace run --session $S$1 --source virtual:60 --cap $1 -- {CUBE} 2>/dev/null &
            until vpace status --line --session $S$1 2>/dev/null | grep -q fps; do sleep 0.1; done
        }}
        play 20; play 10; vpace cap"
    );
    let player = Player::new().with_display();
    let script = shlex::try_quote(&script).unwrap();
    let sandbox = format!("timeout 60 {APART} --proc /proc");
    let ran = player.run(&format!("{sandbox} bash -c {script}"));
    assert!(ran.out.ends_with("cap 10\n"), "{ran:?}");
    assert_has(&ran.err, &format!("session {}10)", player.session));
}

#[test]
fn auto_is_given_stepped_through_and_toggled_like_any_cap() {
    let player = Player::new();
    player.save_config("caps = [30, 'auto', 'refresh']");
    let _daemon = player.start("vpace-daemon --session $S --source virtual:60 --cap auto");
    player.awaits("/grid/source", "virtual");
    let steps =
        "for step in '' toggle toggle next prev prev auto; do vpace cap $step --session $S; done";
    let caps = ["auto", "off", "auto", "60 (refresh)", "auto", "30", "auto"];
    assert_eq!(
        player.ok(steps).out,
        caps.map(|cap| format!("cap {cap}\n")).concat()
    );
    assert_has(&player.run("vpace cap automatic").err, "off, auto, a rate");
}

#[test]
fn the_config_turns_auto_on_and_off() {
    let player = Player::new();
    player.save_config("cap = 'auto'");
    let _daemon = player.start("vpace-daemon --session $S --source virtual:60");
    player.awaits("/auto_cap", true);
    player.save_config("cap = 'refresh'");
    player.awaits("/auto_cap", false);
}

#[test]
fn toggle_comes_back_to_the_cap_that_it_left() {
    let player = Player::new();
    let _daemon = player.start("vpace-daemon --session $S --source virtual:60");
    player.awaits("/grid/source", "virtual");
    let steps =
        "for step in '' toggle 45 toggle '' toggle prev; do vpace cap $step --session $S; done";
    let caps = [
        "off",
        "60 (refresh)",
        "45",
        "off",
        "off",
        "45",
        "60 (refresh)",
    ];
    assert_eq!(
        player.ok(steps).out,
        caps.map(|cap| format!("cap {cap}\n")).concat()
    );
}

#[test]
fn an_idle_daemons_main_thread_sleeps() {
    let player = Player::new();
    let _daemon = player.start("exec vpace-daemon --session $S --source host");
    player.awaits("/games_seen", 0);
    let pid = &player.status()["daemon"]["pid"];
    let count = format!("grep ^voluntary /proc/{pid}/status");
    player.ok(&format!("for _ in 1 2 3 4 5; do before=$({count}); sleep 0.5; [ \"$before\" = \"$({count})\" ] && exit; done; false"));
    player.save_config("cap = 40");
    player.awaits("/cap", 40.0);
}

#[test]
fn the_daemon_closes_its_ready_descriptor_and_ends_cleanly() {
    let player = Player::new();
    let mut shell = player.shell("VPACE_SOCKET=socket exec vpace-daemon --ready-fd 5 5>&1 >&2");
    std::os::unix::process::CommandExt::process_group(&mut shell, 0);
    let mut daemon = Background(
        shell
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let mut said = String::new();
    daemon
        .0
        .stdout
        .take()
        .unwrap()
        .read_to_string(&mut said)
        .unwrap();
    assert_eq!(said, "ready\n");
    assert_has(
        &player.ok("VPACE_SOCKET=socket vpace status").out,
        "not followed",
    );
    assert_has(
        &player.run("VPACE_SOCKET=socket vpace-daemon").err,
        "already running",
    );
    player.ok(&format!("kill {}", daemon.0.id()));
    assert!(daemon.0.wait().unwrap().success());
    assert!(!player.path("home/socket").exists());
}
