//! A cap that picks itself.

use super::*;
use vpace_rt_tests::sim::scenarios::normal;
use vpace_rt_tests::sim::{Change, Game, Limiter, Screen};
use vpace_uapi::{PresentMode, Span};

/// When the cap changed, and to what.
fn changes(trace: &Trace) -> Vec<(f64, u32)> {
    let cap = |frame: &Frame| frame.pacing.unwrap().cap.unwrap().hz().round() as u32;
    let runs = trace.frames.chunk_by(|a, b| cap(a) == cap(b));
    runs.map(|run| (run[0].seconds(), cap(&run[0]))).collect()
}

fn caps(trace: &Trace) -> Vec<u32> {
    changes(trace).into_iter().map(|(_, cap)| cap).collect()
}

fn with_script(seconds: f64, script: impl IntoIterator<Item = (f64, Change)>) -> Setup {
    let [setup] = setups("D6");
    setup.with(|it| (it.seconds, it.script) = (seconds, script.into_iter().collect()))
}

fn work(ms: f64) -> Change {
    Change::Work(normal(ms, 0.2))
}

#[test]
fn d6_steps_down_quickly_and_up_slowly_and_does_not_flap() {
    let [setup] = setups("D6");
    for trace in runs(&setup) {
        let changes = changes(&trace);
        let [(_, 120), (down, 40), (up, 120), (_, 40)] = changes[..] else {
            panic!("{changes:?}");
        };
        assert!(
            (5.0..7.0).contains(&down) && (25.0..35.0).contains(&up),
            "{changes:?}"
        );
        assert!(Score::of(trace.during(43.0..165.0)).off_cadence_percent < 0.5);
    }
}

#[test]
fn a_pipelined_game_gets_the_rate_of_its_slower_half() {
    let setup = with_script(30.0, [(0.0, work(26.0))]);
    for setup in shaped(&setup) {
        // The second waits for each frame to be shown before it begins the next.
        let cap = match setup.game.shape {
            Shape::Serial | Shape::PresentWait => 30,
            _ => 60,
        };
        assert_eq!(
            caps(&simulate(&setup)),
            [120, cap],
            "{:?}",
            setup.game.shape
        );
    }
}

#[test]
fn hitches_and_loading_screens_are_no_trend() {
    let hitches = with_script(20.0, []).with(|it| it.game.hitch = "%100:60".parse().ok());
    let slow_loading = with_script(20.0, [(5.0, work(250.0)), (12.0, work(7.0))]);
    for setup in [hitches, slow_loading] {
        assert_eq!(caps(&simulate(&setup)), [120]);
    }
    let quick_loading = [(0.0, work(19.0)), (20.0, work(1.0)), (30.0, work(19.0))];
    assert_eq!(
        caps(&simulate(&with_script(40.0, quick_loading))),
        [120, 40]
    );
}

#[test]
fn a_step_up_that_does_not_last_is_not_soon_tried_again() {
    let scenes = (0..15).flat_map(|n| [(n * 20, 19.0), (n * 20 + 3, 12.0)]);
    let setup = with_script(360.0, scenes.map(|(at, ms)| (f64::from(at), work(ms))));
    let raises = changes(&simulate(&setup))
        .into_iter()
        .filter(|&(_, cap)| cap == 60);
    let times: Vec<_> = raises.map(|(at, _)| at).collect();
    // The last heavy scene ends at 283 s.
    assert!(matches!(times[..], [12.0..20.0, 340.0..350.0]), "{times:?}");
}

#[test]
fn variable_refresh_takes_any_rate_in_its_range() {
    let script = [(-0.9, Change::Screen(Screen::Variable)), (5.0, work(12.0))];
    let trace = simulate(&with_script(10.0, script).with(|it| it.refresh_hz = 120.0));
    let caps = caps(&trace);
    assert!(matches!(caps[..], [.., 116, 73..78]), "{caps:?}");
}

#[test]
fn with_no_grid_it_goes_by_the_nominal_rate() {
    let trace = simulate(&with_script(
        10.0,
        [(1.0, Change::DaemonDies), (4.0, work(19.0))],
    ));
    assert_eq!(caps(&trace), [120, 40]);
}

