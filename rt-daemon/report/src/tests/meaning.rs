//! Figures that would mislead if they were only arithmetic: samples, pauses and latencies.

use super::logs::*;
use crate::Report;
use serde_json::json;

#[test]
fn a_sample_counts_for_the_frames_of_its_time() {
    // 40 frames of 25 ms and 200 of 5 ms, in two seconds.
    assert_has(
        &clean(sampled(&[(40.0, 10), (200.0, 10)]))[0],
        json!({"kind": "sampled", "fps": 120.0, "mean_ms": 8.333, "min_ms": 5.0, "p50_ms": 5.0,
        "p95_ms": 25.0, "max_ms": 25.0, "low_1_percent_fps": 40.0}),
    );
    // One sample in 50 is slow, but only one frame in 491.
    assert_has(
        &clean(sampled(&[(100.0, 49), (10.0, 1)]))[0],
        json!({"fps": 98.2, "p99_ms": 10.0, "p99_9_ms": 100.0}),
    );
}

#[test]
fn a_pause_is_counted_apart() {
    let play = [2; 100];
    let paused = played(
        30,
        &[&play[..], &[60, 60, 59], &play, &[300], &play].concat(),
        20.0,
        "present,native",
    );
    let (mut with, without) = (
        clean(&paused),
        clean(played(30, &[2; 300], 20.0, "present,native")),
    );
    for series in with.as_array_mut().unwrap() {
        assert_has(series, json!({"pauses": 2, "paused_s": 7.983}));
        (series["pauses"], series["paused_s"]) = (json!(0), json!(0.0));
    }
    assert_eq!(with, without);
    let mut report = Report::default();
    report.add("run.csv", paused.as_bytes()).unwrap();
    assert_eq!(
        report.svg().unwrap().matches("stroke=\"#8C8C8C\"").count(),
        3 * 2
    );

    assert_has(
        &clean(sampled(&[(50.0, 10), (1.0, 30), (50.0, 10)]))[0],
        json!({"fps": 50.0, "max_ms": 20.0, "pauses": 1, "paused_s": 3.0}),
    );
}

#[test]
fn a_hitch_a_slow_game_and_a_low_cap_are_no_pauses() {
    let lowered = played(60, &[&[1; 50][..], &[60; 5]].concat(), 20.0, ",");
    let (fast, slow) = lowered.split_at(lowered.match_indices('\n').nth(51).unwrap().0);
    for (log, max_ms) in [
        (
            played(60, &[&[1; 50][..], &[24]].concat(), 20.0, ","),
            400.0,
        ),
        (played(0, &[45; 50], 20.0, ","), 750.0),
        (fast.to_owned() + &slow.replace("\n2,60,", "\n2,1,"), 1000.0),
    ] {
        assert_has(&clean(log)[1], json!({"pauses": 0, "max_ms": max_ms}));
    }
}

#[test]
fn a_latency_says_what_its_clock_cannot_see() {
    let said = |log: &str| {
        let mut report = Report::default();
        report.add("run.csv", log.as_bytes()).unwrap();
        let words = ["translator may queue", "starts at the acquire"];
        let [table, svg] =
            [report.table(), report.svg().unwrap()].map(|text| words.map(|it| text.contains(it)));
        assert_eq!(table, svg);
        (clean(log)[1]["latency_caveat"].clone(), table)
    };
    let log = |clock| played(30, &[2; 10], 20.0, clock);
    for clock in ["acquire,dxvk", "acquire,vkd3d"] {
        assert_eq!(
            said(&log(clock)),
            (json!("translator_queue"), [true, false])
        );
    }
    for clock in [
        "acquire,native",
        "present_wait,dxvk",
        "marker,vkd3d",
        "swap,native",
    ] {
        assert_eq!(said(&log(clock)), (json!(null), [false, false]));
    }
    assert_eq!(said(VPACE_V1), (json!("old_log"), [false, true]));
}

#[test]
fn more_time_shown_than_the_capture_lasts_is_not_believed() {
    let capture = |first_ms: u32, shown_ms: u32| {
        let rows = format!("10,NA,NA\n10,{shown_ms},8\n").repeat(100);
        format!(
            "MsBetweenPresents,MsBetweenDisplayChange,MsUntilDisplayed\n10,{first_ms},8\n{rows}"
        )
    };
    let (series, warnings) = read(capture(20, 30)).unwrap();
    assert_eq!(series.as_array().unwrap().len(), 1);
    assert_has(&series[0], json!({"kind": "presented", "fps": 100.0}));
    let said = "shows run's frames for 3.0 s and presents them for only 2.0 s";
    assert!(warnings[0].contains(said), "{warnings:?}");
    // The window was hidden until the capture began.
    assert_has(
        &clean(capture(9000, 20))[1],
        json!({"fps": 50.0, "discarded": 100}),
    );
    assert_eq!(
        clean("MsBetweenPresents,MsBetweenDisplayChange\nNA,400\nNA,400\n")[0]["fps"],
        2.5
    );
}

#[test]
fn animation_error_is_given_where_a_log_has_the_starts() {
    // Frames start at 0, 13, 17 and 22 ms. The third is discarded, and the others are shown 10 ms apart.
    let logs = [
        "vpace_log,started_ms,presented_ms,shown_ms,discarded
        2,0,13,20,0\n2,13,17,30,0\n2,17,22,,1\n2,22,30,40,0\n",
        "SwapChainAddress,FrameTime,DisplayedTime,DisplayLatency
        1,13,10,20\n1,4,10,17\n1,5,NA,NA\n1,8,10,18\n",
        "MsBetweenPresents,MsInPresentAPI,MsBetweenDisplayChange,MsUntilDisplayed
        9,1,10,11\n12,2,10,9\n5,1,10,14\n3,3,0,0\n10,1,10,11\n",
        "MsBetweenPresents,MsBetweenDisplayChange,MsAnimationError
        9,10,5\n9,10,3\n9,NA,NA\n9,10,-1\n",
    ];
    for log in logs {
        let series = clean(log);
        assert_has(&series[0], json!({"animation_error_ms": null}));
        assert_has(&series[1], json!({"animation_error_ms": 2.0}));
    }
    assert_has(&clean(PRESENTMON_1)[1], json!({"animation_error_ms": null}));
}
