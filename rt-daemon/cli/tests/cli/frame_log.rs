//! Starting and stopping a frame log loses nothing, and says what became of it.

use crate::player::{Background, CUBE, Player, assert_has, eventually};

const RUN: &str = "vpace run --source virtual:240 --cap 60";
const OLD: &str = "vpace_log,old\n";

fn playing(player: &Player, session: &str, options: &str) -> Background {
    let game = player.start(&format!("{RUN} --session {session} {options} -- {CUBE}"));
    let status = format!("vpace status --json --session {session}");
    assert!(eventually(|| player.run(&status).out.contains("\"api\"")));
    game
}

#[track_caller]
fn refused(player: &Player, script: &str, why: &str) {
    let ran = player.run(script);
    assert_eq!((ran.code, &*ran.out), (Some(1), ""), "{ran:?}");
    assert_has(&ran.err, why);
}

#[test]
fn a_log_that_one_game_writes_is_not_given_to_another() {
    let player = Player::new().with_display();
    let _games = [
        playing(&player, "$S", ""),
        playing(&player, "$S-2", "--log run.csv"),
    ];
    player.ok(&format!("printf '{OLD}' > started.csv"));
    player.ok("vpace log start started.csv --session $S");
    let logs = ["run.csv", "started.csv"];
    assert!(eventually(|| (logs.iter()).all(|log| player
        .read(log)
        .lines()
        .count()
        > 3)));
    let before = logs.map(|log| player.read(log));
    for log in logs {
        let why = "a game is logging to it";
        refused(
            &player,
            &format!("vpace log start {log} --session $S-2"),
            why,
        );
        assert_has(&player.ok(&format!("{RUN} --log {log} -- true")).err, why);
    }
    assert_has(&player.ok("vpace log stop --session $S").out, "saved in");
    // Saved means that the game has let go of it.
    player.ok("flock --nonblock started.csv true");
    for (log, before) in logs.iter().zip(before) {
        assert!(before.starts_with("vpace_log,game,") && player.read(log).starts_with(&before));
    }
}

#[test]
fn an_old_log_stays_until_the_game_has_taken_the_file() {
    let player = Player::new().with_display();
    let _game = playing(&player, "$S", "");
    let pid = &player.status()["games"][0]["pid"];
    player.ok(&format!(
        "printf '{OLD}' > log.csv; kill -STOP {pid}; vpace log start log.csv --session $S; kill -KILL {pid}"
    ));
    assert_eq!(player.read("log.csv"), OLD);
}

#[test]
fn a_pipe_needs_a_reader() {
    let player = Player::new().with_display();
    let _game = playing(&player, "$S", "");
    let start = "timeout 10 vpace log start pipe --session $S";
    refused(
        &player,
        &format!("mkfifo pipe; {start}"),
        "nothing reads it",
    );
    let _reader = player.start("cat pipe > read.csv; echo end >> read.csv");
    assert!(eventually(|| player.run(start).code == Some(0)));
    assert!(eventually(|| player.read("read.csv").lines().count() > 3));
    assert_has(&player.ok("vpace log stop --session $S").out, "saved in");
    assert!(eventually(|| player
        .read("read.csv")
        .ends_with("native\nend\n")));
}

#[test]
fn a_full_disk_keeps_the_old_log_and_a_cut_one_is_not_called_saved() {
    let player = Player::new().with_display();
    // The disk is a real one of 16 KiB, which only this script's processes see.
    let script = format!(
        r#"{RUN} --session $S -- {CUBE} 2>game & game=$!
        trap 'kill $game' EXIT
        log() {{ vpace log "$@" --session $S 2>&1; echo "status $?"; }}
        until vpace status --json --session $S 2>&1 | grep -q '"api"'; do sleep 0.05; done
        printf '{OLD}' > disk/old.csv; cat /dev/zero > disk/filler
        log start disk/old.csv; log start disk/new.csv; log start /dev/full
        {RUN} --log disk/old.csv -- true
        cat disk/old.csv; ls disk
        truncate -s 8K disk/filler; log start disk/new.csv
        until grep -q 'No space' game; do sleep 0.05; done
        log stop; kill -0 $game && vpace report disk/new.csv >/dev/null"#
    );
    let ran = player.ok(&format!(
        "mkdir disk; timeout 60 bwrap --dev-bind / / --size 16384 --tmpfs ~/disk bash -c {}",
        shlex::try_quote(&script).unwrap()
    ));
    let full = ": No space left on device (os error 28)\nstatus 1\n";
    for part in [
        format!("\"disk/old.csv\"{full}"),
        format!("\"disk/new.csv\"{full}"),
        format!("\"/dev/full\"{full}{OLD}filler\nold.csv\n"),
        format!("disk/new.csv was cut short{full}"),
    ] {
        assert_has(&ran.out, &part);
    }
}
