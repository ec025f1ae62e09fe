//! The counters, the line, and the frames handed to the log.

use super::*;
use vpace_uapi::Fate;

fn capped() -> Game {
    let mut record = record("50", 60.0);
    record.note = None;
    Game::switchable(record, PresentMode::Mailbox)
}

#[test]
fn the_line_gives_a_windows_counters() {
    let mut game = capped();
    assert_eq!(game.frame_loop.census(), None);
    game.frame(Span::from_ms(5));
    let then = game.frame_loop.census().unwrap().counters;
    // The third makes the fourth start 25 ms late, in the second slot after its own.
    for work_ms in [5, 5, 45, 5] {
        let present = game.frame(Span::from_ms(work_ms));
        game.frame_loop.ready(present.frame, game.now);
    }
    game.frame_loop.backstop_fired(2);
    let now = game.frame_loop.census().unwrap();
    let fields = "present mode: declared=mailbox requested=mailbox source=guest route=direct \
                  cap=50 gate=clock lsfg=0";
    assert_eq!(CensusLine(&now.pacing, None).to_string(), fields);
    assert_eq!(
        CensusLine(&now.pacing, Some((&now.counters, &then))).to_string(),
        format!(
            "{fields} acquires=4 commits=4 declared_fifo=0 declared_other=4 releases=4 \
             feedback=n/a presented=n/a discarded=n/a fallback=2 gate_holds=3 gate_late=1 \
             skipped=1 slot_waits=0 commit_lat_us=9375 spacing=[1,0,2,0,1]"
        )
    );
}

#[test]
fn a_cap_that_follows_the_display_does_not_flicker() {
    let mut game = Game::switchable(record("refresh/2", 60.0), PresentMode::Mailbox);
    for (hz, printed) in [(60.0, "30"), (60.01, "30"), (50.0, "25")] {
        game.record = record("refresh/2", hz);
        assert_eq!(game.pacing().cap, printed.parse().ok());
    }
}

#[test]
fn frames_finish_in_order_with_their_own_images_times() {
    let mut game = capped();
    let starts = [game.acquire(0), game.acquire(1)];
    let [first, second] = [game.present(1).frame, game.present(0).frame];
    game.frame_loop.ready(second, game.now);
    assert_eq!(game.frame_loop.take_finished(game.now), None);
    game.frame_loop.ready(first, game.now);
    for (number, started) in [(first, starts[1]), (second, starts[0])] {
        let times = game.frame_loop.take_finished(game.now).unwrap().times;
        assert_eq!((times.number, times.started), (number, started));
        assert_eq!((times.due, times.ready), (Some(started), Some(game.now)));
    }
}

#[test]
fn a_frame_that_nobody_tells_of_is_given_up_and_none_is_lost() {
    let mut game = capped();
    game.record.cap = "1000".parse().ok();
    let mut taken = Vec::new();
    for now in (0..200).map(|_| None).chain([Some(Instant::NEVER)]) {
        game.frame(Span::ZERO);
        let finished = || game.frame_loop.take_finished(now.unwrap_or(game.now));
        taken.extend(std::iter::from_fn(finished).map(|it| it.times.number));
    }
    assert!(taken.into_iter().eq(1..=201));
}

#[test]
fn a_fate_counts_once_and_only_for_a_real_frame() {
    let mut game = capped();
    let frame = game.frame(Span::ZERO).frame;
    for number in [frame, frame, frame + 1] {
        game.frame_loop.fate(game.now, number, Fate::Discarded);
    }
    let counters = game.frame_loop.census().unwrap().counters;
    assert_eq!((counters.feedback, counters.discarded), (Some(1), Some(1)));
}
