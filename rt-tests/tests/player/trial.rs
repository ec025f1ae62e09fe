//! Trials that cannot judge, or are cut short.

use crate::field;
use nix::sys::signal::Signal;
use vpace_rt_tests::harness::{Bed, Process, eventually};
use vpace_rt_tests::panel::{Options, Panel};

fn trial(bed: &Bed) -> Process {
    let mut vpace = bed.command(bed.program("vpace"));
    Process::spawn(vpace.args(["trial", "--seconds=10", "--session", bed.session()]))
}

#[track_caller]
fn assert_cannot_judge(bed: &Bed, why: &str) {
    let trial = trial(bed);
    assert_eq!((trial.wait(), trial.stdout()), (1, String::new()));
    trial.expect(why);
}

#[test]
fn it_says_why_it_cannot_judge() {
    let bed = Bed::new().xvfb(60);
    let _daemon = bed.daemon("");
    assert_cannot_judge(&bed, "needs a running game");
    let game = bed.run("", "--mode mailbox --work 4");
    eventually("its rate", || field(&bed, "/clients/0/fps").as_f64());
    assert_cannot_judge(&bed, "it has no cap");
    bed.vpace("cap 60");
    game.expect("cap=60");
    assert_cannot_judge(&bed, "nothing here tells when its frames are shown");
    game.send_line("work 25");
    assert_cannot_judge(&bed, "under its cap of 60");
}

#[test]
fn however_it_ends_the_settings_are_as_before() {
    let panel = Panel::start(Options::new(60.0).unwrap()).unwrap();
    let bed = Bed::new().panel(&panel);
    let game = bed.run("--cap auto", "--mode mailbox --work 4");
    game.expect("gate=vsync");
    eventually("its rate", || field(&bed, "/clients/0/fps").as_f64());
    let before = field(&bed, "/games/0/settings");
    let gate_is = |gate: &str| {
        eventually(gate, || {
            (field(&bed, "/clients/0/gate") == gate).then_some(())
        })
    };
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        let first = trial(&bed);
        first.expect("keep playing");
        assert_cannot_judge(&bed, "trial");
        assert_ne!(field(&bed, "/games/0/settings"), before);
        // Long enough for both arms to have had a turn.
        game.next_frames(200);
        first.signal(signal);
        eventually("the old settings", || {
            (field(&bed, "/games/0/settings") == before).then_some(())
        });
        gate_is("vsync");
    }
    let last = trial(&bed);
    last.expect("keep playing");
    game.quit();
    assert_eq!(last.wait(), 1);
    last.expect("it has ended");
}
