//! A frame generator below the layer.

use crate::{assert_rate, census, present_modes};
use vpace_rt_tests::harness::{Bed, Driver, Generator};

#[test]
fn a_generators_extra_frames_take_no_slots() {
    for route in [Generator::DownTheChain, Generator::FromTheTop] {
        let bed = Bed::new()
            .xvfb(60)
            .generator(route)
            .driver(Driver::default());
        let _daemon = bed.daemon("--source virtual:60 --cap 40");
        bed.vpace("generation 2");
        let game = bed.run("", "--mode fifo --work 3");
        game.expect(
            "declared=mailbox requested=fifo source=guest route=direct cap=40 gate=clock lsfg=2",
        );
        game.assert_holds(40.0);

        let counted = census(&bed, 20);
        let frames = game.quit().len();
        assert!(counted.commits as usize <= frames, "{counted:?}");
        assert_eq!(
            (counted.acquires, counted.releases),
            (counted.commits, counted.commits)
        );
        assert_eq!(
            present_modes(&bed),
            vec!["mailbox"; 2 * frames],
            "{route:?}"
        );
    }
}

#[test]
fn with_no_cap_the_source_rate_is_the_refresh_rate_over_the_multiplier() {
    let bed = Bed::new().xvfb(60);
    let game = bed.run("--source virtual:144", "--mode mailbox --work 3");
    game.expect("cap=0 gate=off lsfg=0");
    for (multiplier, fps) in [(2, 72.0), (3, 48.0), (4, 36.0)] {
        bed.vpace(&format!("generation {multiplier}"));
        game.expect(&format!("gate=clock lsfg={multiplier}"));
        game.assert_holds(fps);
    }
}

#[test]
fn g14_toggling_generation_never_lifts_the_cap() {
    let bed = Bed::new()
        .xvfb(60)
        .lavapipe_25()
        .generator(Generator::FromTheTop);
    let game = bed.run("--source virtual:60 --cap 40", "--mode fifo --work 3");
    for turn in 1..=3 {
        game.expect_nth(turn, "gate=vsync lsfg=0");
        game.next_frames(12);
        bed.vpace("generation 2");
        game.expect_nth(turn, "gate=clock lsfg=2");
        game.next_frames(12);
        bed.vpace("generation off");
    }
    assert_rate(&game.quit(), 40.0);
}
