//! The `host` and `feedback` sources, with honest and with lying compositors.

use crate::support::*;
use vpace_rt_daemon::*;
use vpace_uapi::message::WindowSystem;

fn feed(host: &Host, vblanks: impl Iterator<Item = Vblank>) {
    vblanks.for_each(|vblank| host.feed_vblank(vblank).unwrap());
}

#[test]
fn a_hosts_vblanks_give_the_grid_through_a_mode_change_until_they_stop() {
    let host = start("host");
    no_grid_because(&host, "host: the source has reported no vblank yet");
    let notes = host.subscribe().unwrap();
    let period = || notes.next(PATIENCE).unwrap().unwrap().vblanks.period();
    feed(&host, past_vblanks(120.0, 8));
    assert_eq!(period(), Span::from_hz(120.0));
    feed(&host, live_vblanks(60.0, 20));
    assert_eq!(period(), Span::from_hz(60.0));
    no_grid_because(&host, "host: the source has stopped reporting vblanks");
    assert_eq!(host.record().nominal_period, Some(Span::from_hz(60.0)));
}

#[test]
fn a_hosts_nonsense_is_refused_and_leaves_the_grid_alone() {
    let host = start("host");
    let vblanks: Vec<_> = past_vblanks(60.0, 10).collect();
    feed(&host, vblanks.iter().copied());
    let good = vblanks[9];
    let at = |at| Vblank { at, ..good };
    let period = |ns| Vblank {
        nominal_period: Some(Span::from_ns(ns)),
        ..good
    };
    let cases = [
        (vblanks[3], "is before the last one"),
        (at(Instant::from_ns(0)), "use CLOCK_MONOTONIC"),
        (at(Instant::NEVER), "use CLOCK_MONOTONIC"),
        (period(0), "invalid period of 0 ns"),
        (period(16_667), "invalid period of 16667 ns"),
        (period(i64::MAX), "invalid period"),
    ];
    for (vblank, words) in cases {
        let error = host.feed_vblank(vblank).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    let error = host.feed_margin(Span::from_ns(i64::MIN)).unwrap_err();
    assert!(matches!(error, Error::Feed(FeedError::Margin { .. })));
    feed(&host, live_vblanks(60.0, 1));
    assert_eq!(grid_at(&host, "host", 60.0).period_ns, 16_666_667);

    let error = start("virtual:60").feed_vblank(good).unwrap_err();
    assert!(matches!(error, Error::Feed(FeedError::OtherSource)));
}

#[test]
fn the_lead_loop_settles_and_follows_a_step_in_the_draw_time() {
    let host = start("virtual:60");
    grid_at(&host, "virtual", 60.0);
    let lead = || host.record().note.unwrap().stamp_lead.unwrap();
    for draw_us in [500, 2_000, -2_000] {
        // 5 s of frames at 60 Hz, each ready on its stamp; the latch is a draw before the vblank.
        for _ in 0..300 {
            host.feed_margin(lead() - Span::from_us(draw_us)).unwrap();
            // It returns when the publish thread has had its turn.
            host.set_cap(None).unwrap();
        }
        let margin = lead() - Span::from_us(draw_us);
        assert!(
            (margin - Span::from_ms(3)).abs() < Span::from_us(100),
            "{margin:?}"
        );
    }
}

#[test]
fn a_fixed_lead_ignores_margins() {
    let mut options = options("virtual:120");
    options.stamp_lead = Some(Span::ZERO);
    let host = Host::start(options).unwrap();
    grid_at(&host, "virtual", 120.0);
    (0..50).for_each(|_| host.feed_margin(Span::ZERO).unwrap());
    host.set_cap(None).unwrap();
    assert_eq!(grid_at(&host, "virtual", 120.0).stamp_lead_ns, 1);
}

#[test]
fn auto_takes_a_games_feedback_and_prefers_a_host_while_it_feeds() {
    let host = start("auto");
    let mut game = Layer::attach(host.address(), "game");
    game.open(WindowSystem::Wayland, 0);
    no_grid_because(&host, "feedback: the source has reported no vblank yet");
    assert!(!game.record().grid_expected);
    let mut play_until = |source: &str, host_feeds: bool| {
        eventually(|| {
            live_vblanks(120.0, 4).for_each(|vblank| match host_feeds {
                true => host.feed_vblank(vblank).unwrap(),
                false => game.shown_at(vblank),
            });
            match host.peek().unwrap().grid {
                Some(grid) if grid.source == source => Ok(grid.period_ns),
                other => Err(other),
            }
        })
    };
    assert_eq!(play_until("feedback", false), 8_333_333);
    assert_eq!(play_until("host", true), 8_333_333);
    assert_eq!(play_until("feedback", false), 8_333_333);
}

#[test]
fn a_lying_compositor_gives_no_grid_and_a_reason() {
    type Lie = fn(Vblank) -> Vblank;
    let claims_60: Lie = |truth| Vblank {
        sequence: Some(0),
        nominal_period: Some(Span::from_hz(60.0)),
        ..truth
    };
    let names_no_rate: Lie = |truth| Vblank {
        nominal_period: Some(Span::ZERO),
        ..truth
    };
    let wall_clock: Lie = |truth| Vblank {
        at: truth.at + Span::from_secs(1_700_000_000),
        ..truth
    };
    let lies = [
        (
            claims_60,
            "claims 60.00 Hz, but its vblanks come at 40.00 Hz",
        ),
        (names_no_rate, "names no refresh rate"),
        (wall_clock, "not on CLOCK_MONOTONIC"),
    ];
    for (lie, words) in lies {
        let host = start("feedback");
        let notes = host.subscribe().unwrap();
        let mut game = Layer::attach(host.address(), "game");
        game.open(WindowSystem::Wayland, 0);
        past_vblanks(40.0, 100).for_each(|truth| game.shown_at(lie(truth)));
        no_grid_because(&host, words);
        assert_eq!(notes.next(Default::default()).unwrap(), None);
    }
}

#[test]
fn of_two_games_on_two_outputs_the_newer_gives_the_grid() {
    let host = start("feedback");
    let [mut first, mut second] = ["first", "second"].map(|it| Layer::attach(host.address(), it));
    second.swapchain = 2;
    first.open(WindowSystem::Wayland, 0);
    second.open(WindowSystem::Wayland, 0);
    for (fast, slow) in past_vblanks(144.0, 30).zip(past_vblanks(50.0, 30)) {
        first.shown_at(fast);
        // The first game's frame is read by the time that the second of these is.
        (0..2).for_each(|_| drop(host.peek().unwrap()));
        second.shown_at(slow);
    }
    grid_at(&host, "feedback", 50.0);
}

#[test]
fn feedback_flows_while_a_game_remakes_its_swapchain() {
    let host = start("feedback");
    let mut game = Layer::attach(host.address(), "game");
    for vblank in past_vblanks(60.0, 20) {
        game.swapchain += 1;
        game.open(WindowSystem::Wayland, 0);
        let swapchain = game.swapchain;
        game.say(vpace_uapi::message::FromGame::Closed { swapchain });
        game.shown_at(vblank);
    }
    grid_at(&host, "feedback", 60.0);
}
