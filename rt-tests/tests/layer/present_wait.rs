//! Games that wait for their presents, through either entry point.

use crate::{assert_rate, census, timeouts_ms};
use vpace_rt_tests::guest::Frame;
use vpace_rt_tests::harness::{Bed, Call, Driver, PresentWait, median};

const ENTRY_POINTS: [&str; 2] = ["--shape present-wait", "--shape present-wait --wait2"];

fn bed(driver: PresentWait) -> Bed {
    Bed::new().xvfb(60).driver(Driver {
        present_wait: Some(driver),
        refresh_hz: Some(120.0),
        ..Driver::default()
    })
}

fn typical_wait_ms(frames: &[Frame]) -> f64 {
    median(
        (frames.iter()).map(|frame| (frame.waited_ns.unwrap() - frame.presented_ns) as f64 / 1e6),
    )
}

#[test]
fn under_mailbox_the_wait_is_answered_at_commit() {
    for shape in ENTRY_POINTS {
        let bed = bed(PresentWait::NeverAnswers);
        let game = bed.run(
            "--source virtual:120 --cap 60",
            &format!("{shape} --mode mailbox --work 6"),
        );
        game.assert_holds(60.0);
        assert_eq!(census(&bed, 40).fallback, 0);
        assert_eq!(timeouts_ms(&bed, Call::Wait), [0.0; 0]);
    }
}

#[test]
fn under_fifo_the_driver_answers_and_the_game_keeps_its_rate() {
    for shape in ENTRY_POINTS {
        let bed = bed(PresentWait::AnswersWhenShown);
        let game = bed.run(
            "--source virtual:120 --cap 40",
            &format!("{shape} --mode fifo --work 5"),
        );
        game.assert_holds(40.0);
        assert!(timeouts_ms(&bed, Call::Wait).len() >= 30);
        assert_eq!(census(&bed, 40).fallback, 0);
    }
}

#[test]
fn the_backstop_answers_for_a_driver_that_never_does() {
    for (shape, cap, backstop_ms) in [(ENTRY_POINTS[0], 40, 100.0), (ENTRY_POINTS[1], 10, 200.0)] {
        let bed = bed(PresentWait::NeverAnswers);
        let game = bed.run(&format!("--source virtual:120 --cap {cap}"), shape);
        let waited_ms = typical_wait_ms(&game.next_frames(5));
        assert!(
            (-10.0..25.0).contains(&(waited_ms - backstop_ms)),
            "{waited_ms} ms at cap {cap}"
        );
        assert!(census(&bed, 5).fallback >= 4);
    }
}

#[test]
fn the_games_own_timeout_still_runs_out() {
    let bed = bed(PresentWait::NeverAnswers);
    for shape in ENTRY_POINTS {
        let frames = bed
            .guest(
                "VPACE_CAP=100",
                &format!("{shape} --wait-timeout 5000000 --frames 9"),
            )
            .finish();
        assert!(frames.iter().filter(|frame| frame.wait_timed_out).count() > 6);
        assert!((5.0..30.0).contains(&typical_wait_ms(&frames)));
    }
}

#[test]
fn with_no_cap_the_wait_passes_through() {
    for shape in ENTRY_POINTS {
        let bed = bed(PresentWait::NeverAnswers);
        let frames = bed
            .guest(
                "",
                &format!("{shape} --mode mailbox --wait-timeout 150000000 --frames 2"),
            )
            .finish();
        assert!(frames.iter().all(|frame| frame.wait_timed_out));
        let timeouts = timeouts_ms(&bed, Call::Wait);
        assert!(
            timeouts.len() == 2 && timeouts.iter().all(|&ms| ms > 110.0),
            "{timeouts:?}"
        );
    }
}

#[test]
fn ids_start_again_with_each_swapchain() {
    let bed = bed(PresentWait::AnswersWhenShown);
    let game = bed.run(
        "--source virtual:120 --cap 40",
        "--shape present-wait --work 5 --remake-every 2",
    );
    let frames = game.next_frames(30);
    // An id remembered from the last swapchain would be answered at once, and not by the driver.
    assert!(timeouts_ms(&bed, Call::Wait).len() >= 30);
    assert_rate(&frames, 40.0);
    assert_eq!(census(&bed, 20).fallback, 0);
}
