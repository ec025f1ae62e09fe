use crate::player::{CONTAINER, CUBE, LAYER, Player, assert_has, eventually};
use std::time::{Duration, Instant};

const RUN: &str = "vpace run --session $S --source virtual:240";
/// A game that removes vpace's manifests, which without a usable home lie outside the test's folder.
const TIDY: &str = "sh -c 'case $VPACE in run) rm -r \"${XDG_CONFIG_DIRS%%:*}\"; esac'";

#[test]
fn a_game_is_capped_on_the_grid_and_logged() {
    let player = Player::new().with_display();
    player.ok("printf 'vpace_log,game\\n1,stale\\n' > log.csv");
    let ran = player.ok(&format!(
        "{RUN} --cap 30 --log log.csv -- env -C / {CUBE} --c 40"
    ));
    assert_has(&ran.err, "cap=30 gate=vsync");
    assert!(!ran.err.contains("no layer"), "{}", ran.err);
    assert!(player.read("log.csv").starts_with("vpace_log,game,pid,"));
    player.assert_logged_at_most_30_fps("log.csv");
}

#[test]
fn observing_changes_nothing() {
    let player = Player::new().with_display();
    let game = format!("sh -c 'echo $MESA_VK_WSI_PRESENT_MODE; {CUBE} --c 5'");
    let ran = player.ok(&format!(
        "MESA_VK_WSI_PRESENT_MODE=fifo {RUN} --observe --cap 5 -- {game}"
    ));
    assert_has(&ran.err, "cap=0 gate=off");
    assert!(ran.out.starts_with("fifo\n"));
}

#[test]
fn a_container_with_its_own_run_and_tmp_gets_the_grid() {
    for folder in ["/var/tmp", "/tmp"] {
        let player = Player::under(folder).with_display();
        let ran = player.ok(&format!("{RUN} --cap 30 -- {CONTAINER} {CUBE} --c 20"));
        player.ok(&format!("{RUN} -- {TIDY}"));
        assert_has(&ran.err, "cap=30 gate=vsync");
    }
}

#[test]
fn the_layer_loads_once_and_above_the_others() {
    let player = Player::new().with_display();
    player.ok("vpace install");
    let ran = player.ok(&format!("VK_LOADER_DEBUG=layer {RUN} -- {CUBE} --c 1"));
    // The loader builds its chain from the driver up.
    let chain = ran
        .err
        .lines()
        .filter(|line| line.contains("Insert instance layer"));
    let chain = Vec::from_iter(chain);
    assert_eq!(
        chain.iter().filter(|line| line.contains("VPACE")).count(),
        1,
        "{chain:?}"
    );
    assert!(chain.len() > 1, "Mesa brings a layer of its own");
    assert_has(chain.last().unwrap(), player.path("bin").to_str().unwrap());
}

#[test]
fn an_installed_layer_serves_where_this_vpace_has_none() {
    let player = Player::new();
    let library = player.path("bin/32").join(LAYER);
    std::fs::create_dir(player.path("bin/32")).unwrap();
    std::fs::write(&library, "32").unwrap();
    player.ok("vpace install");
    std::fs::remove_file(library).unwrap();
    let game = "sh -c 'cat ${XDG_CONFIG_DIRS%%:*}/vulkan/implicit_layer.d/vpace_32.json'";
    let manifest = player.ok(&format!("{RUN} -- {game}")).out;
    // A build that has its own 32-bit layer inside it puts that in the cache.
    assert_has(&manifest, &format!("{}/.", player.path("home").display()));
}

#[test]
fn the_game_is_the_same_process_and_inherits_nothing() {
    let player = Player::new();
    let fields = "^(Sig(Blk|Ign|Pnd)|ShdPnd|Cap...|Cpus_allowed|Umask):";
    for set_up in ["", "trap '' PIPE CHLD; exec 7</dev/null;"] {
        for probe in [
            &format!("grep -E '{fields}' /proc/self/status"),
            "ls /proc/self/fd",
            "cat /proc/thread-self/children",
            "cut -d' ' -f18,19,40,41 /proc/self/stat",
        ] {
            let direct = player.ok(&format!("{set_up} exec {probe}")).out;
            assert_eq!(
                player.ok(&format!("{set_up} exec {RUN} -- {probe}")).out,
                direct
            );
        }
    }
    let ran = player.run(&format!(
        "exec {RUN} -- sh -c \"[ \\$\\$ = $$ ] && exit 7\""
    ));
    assert_eq!(ran.code, Some(7));
}

