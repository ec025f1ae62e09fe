//! Frames that are now light and now heavy, beside the floor and a plain limiter.

use crate::{stage::Stage, stretch::Stretch};

const CAP: f64 = 60.0;

/// A run of `frames` after `warm_up` is `good`, and shows as many frames as under a plain limiter.
fn plays(
    options: &str,
    kind: &str,
    (warm_up, frames): (usize, usize),
    good: fn(&Stretch, &Stretch) -> bool,
) {
    let stage = Stage::plain(120.127);
    let arguments = format!("--mode mailbox --work {kind}@60");
    let floor = stage.floor_knowing("costs", CAP, &arguments);
    let plain = stage.plain_limiter(CAP, &arguments);
    let game = stage.bed.run(&format!("--cap 60 {options}"), &arguments);
    game.expect("gate=vsync");
    stage.next(warm_up);
    stage.shows(kind, frames, &floor, |run, floor| {
        run.fps() >= 0.995 * plain.during(run).fps() && good(run, floor)
    });
}

#[test]
fn w1_a_random_quarter_of_heavy_frames_stay_on_cadence() {
    plays("", "bimodal", (90, 180), |run, floor| {
        run.is_as_even_as(floor, CAP) && run.discarded() == 0
    });
}

/// Any 240 frames hold one step up and one step down.
#[test]
fn w4_a_heavier_scene_costs_at_most_two_uneven_intervals() {
    plays("", "scenes", (45, 240), |run, floor| {
        run.off_cadence(CAP) <= 2 + floor.off_cadence(CAP).min(2)
    });
}

#[test]
fn w5_preferring_smooth_no_rare_heavy_frame_misses() {
    // Its four heavy frames would cost eight intervals.
    plays("--prefer smooth", "rare", (100, 180), |run, floor| {
        run.is_as_even_as(floor, CAP)
    });
}