#[test]
fn a_program_that_keeps_its_own_time_keeps_its_rate() {
    let programs = [
        (90.0, 60.0),
        (144.0, 60.0),
        (120.0, 60.1),
        (60.0, 24.0),
        (60.0, 50.0),
    ];
    for (refresh_hz, fps) in programs {
        let own = Span::from_hz(fps);
        for (limiter, ms) in [Limiter::Clock(own), Limiter::Early(own)]
            .map(|it| [(it, 3.0), (it, 12.0)])
            .concat()
        {
            let setup = with_script(20.0, [(0.0, work(ms))]).with(|it| {
                (it.refresh_hz, it.game.limiter, it.warm_up) = (refresh_hz, limiter, 0.0);
                // So the sleep lies inside what vpace takes for the frame.
                it.game.before_acquire = Some(0.0);
            });
            for trace in runs(&setup).take(5) {
                let rate = trace.score().start_fps;
                assert!(rate > fps * 0.99, "{rate} {:?}: {setup:?}", changes(&trace));
            }
        }
    }
}

#[test]
fn a_cutscene_at_30_leaves_no_trace_and_hides_no_heavy_scene() {
    let cutscene = Change::Habit(|it| it.limiter = Limiter::Early(Span::from_hz(30.0)));
    let over = Change::Habit(|it| it.limiter = Limiter::None);
    let script = [
        (0.0, work(4.0)),
        (5.0, cutscene),
        (8.0, over),
        (12.0, work(19.0)),
    ];
    for trace in runs(&with_script(16.0, script)) {
        assert!(Score::of(trace.during(5.1..8.0)).start_fps > 29.0);
        assert!(Score::of(trace.during(8.1..12.0)).start_fps > 119.0);
        assert_eq!(caps(&trace).last(), Some(&40));
    }
}

/// Each half fits 60 Hz, and both together do not.
#[test]
fn it_steps_down_where_the_halves_add_up_and_where_there_are_no_fences() {
    let habits: [fn(&mut Game); 3] = [
        |it| it.present_blocks = true,
        |it| (it.present_blocks, it.mode) = (true, PresentMode::Fifo),
        |it| (it.fences, it.gpu_share) = (false, 0.0),
    ];
    for habit in habits {
        let setup = with_script(90.0, [(0.0, work(20.0))]).with(|it| {
            (it.refresh_hz, it.game.shape, it.game.gpu_share) = (60.0, Shape::Pipelined, 0.6);
            habit(&mut it.game);
        });
        assert_eq!(caps(&simulate(&setup)), [60, 30], "{:?}", setup.game);
    }
}

#[test]
fn a_game_that_comes_to_overlap_its_halves_gets_its_rate_back() {
    let overlaps = Change::Habit(|it| it.present_blocks = false);
    let setup = with_script(520.0, [(0.0, work(20.0)), (10.0, overlaps)]).with(|it| {
        (it.refresh_hz, it.game.shape, it.game.gpu_share) = (60.0, Shape::Pipelined, 0.6);
        it.game.present_blocks = true;
    });
    assert_eq!(caps(&simulate(&setup)), [60, 30, 60]);
}

#[test]
fn the_queue_from_before_a_step_down_adds_no_latency() {
    let auto = with_script(9.0, [(0.0, work(30.0))]).with(|it| {
        (it.refresh_hz, it.game.shape, it.game.gpu_share) = (60.0, Shape::Pipelined, 25.0 / 30.0);
        (it.game.before_acquire, it.warm_up) = (Some(1.0), 5.0);
    });
    let fixed =
        (auto.clone()).with(|it| (it.shim.auto_cap, it.cap) = (false, "30".parse().unwrap()));
    assert_near(means(&auto)[2], means(&fixed)[2], 1.0);
}

#[test]
fn a_cap_of_a_cutscenes_rate_still_rises_again() {
    let cutscene = Change::Habit(|it| it.limiter = Limiter::Early(Span::from_hz(30.0)));
    let over = Change::Habit(|it| it.limiter = Limiter::None);
    let script = [
        (0.0, work(4.0)),
        (2.0, cutscene),
        (5.0, over),
        (7.0, work(27.0)),
        (10.0, work(4.0)),
    ];
    let caps = caps(&simulate(&with_script(30.0, script)));
    assert!(caps.ends_with(&[30, 120]), "{caps:?}");
}

#[test]
fn a_long_loading_screen_does_not_raise_the_cap() {
    let script = [(0.0, work(19.0)), (4.0, work(150.0)), (24.0, work(19.0))];
    assert_eq!(caps(&simulate(&with_script(30.0, script))), [120, 40]);
}