#[test]
fn the_daemon_lingers_without_the_games_pipes_and_then_ends() {
    let player = Player::new();
    let start = Instant::now();
    let ran = player.ok(&format!("{RUN} -- true 7>&1"));
    assert_has(&ran.err, "no layer ever attached while true ran");
    assert_has(&ran.err, "neither Vulkan nor OpenGL");
    // Both pipes have ended by now, and the daemon has not.
    assert!(!player.status().is_null());
    assert!(eventually(|| player.status().is_null()));
    assert!(start.elapsed() >= Duration::from_secs(2));
}

#[test]
fn the_daemon_waits_for_a_game_that_its_launcher_left_loading() {
    let player = Player::new().with_display();
    let launcher = format!("sh -c '(sleep 3; {CUBE} --c 20; echo done) & sleep 0.2'");
    let ran = player.ok(&format!("{RUN} --cap 30 -- {launcher}"));
    assert_has(&ran.err, "cap=30 gate=vsync");
    assert!(!ran.err.contains("no layer"), "{}", ran.err);
    assert!(eventually(|| player.status().is_null()));
}

#[test]
fn the_daemon_also_waits_after_a_launcher_that_draws() {
    let player = Player::new().with_display();
    let launcher = format!("sh -c '{CUBE} --c 5; (sleep 3; {CUBE} --c 20) &'");
    let ran = player.ok(&format!("{RUN} --cap 30 -- {launcher}"));
    assert_eq!(
        ran.err.matches("cap=30 gate=vsync").count(),
        2,
        "{}",
        ran.err
    );
    assert!(eventually(|| player.status().is_null()));
}

#[test]
fn a_second_game_joins_and_keeps_a_lingering_daemon() {
    let player = Player::new().with_display();
    player.ok(&format!("{RUN} -- true"));
    let ran = player.ok(&format!("{RUN} --cap 20 -- sh -c 'sleep 3; {CUBE} --c 20'"));
    assert_has(&ran.err, "cap=20 gate=vsync");
    assert!(eventually(|| player.status().is_null()));
}

#[test]
fn mesas_variable_becomes_the_container_mode() {
    let player = Player::new();
    let seen = |mesa: &str, flags: &str| {
        let game = "sh -c 'echo ${MESA_VK_WSI_PRESENT_MODE-unset} ${VPACE_PRESENT_MODE-unset}'";
        player.ok(&format!(
            "MESA_VK_WSI_PRESENT_MODE={mesa} {RUN} {flags} -- {game}"
        ))
    };
    assert_eq!(seen("mailbox", "").out, "unset mailbox\n");
    assert_eq!(player.status()["container_mode"], "mailbox");
    assert_eq!(seen("mailbox", "--present-mode fifo").out, "unset fifo\n");
    let bad = seen("fifo_relaxed", "");
    assert_eq!(bad.out, "unset unset\n");
    assert_eq!(
        bad.err
            .matches("Invalid MESA_VK_WSI_PRESENT_MODE value!")
            .count(),
        1
    );
}

#[test]
fn bad_input_is_one_line_and_leaves_nothing_behind() {
    let player = Player::new();
    player.ok("echo kept > log.csv");
    for (arguments, value, allowed) in [
        (
            "vpace run --session $S --log log.csv --cap 1001 -- true",
            "1001",
            "1 to 1000",
        ),
        ("vpace run --session $S --cap -5 -- true", "-5", "1 to 1000"),
        (
            "vpace run --session $S --source vga -- true",
            "vga",
            "virtual:HZ",
        ),
        (
            "vpace run --session $S --present-mode fast -- true",
            "fast",
            "mailbox",
        ),
        ("vpace run --session $'a\\nb' -- true", "a\\nb", "letters"),
        (
            "vpace run --session $S --log log.csv -- no-such-game",
            "no-such-game",
            "PATH",
        ),
        (
            "vpace run --session $S -- ./log.csv",
            "log.csv",
            "executable",
        ),
        ("vpace run --session $S", "GAME", "Usage"),
        (
            "vpace run --session $S --log log.csv --source x11 -- true",
            "x11",
            "DISPLAY",
        ),
        ("vpace-daemon --session $S --priority 100", "100", "2 to 99"),
        ("vpace-daemon --session $S --cpu 4096", "4096", "CPU"),
        (
            "vpace-daemon --session $S --ready-fd 99",
            "99",
            "open for writing",
        ),
        (
            "ulimit -r 0; vpace-daemon --session $S --require-rt",
            "real-time",
            "cap_sys_nice",
        ),
        (
            "vpace run --session $S --prefer fast -- true",
            "fast",
            "latency, balanced or smooth",
        ),
        ("vpace cap fast", "fast", "next"),
        ("vpace cap 30 --session $S", "vpace-test", "not running"),
        ("vpace generation 5", "5", "off, 2, 3 or 4"),
    ] {
        let ran = player.run(arguments);
        assert!(
            matches!(ran.code, Some(1 | 2 | 126 | 127)),
            "{arguments}: {ran:?}"
        );
        assert_eq!(ran.err.lines().count(), 1, "{arguments}: {ran:?}");
        assert_has(&ran.err, value);
        assert_has(&ran.err, allowed);
        assert!(player.status().is_null(), "{arguments}");
    }
    assert_eq!(player.read("log.csv"), "kept\n");
}

