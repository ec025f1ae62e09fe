//! The frame log, against the game's own record.

use crate::{assert_rate, swapchains};
use vpace_rt_tests::harness::{Bed, Driver, Event, grants_ms, median, typical_rate};

#[derive(Debug, serde::Deserialize)]
pub struct Row {
    pub game: String,
    pub pid: u32,
    pub cap: f64,
    pub gate: String,
    pub due_ms: Option<f64>,
    pub started_ms: f64,
    pub presented_ms: f64,
    pub ready_ms: Option<f64>,
    pub shown_ms: Option<f64>,
    pub discarded: Option<u8>,
    pub gate_point: String,
    pub engine: String,
}

pub fn rows(bed: &Bed) -> Vec<Row> {
    let log = csv::Reader::from_path(bed.path("log.csv")).unwrap();
    log.into_deserialize().map(Result::unwrap).collect()
}

#[test]
fn it_has_a_true_row_for_every_frame() {
    let bed = Bed::new().xvfb(60);
    let game = bed.run(
        "--source virtual:120 --cap 60 --log log.csv",
        "--work 4 --frames 50",
    );
    let (frames, rows) = (game.finish(), rows(&bed));
    assert_rate(&frames, 60.0);
    assert_eq!(rows.len(), frames.len());
    let mut last = frames[0];
    for (row, frame) in rows.iter().zip(&frames) {
        let between = |from: u64, to: u64| from as f64 / 1e6 - 0.002..=to as f64 / 1e6;
        // A frame starts in its acquire, or as the present before it returns.
        let start = match &*row.gate_point {
            "acquire" => between(frame.asked_ns, frame.acquired_ns),
            _ => between(last.submitted_ns, last.presented_ns),
        };
        assert!(start.contains(&row.started_ms), "{row:?}");
        last = *frame;
        assert!(
            between(frame.submitted_ns, frame.presented_ns).contains(&row.presented_ms),
            "{row:?}"
        );
        assert!(
            row.ready_ms.is_none_or(|ms| ms > row.started_ms + 4.0),
            "{row:?}"
        );
        assert_eq!(
            (&*row.game, row.pid, row.cap),
            ("vpace-guest", game.pid(), 60.0)
        );
        assert_eq!((row.shown_ms, row.discarded), (None, None));
    }
    let last = rows.last().unwrap();
    assert_eq!(
        [&last.gate, &last.gate_point, &last.engine],
        ["vsync", "present", "native"]
    );
    assert!(rows.iter().filter(|row| row.ready_ms.is_some()).count() > 45);
    let late_ms = median(rows.iter().map(|row| row.started_ms - row.due_ms.unwrap()));
    assert!((0.0..8.0).contains(&late_ms), "{late_ms}");
}

#[test]
fn a_file_that_is_no_frame_log_is_left_as_it_was() {
    let bed = Bed::new().xvfb(60);
    for text in ["#!/bin/sh\n", "vpace_log,is a word in my notes\n", "\n"] {
        let path = bed.write("log.csv", text);
        let game = bed.guest("VPACE_FRAME_LOG=log.csv", "--frames 10");
        assert_eq!(game.finish().len(), 10);
        assert_eq!(game.stderr().matches("holds something else").count(), 1);
        assert_eq!(std::fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn observing_logs_and_changes_nothing() {
    let bed = Bed::new().xvfb(60).lavapipe_25().driver(Driver::default());
    let arguments = "--mode fifo --pace 100 --frames 40";
    bed.bare_guest(arguments).finish();
    let _daemon = bed.daemon("--source virtual:60 --cap 20");
    let bed = bed.env("VPACE_PRESENT_MODE", "mailbox");
    let frames = bed.run("--observe --log log.csv", arguments).finish();

    assert!(typical_rate(&grants_ms(&frames)) > 60.0);
    assert_eq!(swapchains(&bed), [("fifo".into(), 3), ("fifo".into(), 3)]);
    let mut devices = bed.driver_events();
    devices.retain(|event| matches!(event, Event::Device { .. }));
    assert_eq!(devices[0], devices[1]);
    let rows = rows(&bed);
    assert_eq!(rows.len(), 40);
    assert!(
        rows.iter()
            .all(|row| row.cap == 0.0 && row.gate == "off" && row.due_ms.is_none())
    );
}
