//! The trial's schedule and its judge, on what the shim logs of a simulated game.

use crate::assert_near;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use vpace_report::trial::{Outcome, Terms, Turn, Winner};
use vpace_rt_tests::guest::{Shape, Work};
use vpace_rt_tests::sim::{Change, Setup, simulate};
use vpace_uapi::Span;

const TRIALS: u64 = 200;
const STEADY: Work = Work::Normal {
    mean: 10.0,
    deviation: 1.0,
};

fn game(work: Work) -> Setup {
    Setup::new(30.0, 60.1, work)
}

/// Steady work, in which this share of frames begins a stutter of up to `longest` frames.
fn stuttering(seed: u64, share: f64, longest: usize) -> Work {
    let (mut random, mut costs) = (SmallRng::seed_from_u64(seed), Vec::new());
    while costs.len() < 2000 {
        match random.random_bool(share) {
            true => costs.extend(
                (0..random.random_range(1..=longest)).map(|_| random.random_range(38.0..48.0)),
            ),
            false => costs.push(STEADY.cost(0, &mut random).as_ms_f64()),
        }
    }
    Work::Replay(costs.into())
}

/// `arm` says what changes as a block begins.
fn trial(mut setup: Setup, seed: u64, arm: impl Fn(Turn) -> Change) -> Outcome {
    let terms = Terms {
        interval: setup.period() * 2,
        period: Some(setup.period()),
        sees_input: true,
    };
    let (turns, length) = (Turn::all(seed), terms.block_length(Span::from_secs(60)));
    let start = |block: usize| 4.0 + block as f64 * length.as_ms_f64() / 1e3;
    setup.script = Vec::from_iter(
        turns
            .iter()
            .enumerate()
            .map(|(at, turn)| (start(at), arm(*turn))),
    );
    (setup.seed, setup.seconds) = (seed, start(turns.len()) + 1.0);
    let frames = Vec::from_iter(simulate(&setup).log.iter().map(|it| it.times));
    let block =
        |(at, turn)| terms.block(turn, [at, at + 1].map(start).map(Setup::instant), &frames);
    terms
        .judge(turns.into_iter().enumerate().map(block).collect())
        .unwrap()
}

#[test]
fn equal_arms_seldom_get_a_winner() {
    for (share, longest) in [(0.02, 1), (0.004, 10)] {
        let has_winner = |seed: &u64| {
            let outcome = trial(game(stuttering(*seed, share, longest)), *seed, |_| {
                Change::Plain(None)
            });
            (outcome.figures().iter()).any(|(_, figure)| figure.unwrap().winner.is_some())
        };
        let winners = (0..TRIALS).filter(has_winner).count();
        println!("stutters of up to {longest} frames: {winners} of {TRIALS} have a winner");
        assert!(winners as u64 * 20 <= TRIALS);
    }
}

#[test]
fn a_fall_from_8_to_half_a_percent_of_late_frames_is_found() {
    let outcomes = Vec::from_iter((0..TRIALS).map(|seed| {
        let work = [0.005, 0.08].map(|share| stuttering(seed, share, 1));
        trial(game(STEADY), seed, |turn| {
            Change::Work(work[usize::from(turn.is_plain)].clone())
        })
    }));
    let is_found = |it: &&Outcome| it.uneven_percent.winner == Some(Winner::Vpace);
    let found = outcomes.iter().filter(is_found).count();
    println!("{found} of {TRIALS}, as in: {}", outcomes[0].table());
    assert!(found as u64 * 100 >= TRIALS * 95);
}

/// Neither arm gains or loses by taking turns.
#[test]
fn each_arm_scores_as_it_does_in_a_whole_run_of_its_own() {
    for shape in [Shape::Serial, Shape::Dxvk] {
        let setup = game(STEADY).with(|it| it.game.shape = shape);
        let vpace = crate::means(&setup);
        let plain = crate::means(&setup.sleeping_after_present().unwrap());
        let outcomes =
            (0..20).map(|seed| trial(setup.clone(), seed, |turn| Change::Plain(turn.phase())));
        let outcomes = Vec::from_iter(outcomes);
        println!(
            "{shape:?}: {vpace:.2?} and {plain:.2?} alone\n{}",
            outcomes[0].table()
        );
        let mean = |figure: fn(&Outcome) -> f64| outcomes.iter().map(figure).sum::<f64>() / 20.0;
        assert_near(mean(|it| it.uneven_percent.vpace.mean), vpace[1], 0.5);
        assert_near(mean(|it| it.latency_ms.unwrap().vpace.mean), vpace[2], 1.0);
        // That peer sleeps on the game's thread, which in a translator is not the one that presents.
        if shape == Shape::Serial {
            assert_near(mean(|it| it.uneven_percent.plain.mean), plain[1], 2.0);
            assert_near(mean(|it| it.latency_ms.unwrap().plain.mean), plain[2], 1.0);
        }
        assert!(
            outcomes
                .iter()
                .all(|it| it.uneven_percent.winner != Some(Winner::Plain))
        );
    }
}
