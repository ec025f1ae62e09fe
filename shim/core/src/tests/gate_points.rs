//! The order of a call's steps, and which call a frame waits in.

use super::*;
use PresentMode::Mailbox;
use vpace_uapi::client::GatePoint;

const INTERVAL: Span = Span::from_ms(20);
const WORK: Span = Span::from_ms(5);

/// One thread of this engine, capped at 50 on the clock.
fn game(api: Api, engine: Engine) -> Game {
    let mut game = Game::switchable(record("50", 60.0), Mailbox);
    (game.record.note, game.present.thread) = (None, 0);
    let settings = Settings::default();
    let plan = plan_swapchain(START, &game.record, &settings, Mailbox, all_modes(), IMAGES);
    let abilities = Abilities {
        api,
        engine,
        ..abilities(Mailbox, true)
    };
    game.frame_loop = FrameLoop::new(&settings, Mailbox, plan, abilities);
    game
}

impl Game {
    fn gate_point(&self) -> GatePoint {
        self.frame_loop.details().gate_point.unwrap()
    }

    /// How long the call takes.
    fn time(&mut self, call: Call) -> Span {
        let began = self.now;
        self.run(call, Outcome::Presented) - began
    }
}

#[test]
fn a_present_times_the_frame_then_goes_down_then_reports_and_waits_last() {
    let mut game = game(Api::Vulkan, Engine::Native);
    (0..5).for_each(|_| _ = game.frame(WORK));
    let started = game.now;
    assert_eq!(game.acquire(0), started);
    assert_eq!(game.steps, [Step::Acquire, Step::Return]);
    let order = game.present(0);
    let steps = [
        Step::Collect,
        Step::AskForFence(6),
        Step::Present(order),
        Step::Collect,
        Step::Report,
        Step::WaitUntil(started + INTERVAL),
        Step::Collect,
        Step::Return,
    ];
    assert_eq!(game.steps, steps);
    assert_eq!(game.gate_point(), GatePoint::Present);
}

#[test]
fn a_game_that_holds_two_images_or_uses_two_threads_waits_in_the_acquire() {
    let mut game = game(Api::Vulkan, Engine::Native);
    game.acquire(0);
    for image in 1..9 {
        let asked = game.now;
        assert_eq!(game.acquire(image) - asked, INTERVAL);
        game.present(image - 1);
    }
    game.present(8);
    game.present.thread = 1;
    (0..8).for_each(|_| _ = game.frame(WORK));
    assert_eq!(game.gate_point(), GatePoint::Acquire);
}

#[test]
fn an_acquire_that_cannot_wait_leaves_the_wait_to_the_present() {
    let mut game = game(Api::Vulkan, Engine::Dxvk);
    game.frame(Span::ZERO);
    for frame in 1..9 {
        let asked = game.now;
        assert_eq!(
            game.run(Call::acquire(0, asked + WORK), Outcome::Image(0)),
            asked
        );
        game.present(0);
        assert_eq!(game.now, START + INTERVAL * frame);
    }
}

#[test]
fn a_swap_returns_late_from_the_first_frame_on() {
    let mut game = game(Api::OpenGl, Engine::Native);
    for frame in 1..5 {
        game.present(0);
        assert_eq!(game.now, START + INTERVAL * frame);
    }
    assert_eq!(game.gate_point(), GatePoint::Swap);
}

#[test]
fn a_translators_present_wait_starts_one_frame_for_each_id() {
    let mut game = game(Api::Vulkan, Engine::Vkd3d);
    game.frame(Span::ZERO);
    for id in 1..9 {
        assert_eq!(
            game.time(Call::present_wait(id, game.now)),
            Span::ZERO,
            "a poll"
        );
        assert_eq!(game.time(Call::present_wait(id, Instant::NEVER)), INTERVAL);
        assert_eq!(
            game.time(Call::present_wait(id, Instant::NEVER)),
            Span::ZERO,
            "again"
        );
        game.frame(Span::ZERO);
        assert_eq!(game.now, START + INTERVAL * id as i64);
    }
    assert_eq!(game.gate_point(), GatePoint::PresentWait);
    (0..8).for_each(|_| _ = game.frame(Span::ZERO));
    assert_eq!(
        (game.gate_point(), game.now),
        (GatePoint::Acquire, START + INTERVAL * 16)
    );
}

