//! Frame costs with the statistics of uncapped captures of commercial games.
//!
//! In those, the 99th percentile is 5 to 29 % above the mean. A frame differs from the one before by 2
//! to 16 % of the mean, most often by 3 to 8 %. About half have a rare frame of 2 to 9 times the mean.

use rand::{Rng, SeedableRng, rngs::SmallRng};
use rand_distr::StandardNormal;

const FRAMES: usize = 6_000;
/// A scene's weight changes over about this many frames.
const SCENE: f64 = 150.0;
const RARE: f64 = 1.0 / 1_500.0;

/// In ms. Each seed is another game.
pub fn costs(mean: f64, seed: u64) -> Vec<f64> {
    let random = &mut SmallRng::seed_from_u64(seed);
    // For normal noise a frame differs from the one before by 1.13 deviations.
    let noise = 0.02 * 4.5f64.powf(random.random()) / 1.13;
    let (swing, hitches) = (
        random.random_range(0.02..0.07),
        random.random_bool(8.0 / 14.0),
    );
    let mut scene = 0.0;
    let cost = |_| {
        let [drift, jitter]: [f64; 2] = [(); 2].map(|()| random.sample(StandardNormal));
        scene += drift * (2.0 / SCENE).sqrt() - scene / SCENE;
        match hitches && random.random_bool(RARE) {
            true => mean * random.random_range(2.0..9.0),
            false => mean * (1.0 + swing * scene + noise * jitter).max(0.1),
        }
    };
    (0..FRAMES).map(cost).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_game_is_within_the_range_of_the_captures() {
        let mut with_hitches = 0;
        for seed in 0..28 {
            let mut costs = costs(10.0, seed);
            let mean = costs.iter().sum::<f64>() / FRAMES as f64;
            let steps = costs.windows(2).map(|two| (two[1] - two[0]).abs());
            let step = steps.sum::<f64>() / FRAMES as f64 / mean;
            costs.sort_by(f64::total_cmp);
            let tail = costs[FRAMES * 99 / 100] / mean - 1.0;
            assert!(
                (0.02..0.16).contains(&step) && (0.05..0.29).contains(&tail),
                "{seed}: {step} {tail}"
            );
            with_hitches += u32::from(costs[FRAMES - 1] > 2.0 * mean);
        }
        assert!((10..22).contains(&with_hitches), "{with_hitches}");
    }
}
