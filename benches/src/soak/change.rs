//! What can change under a running game.

use rand::{Rng, seq::IndexedRandom};

const CAPS: [&str; 14] = [
    "off",
    "5",
    "20",
    "30",
    "40",
    "45",
    "48",
    "59.94",
    "60",
    "90",
    "120",
    "refresh",
    "refresh/2",
    "refresh-3",
];
const REFRESH_RATES: [f64; 7] = [40.0, 50.0, 59.97, 60.0, 90.0, 120.127, 143.9];

#[derive(Clone, Debug)]
pub enum Change {
    Cap(&'static str),
    Refresh(f64),
    /// A line for `vpace-guest --commands`.
    Game(String),
}

impl Change {
    pub fn random(rng: &mut impl Rng) -> Self {
        match rng.random_range(0..12) {
            0..2 => Self::Cap(pick(rng, &CAPS)),
            2 => Self::Refresh(pick(rng, &REFRESH_RATES)),
            3..6 => {
                // Mostly light, or the game would seldom press against its cap.
                let mean = pick(rng, &[2.0, 3.0, 4.0, 6.0, 9.0, 14.0, 22.0, 35.0]);
                Self::Game(format!(
                    "work {mean}+-{:.2}",
                    mean * rng.random_range(0.0..0.2)
                ))
            }
            6 => Self::Game(format!("stall {}", rng.random_range(20..300))),
            7 => Self::Game(format!("mode {}", pick(rng, &["fifo", "mailbox"]))),
            _ => Self::Game(format!(
                "remake {}",
                pick(rng, &["old", "fresh", "surface", "window"])
            )),
        }
    }
}

fn pick<T: Copy>(rng: &mut impl Rng, choices: &[T]) -> T {
    *choices.choose(rng).expect("there are choices")
}
