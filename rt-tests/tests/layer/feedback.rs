//! Shown times, and the census that counts them.

use crate::{census, log::rows, panel};
use std::collections::BTreeMap;
use vpace_rt_daemon::Host;
use vpace_rt_tests::harness::{Bed, Driver, PresentWait, eventually, median};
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
fn present_timing_gives_exact_shown_times_and_present_wait_late_ones() {
    let answers = Some(PresentWait::AnswersWhenShown);
    for (present_timing, present_wait, latest_ms) in [(answers, None, 0.001), (None, answers, 2.0)]
    {
        let bed = Bed::new().xvfb(60).driver(Driver {
            present_timing,
            present_wait,
            refresh_hz: Some(100.0),
            ..Driver::default()
        });
        let arguments = "--mode mailbox --work 3 --frames 60 --remake-every 25";
        (bed.run("--source virtual:100 --cap 50 --log log.csv", arguments)).finish();
        let rows = rows(&bed);
        let shown = Vec::from_iter(
            rows.iter()
                .filter_map(|row| Some((row.presented_ms, row.shown_ms?))),
        );
        assert!(shown.len() > 45, "{rows:?}");
        assert!(
            median(shown.iter().map(|it| it.1 % 10.0)) < latest_ms,
            "{shown:?}"
        );
        assert!(
            (1.0..14.0).contains(&median(shown.iter().map(|it| it.1 - it.0))),
            "{shown:?}"
        );
    }
}

#[test]
fn a_driver_that_never_gives_a_time_fails_no_present_and_holds_nothing_up() {
    let never = Some(PresentWait::NeverAnswers);
    for (present_timing, present_wait) in [(never, None), (None, never)] {
        let bed = Bed::new().xvfb(60).driver(Driver {
            present_timing,
            present_wait,
            ..Driver::default()
        });
        let game = bed.guest(
            "VPACE_CAP=100",
            "--mode mailbox --frames 80 --remake-every 60",
        );
        crate::assert_rate(&game.finish(), 100.0);
    }
}

#[test]
fn an_x_servers_completions_are_shown_times() {
    use x11rb::connection::Connection;
    use x11rb::protocol::present::ConnectionExt as _;
    use x11rb::protocol::xproto::{ConnectionExt as _, WindowClass};

    // No driver here uses the extension, so the test presents as Mesa's hardware drivers do.
    let bed = Bed::new().xvfb(50);
    let command = bed.command("true");
    let display = command.get_envs().find(|it| it.0 == "DISPLAY");
    let display = display.and_then(|it| it.1?.to_str());
    let (server, screen) = x11rb::connect(display).unwrap();
    let [window, pixmap] = [(); 2].map(|()| server.generate_id().unwrap());
    let (root, class) = (server.setup().roots[screen].root, WindowClass::INPUT_OUTPUT);
    (server.create_window(
        24,
        window,
        root,
        0,
        0,
        8,
        8,
        0,
        class,
        0,
        &Default::default(),
    ))
    .unwrap();
    server.map_window(window).unwrap();
    (server
        .create_pixmap(24, pixmap, window, 8, 8)
        .unwrap()
        .check())
    .unwrap();

    assert!(vpace_shim_runtime::x11_feedback(display, window, false).is_none());
    let source = eventually("a connection", || {
        vpace_shim_runtime::x11_feedback(display, window, true)
    });
    let (began, mut fates) = (vpace_uapi::os::now(), BTreeMap::new());
    // The first two are for one vblank.
    for (frame, remainder) in [(1, 0), (2, 0), (3, 5)] {
        assert!(source.request(frame.into()));
        (server.present_pixmap(
            window,
            pixmap,
            frame,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            10,
            remainder,
            &[],
        ))
        .unwrap();
        source.sent();
        if frame == 1 {
            continue;
        }
        server.flush().unwrap();
        eventually("its fate", || {
            source.collect(&mut |frame, fate| assert_eq!(fates.insert(frame, fate), None));
            fates.get(&frame.into()).copied()
        });
    }
    let [Fate::Discarded, Fate::Shown(second), Fate::Shown(third)] =
        Vec::from_iter(fates.into_values())[..]
    else {
        panic!("other fates");
    };
    assert!(
        began < second.at
            && second.at < third.at
            && third.at <= vpace_uapi::os::now() + vpace_uapi::Span::from_ms(20)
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
        assert!((3..frames.len() / 3).contains(&known), "{known}");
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
