//! What was measured on a real handheld, under the simulator's names for it.

use crate::{stage::Stage, stretch::Stretch};
use vpace_rt_tests::harness::{Game, Verdict, whole_run};
use vpace_uapi::latch::Hold;
use vpace_uapi::{PresentMode, Span};

pub const SELF_PACED: &str = "--pace 59.3 --work 12+-1";
/// In this many frames such a game slips past the latch twice.
pub const TWO_BEATS: usize = 176;

pub fn keeps_every_frame(stretch: &Stretch, _floor: &Stretch) -> bool {
    stretch.discarded() == 0 && stretch.is_near(59.3)
}

fn unaimed(stage: &Stage, arguments: &str) -> Game {
    let arguments = format!("--mode mailbox {arguments}");
    let game = stage.bed.guest("VPACE_AIM=0 VPACE_CAP=60", &arguments);
    game.expect("gate=vsync");
    game
}

/// With the limiter engaged, which the hold needs.
fn holding(hz: f64, hold: Hold) -> Stage {
    let (stage, host) = Stage::hosted(hz, hold);
    host.set_cap("60".parse().ok()).unwrap();
    stage
}

#[test]
fn r1_vsync_at_the_cap_shows_no_doubles() {
    let stage = holding(59.98, Hold::OFF);
    let game = stage.bed.guest("", "--mode fifo --work 5");
    game.expect("declared=fifo");
    let floor = stage.floor(60.0, "--mode fifo --work 5");
    stage.next(10);
    stage.shows("R1", 120, &floor, |run, _| run.off_cadence(60.0) == 0);
}

#[test]
fn r2_a_self_paced_game_keeps_every_frame_with_vsync_on_and_off() {
    for mode in [PresentMode::Fifo, PresentMode::Mailbox] {
        let stage = holding(59.98, Hold::OFF);
        let game = stage.bed.guest("", &format!("--mode {mode} {SELF_PACED}"));
        game.expect("source=guest route=gamescope cap=60 gate=vsync");
        assert_eq!(stage.next(30).last().mode, mode);
        stage.shows("R2", TWO_BEATS, &stage.light_floor(60.0), keeps_every_frame);
    }
}

#[test]
fn r3_mailbox_loses_frames_without_the_hold() {
    let stage = Stage::plain(59.98);
    let _daemon = stage.bed.daemon("");
    let _game = unaimed(&stage, SELF_PACED);
    stage.shows("R3", TWO_BEATS, &stage.light_floor(60.0), |run, floor| {
        floor.is_mostly_even(60.0) && run.discarded() >= 2
    });
}

#[test]
fn r4_the_hold_keeps_them() {
    let stage = holding(59.98, Hold::ON);
    let _game = unaimed(&stage, SELF_PACED);
    stage.shows("R4", TWO_BEATS, &stage.light_floor(60.0), |stretch, _| {
        let (before, after) = (stretch.first().hold, stretch.last().hold);
        println!("    {after}");
        let collapsed = (after.collapsed - before.collapsed) as usize;
        after.deferred > before.deferred
            && after.replaced == before.replaced
            && stretch.discarded() <= collapsed
            && stretch.is_near(59.3)
    });
}

/// Whether a hitch, which makes two commits meet before one paint, has the `good` outcome.
/// That is given how many of the last 30 commits were a paint late, and how many collapses there were.
fn after_a_hitch(max_carry: u32, good: (usize, u64)) {
    let stage = holding(59.98, Hold::ON.with_max_carry(max_carry));
    let game = unaimed(&stage, "--work 3");
    stage.next(30);
    let outcome = || {
        let before = stage.next(5).last().hold;
        game.send_line("stall 19");
        let stretch = stage.next(60);
        let after = stretch.last().hold;
        println!("R5, max_carry {max_carry}: {after}");
        assert!(max_carry == 0 || after.max_run <= max_carry);
        let margins = stretch.margins().into_iter().rev().take(30);
        let late = margins.filter(|&margin| margin > Span::from_hz(59.98));
        (late.count(), after.collapsed - before.collapsed)
    };
    assert_eq!(whole_run(|| Verdict::from(outcome() == good)), Ok(()));
}

#[test]
fn r5_an_unbounded_carry_leaves_every_frame_a_paint_late() {
    after_a_hitch(0, (30, 0));
}

#[test]
fn r5_the_bound_collapses_it_once() {
    after_a_hitch(8, (0, 1));
}

#[test]
fn r6_a_slow_game_keeps_its_own_rate() {
    let stage = holding(120.127, Hold::ON);
    let game = stage.bed.guest("", "--mode mailbox --work 30.6+-1.2");
    game.expect("gate=vsync");
    stage.next(40);
    stage.shows("R6", 64, &stage.light_floor(30.0), |stretch, _| {
        let uneven = |vblanks: &u64| !(3..=4).contains(vblanks);
        // A divisor limiter would give 30. The renderer adds its own time to the 30.6 ms.
        stretch.fps() > 31.5 && stretch.intervals().into_iter().filter(uneven).count() <= 2
    });
}
