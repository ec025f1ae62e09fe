use crate::field;
use std::fs;
use vpace_rt_tests::harness::{Bed, Process};

fn refusal(bed: &Bed, words: &str) -> String {
    let mut command = bed.command(bed.program("vpace"));
    let ran = Process::spawn(
        command
            .args(words.split(' '))
            .args(["--session", bed.session()]),
    );
    assert_eq!(ran.wait(), 1);
    ran.stderr()
}

#[test]
fn a_log_holds_the_frames_between_its_start_and_its_stop_and_replaces_nothing_else() {
    let bed = Bed::new().xvfb(120);
    let game = bed.run("", "--mode mailbox --work 10");
    game.next_frames(100);
    assert!(refusal(&bed, "log stop").contains("no frame log has been started in vpace-guest"));
    let notes = bed.write("notes.txt", "mine");
    assert!(refusal(&bed, "log start notes.txt").contains("it is kept"));
    assert_eq!(fs::read_to_string(notes).unwrap(), "mine");

    bed.vpace("log start part.csv");
    assert!(refusal(&bed, "log start").contains("already logging to"));
    game.next_frames(100);
    bed.vpace("log stop");
    let stopped_by = game.frames().len();
    game.next_frames(100);
    let log = fs::read_to_string(bed.path("part.csv")).unwrap();
    let rows = Vec::from_iter(log.lines().skip(1).map(|it| Vec::from_iter(it.split(','))));
    let numbers = Vec::from_iter(rows.iter().map(|row| row[4].parse::<usize>().unwrap()));
    assert!(
        numbers.windows(2).all(|pair| pair[1] == pair[0] + 1),
        "{log}"
    );
    assert!(numbers.len() >= 60 && numbers[0] > 30, "{log}");
    assert!(numbers[numbers.len() - 1] < stopped_by + 30, "{log}");
    // Though the game is uncapped, the GPU's work is timed for the log.
    assert!(rows.iter().any(|row| !row[10].is_empty()), "{log}");
}

#[test]
fn a_preference_is_changed_and_kept() {
    let bed = Bed::new().xvfb(120);
    let game = bed.run("--cap 30", "--mode mailbox");
    game.expect("cap=30");
    assert_eq!(bed.vpace("prefer"), "prefer balanced\n");
    assert!(
        bed.vpace("prefer smooth --save")
            .starts_with("prefer smooth, saved for vpace-guest")
    );
    assert_eq!(field(&bed, "/prefer"), "smooth");
    let saved = fs::read_to_string(bed.path(".config/vpace/config.toml")).unwrap();
    assert_eq!(saved, "[game.vpace-guest]\nprefer = \"smooth\"\n");
}
