//! The verdict on many seeded runs: how often it is fooled, and how often it finds a real gain.

use rand::{Rng, SeedableRng, rngs::SmallRng};
use serde_json::Value;

use super::verdict::{NATIVE, report, verdict};

const PAIRS: u64 = 200;

/// A game at 30 on 60 Hz, whose late frames come in bursts of up to `burst`.
#[derive(Clone, Copy, Debug)]
struct Game {
    frames: usize,
    late_share: f64,
    burst: u32,
    /// The log's column: 0 leaves the report to find the pace.
    cap: u32,
    has_shown_times: bool,
    /// The most that its latency wanders from one frame to the next.
    wander_ms: f64,
}

impl Game {
    fn play(&self, random: &mut SmallRng) -> String {
        let mut log =
            "vpace_log,cap,started_ms,presented_ms,shown_ms,gate_point,engine\n".to_owned();
        let (mut at, mut late, mut wandered) = (1000.0, 0u32, 0.0);
        let bursts = 2.0 * self.late_share / f64::from(self.burst + 1);
        for _ in 0..=self.frames {
            late = late.saturating_sub(1);
            if late == 0 && random.random_bool(bursts) {
                late = random.random_range(1..=self.burst);
            }
            wandered = 0.99 * wandered + self.wander_ms * random.random_range(-1.0..1.0);
            let delay = if late > 0 { 2.0 / 0.06 } else { 0.0 };
            at += 2.0 / 0.06 + delay;
            let started = at - 25.0 - delay - wandered - random.random_range(0.0..2.0);
            let shown = if self.has_shown_times {
                format!("{at:.3}")
            } else {
                String::new()
            };
            let presented = at - random.random_range(3.0..6.0);
            log += &format!(
                "2,{},{started:.3},{presented:.3},{shown},{NATIVE}\n",
                self.cap
            );
        }
        log
    }

    /// How many of the pairs of this game and `after` have a verdict that `counts`.
    fn pairs(&self, after: Game, counts: impl Fn(&Value) -> bool) -> u64 {
        let counted = (0..PAIRS).map(SmallRng::seed_from_u64).map(|mut random| {
            u64::from(counts(&verdict(&[
                &self.play(&mut random),
                &after.play(&mut random),
            ])))
        });
        let counted = counted.sum();
        println!(
            "{counted} of {PAIRS}: {self:?} and then {}",
            after.late_share
        );
        counted
    }
}

/// Each way in which evenness is judged.
fn games(late_share: f64, burst: u32) -> [Game; 3] {
    [(30, true), (0, true), (30, false)].map(|(cap, has_shown_times)| Game {
        frames: 500,
        late_share,
        burst,
        cap,
        has_shown_times,
        wander_ms: 0.0,
    })
}

fn has_a_winner(verdict: &Value) -> bool {
    let outcomes = ["evenness", "latency", "rate"].map(|part| &verdict[part]["outcome"]);
    outcomes.iter().any(|&it| it != "same" && it != "unknown")
}

#[test]
fn equal_runs_seldom_get_a_winner() {
    for (late_share, burst) in [(0.01, 1), (0.08, 1), (0.02, 10), (0.1, 10)] {
        for game in games(late_share, burst) {
            assert!(game.pairs(game, has_a_winner) <= PAIRS / 20, "{game:?}");
        }
    }
}

#[test]
fn nor_do_the_shortest_runs_or_those_that_wander() {
    let [game, ..] = games(0.1, 10);
    let short = Game {
        frames: 200,
        ..game
    };
    let wandering = Game {
        late_share: 0.0,
        wander_ms: 0.5,
        frames: 1000,
        ..game
    };
    for game in [short, wandering] {
        assert!(game.pairs(game, has_a_winner) <= PAIRS / 20, "{game:?}");
    }
}

#[test]
fn a_fall_in_late_frames_is_found() {
    for (before, after) in games(0.08, 1).into_iter().zip(games(0.005, 1)) {
        let found = |it: &Value| it["evenness"]["outcome"] == "better" && it["helped"] == "yes";
        assert!(before.pairs(after, found) >= PAIRS * 95 / 100, "{before:?}");
    }
}

#[test]
fn the_advised_length_settles_it() {
    let ([before, ..], [after, ..]) = (games(0.08, 1), games(0.04, 1));
    let (mut advised, mut settled) = (0, 0);
    for mut random in (0..40).map(SmallRng::seed_from_u64) {
        let mut play = |frames| [before, after].map(|it| Game { frames, ..it }.play(&mut random));
        let [first, second] = play(500);
        let Some(seconds) = verdict(&[&first, &second])["evenness"]["needs_s"].as_f64() else {
            continue;
        };
        assert!(
            report(&[&first, &second])
                .table()
                .contains("min would settle it")
        );
        let [first, second] = play(30 * seconds as usize);
        advised += 1;
        settled += u32::from(verdict(&[&first, &second])["evenness"]["outcome"] == "better");
    }
    println!("{settled} of {advised} settled");
    assert!(advised >= 10 && 3 * settled >= 2 * advised);
}
