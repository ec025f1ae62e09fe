//! `--cap auto`. The simulator judges how soon and how far it steps, and that it does not flap.

use crate::{stage::Stage, stretch::ONE_MISS};
use vpace_rt_tests::harness::eventually;

#[test]
fn d6_the_cap_follows_the_work_down_and_up_again() {
    let stage = Stage::plain(120.0);
    let floor = stage.light_floor(60.0);
    // Lighter than D6's 7 ms, which a busy machine stretches past 120's interval.
    let game = stage.bed.run("--cap auto", "--mode mailbox --work 4");
    game.expect("gate=vsync");
    let settles_on_one_of = |caps: &[f64]| {
        let status = eventually(&format!("a cap of {caps:?}"), || {
            let status = stage.bed.vpace("status");
            let is_picked = |cap| status.contains(&format!("picked {cap}:"));
            caps.iter().any(is_picked).then_some(status)
        });
        stage.next(30);
        stage.shows(&format!("D6, {caps:?}"), 80, &floor, |run, _| {
            (caps.iter()).any(|&cap| run.is_near(cap) && run.off_cadence(cap) <= ONE_MISS)
        });
        status
    };
    settles_on_one_of(&[120.0]);

    game.send_line("work 19");
    let status = settles_on_one_of(&[40.0]);
    assert!(status.contains("picked 40: the game's slower"), "{status}");
    assert!(status.contains("60 would allow only 16.7 ms"), "{status}");

    // Two stalls of the machine in the 12 s before the step rightly make it 60.
    game.send_line("work 4");
    settles_on_one_of(&[120.0, 60.0]);
}
