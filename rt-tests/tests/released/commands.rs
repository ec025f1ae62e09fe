//! The commands and flags that the manual of 0.1.0 shows.

use crate::kept_text;
use vpace_rt_tests::harness::{Bed, Process, built};

#[test]
fn each_command_still_has_its_flags() {
    let bed = Bed::new();
    for line in kept_text("commands.txt").lines() {
        let (command, flags) = line.split_once(':').unwrap();
        let mut words = command.split(' ');
        let mut help = bed.command(built(words.next().unwrap()));
        let help = Process::spawn(help.args(words).arg("--help"))
            .succeeds()
            .stdout();
        for flag in flags.split_whitespace() {
            assert!(help.contains(flag), "{command} {flag}");
        }
    }
}
