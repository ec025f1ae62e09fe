//! The corners in which the mode table alone would not hold the cap.

use super::*;
use PresentMode::{Fifo, Immediate, Mailbox};
use vpace_uapi::Generation;
use vpace_uapi::census::{GateKind, ModeSource};

fn ms(ms: i64) -> Span {
    Span::from_ms(ms)
}

fn in_container(mode: PresentMode) -> Settings {
    Settings {
        container_mode: Some(mode),
        ..Settings::default()
    }
}

#[test]
fn a_swapchain_changes_mode_live_or_lets_the_gate_follow() {
    for (live, at_rate) in [
        (true, (Fifo, GateKind::Off)),
        (false, (Mailbox, GateKind::Vsync)),
    ] {
        let mut game = Game::new(record("30", 60.0), in_container(Mailbox), Fifo, live);
        assert_eq!(game.pacing().gate, GateKind::Vsync);
        game.record = record("60", 60.0);
        let pacing = game.pacing();
        assert_eq!((pacing.declared, pacing.gate), at_rate);
        assert_eq!((pacing.row, pacing.pinned), (7, !live));
        game.record = record("30", 60.0);
        assert_eq!(game.pacing().declared, Mailbox);
    }
}

#[test]
fn a_swapchain_stuck_in_fifo_is_gated_only_below_the_displays_rate() {
    let mut game = Game::new(record("60", 60.0), in_container(Mailbox), Fifo, false);
    for (cap, gate) in [("30", GateKind::Vsync), ("90", GateKind::Off)] {
        game.record = record(cap, 60.0);
        let pacing = game.pacing();
        assert_eq!((pacing.declared, pacing.gate), (Fifo, gate));
        assert_eq!((pacing.source, pacing.pinned), (ModeSource::Guest, true));
    }
}

#[test]
fn mesas_variable_and_a_pin_from_below_win() {
    let settings = Settings {
        driver_mode: Some(Immediate),
        ..Settings::default()
    };
    let pacing = Game::new(record("60", 60.0), settings, Fifo, true).pacing();
    assert_eq!(
        (pacing.declared, pacing.source),
        (Immediate, ModeSource::Env)
    );
    assert_eq!(pacing.gate, GateKind::Vsync);

    let mut game = Game::switchable(record("30", 60.0), Mailbox);
    for (pin, declared) in [(Some(Fifo), Fifo), (None, Mailbox)] {
        game.present.pinned = pin;
        assert_eq!(game.pacing().declared, declared);
    }
}

#[test]
fn a_fifo_that_never_blocks_gets_the_gate_until_the_row_changes() {
    let mut game = Game::switchable(record("60", 60.0), Fifo);
    assert_eq!(game.pacing().gate, GateKind::Off);
    (0..6).for_each(|_| _ = game.pacing());
    for work in [ms(1), ms(2_000), ms(1)] {
        game.frame(work);
        let pacing = game.pacing();
        assert_eq!((pacing.gate, pacing.fifo_overran), (GateKind::Vsync, true));
    }
    game.record = record("off", 60.0);
    game.pacing();
    game.record = record("60", 60.0);
    assert_eq!(game.pacing().gate, GateKind::Off);
}

#[test]
fn an_honest_fifo_may_fill_its_queue_after_every_stall() {
    let mut game = Game::switchable(record("60", 60.5), Fifo);
    for _ in 0..10 {
        game.frame(ms(100));
        (0..IMAGES.requested).for_each(|_| _ = game.frame(Span::ZERO));
        (0..600).for_each(|_| _ = game.frame(Span::from_hz(60.5)));
    }
    assert_eq!(game.pacing().gate, GateKind::Off);
}

#[test]
fn a_burst_of_new_swapchains_does_not_gate_an_honest_fifo_for_good() {
    let mut game = Game::switchable(record("60", 60.0), Fifo);
    for _ in 0..4 {
        let earlier = std::mem::replace(
            &mut game.frame_loop,
            Game::switchable(game.record, Fifo).frame_loop,
        );
        game.frame_loop.inherit(&earlier);
        (0..IMAGES.requested).for_each(|_| _ = game.frame(Span::ZERO));
    }
    assert_eq!(game.pacing().gate, GateKind::Vsync);
    (0..120).for_each(|_| _ = game.frame(Span::from_hz(60.0)));
    assert_eq!(game.pacing().gate, GateKind::Off);
}

#[test]
fn refresh_less_a_few_goes_by_the_mode_and_not_by_the_fit() {
    let mut game = Game::switchable(record("refresh-3", 162.0), Mailbox);
    game.record.nominal_period = Some(Span::from_hz(165.0));
    assert_eq!(game.pacing().cap, "162".parse().ok());
}

