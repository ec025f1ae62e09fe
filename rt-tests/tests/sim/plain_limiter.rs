//! vpace beside a limiter that sleeps after each present, on uneven work and on random set-ups.

use super::*;
use vpace_rt_tests::guest::Shape;
use vpace_uapi::client::Prefer;

/// Shown frames as a share of the plain limiter's, and points of off cadence above it.
fn against_plain(setup: &Setup, seeds: u64) -> (f64, f64) {
    let plain = setup.sleeping_after_present().unwrap();
    let ([fps, off, _], [plain_fps, plain_off, _]) =
        (means_of(setup, seeds), means_of(&plain, seeds));
    (fps / plain_fps, off - plain_off)
}

/// A game that waits for each present loses frames under the plain limiter, and with them some of
/// its uneven ones. Then the two cannot be compared.
fn is_starved(setup: &Setup, share: f64) -> bool {
    setup.game.shape == Shape::PresentWait && share > 1.05
}

fn assert_worse_by_at_most(id: &str, allowed_points: f64) {
    for setup in setups::<3>(id).iter().flat_map(shaped) {
        let (share, points) = against_plain(&setup, SEEDS);
        let as_even = points <= allowed_points || is_starved(&setup, share);
        assert!(share >= 0.995 && as_even, "{share}, {points}: {setup:?}");
    }
}

fn assert_never_worse(id: &str) {
    assert_worse_by_at_most(id, 0.0);
}

fn uneven_intervals(frames: &[Frame]) -> usize {
    (Score::of(frames).off_cadence_percent * (frames.len() - 1) as f64 / 100.0).round() as usize
}

#[test]
fn w1_w2_a_second_kind_of_frame_is_no_hitch() {
    for id in ["W1", "W2"] {
        assert_never_worse(id);
        for setup in setups::<3>(id).iter().flat_map(shaped) {
            let score = simulate(&setup).score();
            assert!(
                score.off_cadence_percent <= 1.0 && score.discarded == 0,
                "{score:?} {setup:?}"
            );
        }
    }
}

#[test]
fn w3_frames_over_the_interval() {
    assert_never_worse("W3");
}

#[test]
fn w4_a_step_up_costs_two_intervals_and_a_step_down_none() {
    assert_never_worse("W4");
    for setup in setups::<3>("W4").iter().flat_map(shaped) {
        let frames = simulate(&setup).frames;
        for step in (1..8).map(|scene| scene * 120) {
            let most = if step % 240 == 0 { 0 } else { 2 };
            let uneven = uneven_intervals(&frames[step - 2..step + 118]);
            assert!(uneven <= most, "{uneven} at frame {step}: {setup:?}");
        }
    }
}

#[test]
fn w5_smooth_allows_for_the_rare_frame_and_latency_does_not() {
    assert_never_worse("W5");
    for setup in setups::<3>("W5").iter().flat_map(shaped) {
        let preferring =
            |prefer| simulate(&setup.clone().with(|it| it.shim.prefer = prefer)).score();
        let (smooth, quick) = (preferring(Prefer::Smooth), preferring(Prefer::Latency));
        assert_eq!(smooth.off_cadence_percent, 0.0, "{setup:?}");
        assert!(quick.latency_ms < smooth.latency_ms - 3.0, "{setup:?}");
    }
}

#[test]
fn w6_a_long_tail() {
    assert_never_worse("W6");
}

/// Catching up after each slow stretch crosses a latch once more than the plain limiter does.
#[test]
fn w7_work_on_the_brink() {
    assert_worse_by_at_most("W7", 0.5);
}

/// `docs/figures.md` says which set-ups fall short. `VPACE_TEST_CASES` gives another number.
#[test]
fn random_set_ups_are_hardly_ever_worse() {
    let cases = std::env::var("VPACE_TEST_CASES").map_or(200, |cases| cases.parse().unwrap());
    let (mut slower, mut less_even, mut noticeably, mut gained) = (0, 0, 0, 0.0);
    for seed in 0..cases {
        let (label, setup) = scenarios::random_case(seed);
        let (share, points) = against_plain(&setup, 2);
        let points = if is_starved(&setup, share) {
            points.min(0.0)
        } else {
            points
        };
        if share < 0.995 || points > 0.5 {
            println!("{seed}: {share:.4} of the frames, {points:+.2} points: {label}");
        }
        slower += u64::from(share < 0.995);
        less_even += u64::from(points > 0.0);
        noticeably += u64::from(points > 0.5);
        gained -= points / cases as f64;
    }
    println!("of {cases}: {slower} slower, {less_even} less even, {noticeably} by over 0.5 points");
    println!("{gained:.1} points more even on average");
    assert!(slower * 100 <= cases && less_even * 10 <= cases && noticeably * 33 <= cases);
    assert!(gained > 5.0);
}
