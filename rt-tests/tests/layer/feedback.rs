//! Shown times, and the census that counts them.

use crate::{census, log::rows, panel};
use std::collections::BTreeMap;
use vpace_rt_daemon::Host;
use vpace_rt_tests::harness::{Bed, Driver, eventually};
use vpace_uapi::Fate;

fn bed_with_display_timing(hz: f64) -> Bed {
    Bed::new().xvfb(60).driver(Driver {
        display_timing: true,
        refresh_hz: Some(hz),
        ..Driver::default()
    })
}

#[test]
fn display_timing_gives_the_daemon_its_grid() {
    let bed = bed_with_display_timing(100.0);
    let game = bed.run(
        "--source feedback --cap 50 --log log.csv",
        "--mode mailbox --work 3",
    );
    game.expect("cap=50 gate=vsync");
    game.assert_holds(50.0);
    let grid = bed.status().grid.unwrap();
    assert!(
        grid.source == "feedback" && grid.period_ns.abs_diff(10_000_000) < 500,
        "{grid:?}"
    );
    game.quit();
    let shown = Vec::from_iter(rows(&bed).iter().filter_map(|row| row.shown_ms));
    assert!(
        shown.len() > 30 && shown.iter().all(|ms| ms % 10.0 == 0.0),
        "{shown:?}"
    );
}

#[test]
fn a_game_that_uses_display_timing_keeps_all_of_it() {
    let bed = bed_with_display_timing(100.0);
    // The guest fails on a timing that is not its own.
    let game = bed.run(
        "--source virtual:100 --cap 50",
        "--mode mailbox --display-timing",
    );
    game.assert_holds(50.0);
    assert_eq!(census(&bed, 30).feedback, None);
    let frames = game.quit();
    let timings: u32 = frames.iter().map(|frame| frame.timings).sum();
    assert!(
        timings as usize > frames.len() * 4 / 5,
        "{timings} of {}",
        frames.len()
    );
}

#[test]
fn an_uncapped_game_reports_every_frame_and_just_enough_fates_to_keep_the_grid() {
    let panel = panel(100.0);
    for bed in [Bed::new().panel(&panel), bed_with_display_timing(360.0)] {
        let game = bed.run("--source feedback", "--mode mailbox --size 1 --work 5");
        game.next_frames(1);
        eventually("a grid", || bed.status().grid);
        let host = Host::join(&bed.address()).unwrap();
        game.next_frames(300);
        assert!(bed.status().grid.is_some());
        let frames = Vec::from_iter(host.frames().unwrap().iter().map(|frame| frame.times));
        assert!(frames.len() > 200);
        for pair in frames.windows(2) {
            assert_eq!(pair[1].number, pair[0].number + 1);
            assert!(pair[1].started >= pair[0].presented, "{pair:?}");
            assert!(pair[1].presented > pair[1].started, "{pair:?}");
        }
        let known = frames.iter().filter(|it| it.fate != Fate::Unknown).count();
        assert!((10..frames.len() * 2 / 3).contains(&known), "{known}");
    }
}

#[test]
fn the_logs_shown_times_are_the_compositors() {
    let panel = panel(120.0);
    let bed = Bed::new().panel(&panel);
    bed.run("--log log.csv", "--mode mailbox --work 3..9 --frames 100")
        .finish();
    let (commits, rows) = (panel.finish(), rows(&bed));
    assert_eq!((commits.len(), rows.len()), (100, 100));
    // The game does not stay for the fate of its last frames.
    for (commit, row) in commits.iter().zip(&rows[..90]) {
        let shown_us = commit.shown.map(|vblank| vblank.at.as_ns() / 1000);
        assert_eq!(
            row.shown_ms.map(|ms| (ms * 1e3).round() as u64),
            shown_us,
            "{row:?}"
        );
        assert_eq!(row.discarded, Some(shown_us.is_none().into()), "{row:?}");
    }
}

#[test]
fn the_census_repeats_with_a_windows_counters() {
    let (panel, variables) = (panel(120.0), "VPACE_LOG=census");
    let (wayland, x11) = (Bed::new().panel(&panel), Bed::new().xvfb(60));
    let _daemon = wayland.daemon("--cap 30");
    let games = [
        wayland.guest(variables, "--mode mailbox --work 5"),
        x11.guest(
            &format!("{variables} VPACE_CAP=30"),
            "--mode mailbox --work 5",
        ),
    ];
    games[1].expect(" feedback=n/a presented=n/a discarded=n/a ");
    games[0].expect(" spacing=[");

    let lines = games[0].stderr();
    let line = lines
        .lines()
        .find(|line| line.contains(" spacing=["))
        .unwrap();
    let fields = BTreeMap::from_iter(line.split(' ').filter_map(|word| word.split_once('=')));
    let count = |name: &str| fields[name].parse::<u32>().unwrap();
    for name in [
        "acquires",
        "commits",
        "declared_other",
        "releases",
        "feedback",
        "presented",
        "gate_holds",
    ] {
        assert!((240..=320).contains(&count(name)), "{name} in {line}");
    }
    assert_eq!(
        (count("declared_fifo"), count("fallback")),
        (0, 0),
        "{line}"
    );
    assert!((5_000..20_000).contains(&count("commit_lat_us")), "{line}");
    let spacing: [u32; 5] = serde_json::from_str(fields["spacing"]).unwrap();
    assert_eq!(spacing.iter().max(), Some(&spacing[2]), "{line}");
}
