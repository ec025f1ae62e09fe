//! Frame generators, below the layer and inside the game.

use crate::{assert_rate, census, panel, present_modes, starts_ms};
use vpace_rt_tests::harness::{Bed, Driver, Game, Generator, median};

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

/// By the median of the time that ten frames take, which a stall of the machine does not move.
#[track_caller]
fn assert_draws_at_30(game: &Game, what: &str) {
    let starts = starts_ms(&game.next_frames(45));
    let fps = 1e4 / median(starts.windows(11).map(|it| it[10] - it[0]));
    let uneven = median(
        starts
            .windows(2)
            .map(|it| (it[1] - it[0] - 1e3 / 30.0).abs()),
    );
    println!("{what}: {fps:.2} fps, and a usual gap is {uneven:.2} ms off");
    assert!((fps - 30.0).abs() <= 0.3 && uneven < 2.0, "{what}");
}

#[test]
fn g16_a_generator_inside_the_game_takes_no_slots() {
    // Markers tell before the sleeps beside them could.
    for (options, flag, arguments, found_by) in [
        ("--cap 30", "off", "--latency reflex --mode fifo", 6),
        ("--cap 30", "off", "--latency anti-lag --mode mailbox", 30),
        ("", "2", "--mode fifo", 40),
        ("--cap 30", "2", "--mode mailbox", 40),
    ] {
        let panel = panel(60.0);
        let bed = Bed::new()
            .panel(&panel)
            .lavapipe_25()
            .driver(Driver::default());
        let _daemon = bed.daemon(&format!("--source virtual:60 {options}"));
        bed.vpace(&format!("generation {flag}"));
        let game = bed.run("", &format!("--generate 2 --work 11 {arguments}"));
        game.next_frames(found_by);
        assert_draws_at_30(&game, &format!("generation {flag} {options} {arguments}"));
        let commits = census(&bed, 1).commits as usize;
        let frames = game.quit().len();
        assert!(commits <= frames + found_by, "{commits} of {frames}");
        let modes = present_modes(&bed);
        assert_eq!(modes.len(), 2 * frames);
        assert!(arguments.ends_with(&modes[modes.len() - 1]), "{arguments}");
    }
}

#[test]
fn g17_a_generator_below_that_forces_fifo_costs_no_frames() {
    for (options, flag) in [("", "2"), ("--cap 30", "off"), ("--cap 60", "off")] {
        let panel = panel(60.0);
        let bed = Bed::new()
            .panel(&panel)
            .lavapipe_25()
            .generator(Generator::ForcingFifo);
        let _daemon = bed.daemon(&format!("--source virtual:60 {options}"));
        bed.vpace(&format!("generation {flag}"));
        let game = bed.run("", "--mode mailbox --work 11");
        game.expect("declared=fifo requested=mailbox");
        game.next_frames(20);
        assert_draws_at_30(&game, &format!("generation {flag} {options}"));
    }
}