#[test]
fn a_game_that_fails_at_exec_takes_its_daemon_with_it() {
    let player = Player::new();
    let ran = player.run(&format!(
        "echo '#!/no/shell' > game; chmod +x game; {RUN} -- ./game"
    ));
    assert_eq!(ran.code, Some(127));
    assert!(!ran.err.contains("no layer"), "{}", ran.err);
    assert!(player.status().is_null());
}

#[test]
fn vpaces_own_failures_do_not_stop_the_game() {
    let player = Player::new().with_display();
    player.save_config("cap = 40");
    std::fs::write(player.path("bin/vpace-daemon"), "#!/bin/false").unwrap();
    let ran = player.ok(&format!(
        "VPACE_CAP=x {RUN} --log no/such.csv -- {CUBE} --c 5"
    ));
    for said in [
        "ignoring VPACE_CAP",
        "cannot start vpace-daemon",
        "no/such.csv",
    ] {
        assert_eq!(ran.err.matches(said).count(), 1, "{said}: {}", ran.err);
    }
    assert_has(&ran.err, "cap=40 gate=clock");
    let homeless = player.ok(&format!("HOME=/nonexistent {RUN} --cap 30 -- {CUBE} --c 5"));
    player.ok(&format!("HOME=/nonexistent {RUN} -- {TIDY}"));
    assert_has(&homeless.err, "cap=30 gate=clock");
}

#[test]
fn a_bad_session_name_is_a_bad_command_line() {
    let player = Player::new();
    for command in [
        "vpace run --session a/b -- true",
        "vpace status --session a/b",
        "vpace-daemon --session a/b",
    ] {
        assert_eq!(player.run(command).code, Some(2), "{command}");
    }
}

/// Every variable that the manual says `run`, the layer or the daemon reads.
#[test]
fn each_bad_variable_is_reported_once_and_the_game_plays() {
    let player = Player::new().with_display();
    let names = Vec::from_iter(
        include_str!("../../../../docs/reference/settings.md")
            .lines()
            .filter_map(|row| {
                let (name, rest) = row.strip_prefix("| `VPACE_")?.split_once("` | ")?;
                let readers = rest.split(" | ").next()?;
                let is_ours = ["layer", "run", "daemon", "all"]
                    .iter()
                    .any(|it| readers.contains(it));
                // Any value of the first is a file's name, and only `run` sets the second.
                (is_ours && !["FRAME_LOG", "LAUNCH"].contains(&name))
                    .then(|| format!("VPACE_{name}"))
            }),
    );
    assert!(names.len() >= 11, "{names:?}");
    let bad = "?".repeat(108);
    let variables = String::from_iter(names.iter().map(|name| format!("{name}='{bad}' ")));
    let ran = player.ok(&format!(
        "{variables} vpace run --source virtual:240 -- {CUBE} --c 5"
    ));
    assert_has(&ran.err, "cap=0 gate=off");
    for name in names {
        let about = |line: &&str| line.split([' ', '=', ':']).any(|word| word == name);
        let readers = if name == "VPACE_LOG" { 2 } else { 1 };
        assert!(
            (1..=readers).contains(&ran.err.lines().filter(about).count()),
            "{name}: {}",
            ran.err
        );
    }
    let unusable = player.ok(&format!(
        "touch file; VPACE_SOCKET=file vpace run --cap 30 -- {CUBE} --c 5"
    ));
    assert_has(&unusable.err, "a file that is no socket");
    assert_has(&unusable.err, "cap=30 gate=clock");
}
