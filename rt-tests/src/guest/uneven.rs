//! Costs that no one bell curve describes, as real games have them.

use clap::ValueEnum;
use rand::Rng;

/// Each is scaled to the cap's interval, I.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Uneven {
    /// A random quarter of the frames cost 0.85 I, the rest 0.2 I
    Bimodal,
    /// Each eighth costs 0.85 I, the rest 0.25 I
    Every8,
    /// Each fourth costs 1.3 I, the rest 0.4 I
    Over4,
    /// 120 frames of 0.2 I, then 120 of 0.75 I
    Scenes,
    /// Each 45th costs 0.72 I, the rest 0.3 I
    Rare,
    /// Log-normal, with a median of 0.35 I
    Longtail,
    /// 0.95 I, swinging slowly by 0.15 I
    Brink,
}

impl Uneven {
    /// A frame's cost, in intervals.
    pub(super) fn share(self, frame: u64, random: &mut impl Rng) -> f64 {
        let ends_run_of = |frames: u64| frame % frames == frames - 1;
        let either = |is_heavy, heavy, light| if is_heavy { heavy } else { light };
        match self {
            Self::Bimodal => either(random.random_bool(0.25), 0.85, 0.2),
            Self::Every8 => either(ends_run_of(8), 0.85, 0.25),
            Self::Over4 => either(ends_run_of(4), 1.3, 0.4),
            Self::Scenes => either(frame % 240 >= 120, 0.75, 0.2),
            Self::Rare => either(ends_run_of(45), 0.72, 0.3),
            Self::Longtail => {
                let normal: f64 = random.sample(rand_distr::StandardNormal);
                0.35 * (0.45 * normal).exp()
            }
            Self::Brink => 0.95 + 0.15 * (frame as f64 / 50.0).sin(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{SeedableRng, rngs::SmallRng};

    #[test]
    fn the_heavy_frames_come_when_they_should() {
        let above = |kind: Uneven, share, frames| {
            let mut random = SmallRng::seed_from_u64(1);
            Vec::from_iter((0..frames).filter(|&n| kind.share(n, &mut random) > share))
        };
        assert_eq!(above(Uneven::Every8, 0.8, 20), [7, 15]);
        assert_eq!(above(Uneven::Over4, 1.0, 10), [3, 7]);
        assert_eq!(above(Uneven::Rare, 0.7, 100), [44, 89]);
        assert_eq!(above(Uneven::Scenes, 0.7, 360), Vec::from_iter(120..240));
        assert_eq!(above(Uneven::Brink, 1.0, 314), Vec::from_iter(17..141));
    }
}
