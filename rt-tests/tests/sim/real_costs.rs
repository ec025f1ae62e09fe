//! Costs like real games', beside MangoHud's two limiters, and what a jolt leaves behind.

use super::*;
use vpace_rt_tests::guest::Work;
use vpace_rt_tests::sim::{Change, Limiter};

/// Off cadence, animation error and latency, over games that the lead was not tuned on.
fn over_games(setup: impl Fn(Setup) -> Setup) -> [f64; 3] {
    let cells = [(30.0, 60.1, 12.0), (60.0, 120.127, 9.0)];
    let scores = Vec::from_iter((100..120).flat_map(|seed| {
        cells.map(|(fps, hz, mean)| {
            simulate(&setup(Setup::new(fps, hz, Work::like_a_game(mean, seed)))).score()
        })
    }));
    let figures: [fn(&Score) -> f64; 3] = [
        |it| it.off_cadence_percent,
        |it| it.animation_error_ms,
        |it| it.latency_ms,
    ];
    figures.map(|figure| scores.iter().map(figure).sum::<f64>() / scores.len() as f64)
}

#[test]
fn real_games_are_smoother_than_under_either_limiter_and_as_quick_as_the_quicker() {
    let early = |setup: Setup| {
        let limiter = Limiter::Early(setup.cap.interval(None).unwrap());
        (setup.sleeping_after_present().unwrap()).with(|it| it.game.limiter = limiter)
    };
    let [ours, early, late] = [
        over_games(|it| it),
        over_games(early),
        over_games(|it| it.sleeping_after_present().unwrap()),
    ];
    println!("ours {ours:.3?}, early {early:.3?}, late {late:.3?}");
    assert!(ours[0] <= early[0] / 2.0 && ours[1] <= early[1] / 2.0 && ours[2] <= late[2] + 2.5);
}

/// Tenfold costs for a while, a suspend, and a minute with no present.
#[test]
fn two_seconds_after_a_jolt_it_paces_as_if_freshly_started() {
    let (light, heavy) = (scenarios::normal(5.0, 0.3), scenarios::normal(50.0, 3.0));
    for (fps, hz) in [(30.0, 60.0), (60.0, 120.0)] {
        let calm = Setup::new(fps, hz, light.clone()).with(|it| it.seconds = 75.0);
        let tenfold = |length: f64| {
            vec![
                (4.0, Change::Work(heavy.clone())),
                (4.0 + length, Change::Work(light.clone())),
            ]
        };
        let jolts = [
            (tenfold(0.3), None),
            (tenfold(5.0), None),
            (Vec::new(), "100:60000".parse().ok()),
        ];
        for (script, hitch) in jolts {
            let over = script.last().map_or(60.0 + 101.0 / fps, |it| it.0);
            let jolted = calm
                .clone()
                .with(|it| (it.script, it.game.hitch) = (script, hitch));
            for setup in shaped(&jolted) {
                let calm = calm.clone().with(|it| it.game.shape = setup.game.shape);
                let [after, fresh] = [&setup, &calm]
                    .map(|it| Score::of(simulate(it).during(over + 2.0..over + 6.0)));
                let label = format!("{:?}, {fps}, {over}: {after:?} {fresh:?}", setup.game.shape);
                assert!(
                    (after.latency_ms - fresh.latency_ms).abs() < 0.6
                        && after.off_cadence_percent == 0.0,
                    "{label}"
                );
            }
        }
    }
}