#[test]
fn a_stopped_daemon_leaves_the_cap_to_the_clock_even_under_a_limiter() {
    let mut game = Game::switchable(record("30", 60.0), Mailbox);
    game.record.limiter = vpace_uapi::Limiter::Engaged { target_fps: 30 };
    game.record.expires = START;
    let pacing = game.pacing();
    assert_eq!((pacing.declared, pacing.gate), (Mailbox, GateKind::Clock));
}

#[test]
fn the_nominal_rate_decides_until_the_fit_has_settled() {
    let mut game = Game::new(record("60", 61.0), in_container(Mailbox), Fifo, true);
    game.record.nominal_period = Some(Span::from_hz(60.0));
    for (settled, row) in [(false, 7), (true, 8)] {
        game.record.settled = settled;
        assert_eq!(game.pacing().row, row);
    }
}

#[test]
fn the_records_cap_wins_over_the_variable() {
    let settings = Settings {
        cap: "30".parse().ok(),
        ..Settings::default()
    };
    let mut game = Game::new(Record::default(), settings, Mailbox, true);
    assert_eq!(game.pacing().cap, "30".parse().ok());
    game.record.cap = Some(Cap::Off);
    assert_eq!(game.pacing().cap, None);
}

#[test]
fn generation_with_no_cap_runs_at_a_share_of_the_refresh_rate() {
    for (mut record, interval) in [(record("off", 120.0), 25.0), (Record::default(), 50.0)] {
        record.generation = Generation::from_code(3).unwrap();
        let mut game = Game::switchable(record, Fifo);
        let gap = -(game.acquire(0) - game.acquire(1));
        assert!((gap.as_ms_f64() - interval).abs() < 0.001, "{gap:?}");
    }
}

#[test]
fn a_new_cap_binds_from_the_last_uncapped_frame() {
    let mut game = Game::switchable(record("off", 60.0), Mailbox);
    let last = game.acquire(0);
    game.record = record("30", 60.0);
    assert!(game.acquire(1) - last > ms(31));
}

#[test]
fn observing_changes_nothing() {
    let settings = Settings {
        observe: true,
        ..in_container(Mailbox)
    };
    let mut game = Game::new(record("30", 60.0), settings, Fifo, false);
    game.frame(ms(1));
    let present = game.frame(ms(1));
    assert_eq!(game.now, START + ms(2));
    assert_eq!((present.mode, present.wait), (Fifo, WaitRule::PassThrough));
    assert!(game.steps.contains(&Step::AskForFence(2)));
    assert_eq!(game.pacing().row, 0);
}

#[test]
fn only_a_swapchain_turned_to_mailbox_gets_more_images() {
    let count = |cap, settings: Settings, requested, max| {
        let images = ImageCounts { max, ..IMAGES };
        plan_swapchain(
            START,
            &record(cap, 60.0),
            &settings,
            requested,
            all_modes(),
            images,
        )
        .image_count
    };
    let strict = Settings {
        strict_image_count: true,
        ..in_container(Mailbox)
    };
    assert_eq!(count("30", in_container(Mailbox), Fifo, None), 4);
    assert_eq!(count("30", in_container(Mailbox), Fifo, Some(3)), 3);
    assert_eq!(count("30", strict, Fifo, None), 3);
    assert_eq!(count("30", in_container(Mailbox), Mailbox, None), 3);
    assert_eq!(count("off", in_container(Mailbox), Fifo, None), 3);
    assert_eq!(count("60", in_container(Mailbox), Fifo, None), 3);
}

#[test]
fn a_mode_that_the_surface_lacks_is_not_planned() {
    let (record, settings) = (record("30", 60.0), in_container(Immediate));
    let surface = [Fifo, Mailbox].into_iter().collect();
    assert_eq!(
        plan_swapchain(START, &record, &settings, Fifo, surface, IMAGES).mode,
        Fifo
    );
}

#[test]
fn who_answers_a_present_wait() {
    let wait = |cap, settings, requested| {
        (Game::new(record(cap, 60.0), settings, requested, true).frame(ms(1))).wait
    };
    let plain = Settings::default();
    assert_eq!(wait("off", plain, Mailbox), WaitRule::PassThrough);
    assert_eq!(wait("off", in_container(Fifo), Mailbox), WaitRule::AtCommit);
    assert_eq!(wait("30", in_container(Mailbox), Fifo), WaitRule::AtCommit);
    assert_eq!(wait("60", plain, Mailbox), WaitRule::AtCommit);
    assert_eq!(wait("60", plain, Fifo), WaitRule::Backstop(ms(100)));
    assert_eq!(wait("10", plain, Fifo), WaitRule::Backstop(ms(200)));
}