#[test]
fn repeated_sleeps_and_ones_with_no_present_keep_the_rate_and_the_frames_own_input() {
    let mut game = game(Api::Vulkan, Engine::Native);
    for id in 0..12 {
        game.time(Call::latency_sleep());
        if id > 0 {
            assert_eq!(game.time(Call::latency_sleep()), Span::ZERO);
        }
        let input = game.now + Span::from_ms(1);
        assert_eq!(input, START + INTERVAL * id as i64 + Span::from_ms(1));
        game.now = input;
        game.frame_loop.input_marker(input, id);
        if id % 4 != 2 {
            game.present.id = Some(id);
            game.frame(WORK);
            let frame = game.frame_loop.take_finished(Instant::NEVER).unwrap();
            assert_eq!(
                (frame.times.started, frame.gate_point),
                (input, GatePoint::Marker)
            );
        }
    }
}

#[test]
fn sleeps_that_repeat_with_no_marker_keep_the_rate() {
    let mut game = game(Api::Vulkan, Engine::Native);
    let frame = |_| {
        (0..2).for_each(|_| _ = game.time(Call::latency_sleep()));
        game.frame(WORK);
        game.now
    };
    let ends = Vec::from_iter((0..40).map(frame));
    assert_eq!(ends[39] - ends[9], INTERVAL * 30);
}

#[test]
fn a_frame_that_is_never_presented_is_shed_where_ids_do_not_match() {
    let mut game = game(Api::Vulkan, Engine::Vkd3d);
    let mut behind = Span::ZERO;
    for id in 0..20 {
        game.time(Call::latency_sleep());
        let input = game.now;
        game.frame_loop.input_marker(input, id * 10_000 + 1);
        if id != 3 {
            game.frame(WORK);
            behind = input
                - game
                    .frame_loop
                    .take_finished(Instant::NEVER)
                    .unwrap()
                    .times
                    .started;
        }
    }
    assert_eq!(behind, Span::ZERO);
}

#[test]
fn a_swapchain_of_another_engine_has_habits_of_its_own() {
    let (mut native, mut translated) = (
        game(Api::Vulkan, Engine::Native),
        game(Api::Vulkan, Engine::Dxvk),
    );
    (0..5).for_each(|_| _ = native.frame(WORK));
    translated.frame_loop.inherit(&native.frame_loop);
    (0..5).for_each(|_| _ = translated.frame(WORK));
    assert_eq!(translated.gate_point(), GatePoint::Acquire);
}

#[test]
fn the_lower_of_the_players_cap_and_the_games_binds() {
    let mut game = game(Api::Vulkan, Engine::Native);
    for (own_ms, cap) in [(10, "50"), (25, "40")] {
        game.frame_loop.asks.own_cap = Some(Span::from_ms(own_ms));
        assert_eq!(game.pacing().cap, cap.parse().ok());
    }
}

#[test]
fn uncapped_frames_are_not_timed_and_are_all_counted() {
    let mut game = Game::switchable(record("off", 60.0), Mailbox);
    for frame in 1..=100 {
        let order = game.frame(Span::from_ms(1));
        assert_eq!(
            game.steps,
            [Step::Present(order), Step::Report, Step::Return]
        );
        let times = game.frame_loop.take_finished(START).unwrap().times;
        let started = START + Span::from_ms(frame as i64 - 1);
        assert_eq!((times.number, times.started), (frame, started));
    }
    assert_eq!(game.frame_loop.census().unwrap().counters.acquires, 100);
    game.record = record("30", 60.0);
    assert_eq!(game.pacing().cap, "30".parse().ok());
}

#[test]
fn a_window_that_another_leads_waits_nowhere() {
    let mut game = game(Api::Vulkan, Engine::Native);
    game.frame_loop.asks.is_led = true;
    (0..9).for_each(|_| _ = game.frame(WORK));
    assert_eq!(game.now, START + WORK * 9);
}
