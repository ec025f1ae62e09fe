//! `--cap auto`. The simulator judges how soon and how far it steps, and that it does not flap.

use crate::stage::Stage;

#[test]
fn d6_the_cap_follows_the_work_down_and_up_again() {
    let stage = Stage::plain(120.0);
    // Lighter than D6's 7 ms, which a busy machine stretches past 120's interval.
    let game = stage.bed.run("--cap auto", "--mode mailbox --work 4");
    let shows_one_of = |rates: &[f64]| {
        stage.shows(&format!("D6, {rates:?} fps"), 40, |stretch| {
            (rates.iter()).any(|&fps| stretch.is_near(fps) && stretch.off_cadence(fps) == 0)
        });
    };
    shows_one_of(&[120.0]);

    game.send_line("work 19");
    shows_one_of(&[40.0]);
    let status = stage.bed.vpace("status");
    assert!(status.contains("picked 40: the game's slower"), "{status}");
    assert!(status.contains("60 would allow only 16.7 ms"), "{status}");

    // Two stalls of the machine in the 12 s before the step rightly make it 60.
    game.send_line("work 4");
    shows_one_of(&[120.0, 60.0]);
}
