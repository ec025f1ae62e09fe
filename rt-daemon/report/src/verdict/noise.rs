//! How far a run's mean may lie from that of another run just like it.
//!
//! Late frames come in bursts and scenes change slowly, so single frames are no independent
//! samples. The means of long blocks nearly are, and what is left of their likeness is allowed for.

use crate::statistics::mean;

const BLOCKS: usize = 20;
/// With fewer, a block would be shorter than a burst.
pub const FEWEST_FRAMES: usize = 10 * BLOCKS;
/// Student's t for 99 % with `BLOCKS - 1` degrees of freedom. A verdict has three comparisons, so
/// at most 3 % of equal runs get a winner.
const ERRORS_IN_A_MARGIN: f64 = 2.86;
/// At this, the whole run counts as one sample.
const MOST_ALIKE: f64 = 0.9;

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: f64,
    /// The standard error.
    pub error: f64,
}

impl Estimate {
    /// Takes a value for each frame, in order.
    pub fn of(values: &[f32]) -> Self {
        let (whole, edge) = (mean(values), |block| block * values.len() / BLOCKS);
        let apart: [f64; BLOCKS] =
            std::array::from_fn(|block| mean(&values[edge(block)..edge(block + 1)]) - whole);
        let squares: f64 = apart.iter().map(|it| it * it).sum();
        let with_next: f64 = apart.windows(2).map(|two| two[0] * two[1]).sum();
        // Over so few blocks, a likeness of r is measured as about 0.85 r - 0.05.
        let alike = ((with_next / squares.max(1e-12) + 0.05) / 0.85).clamp(0.0, MOST_ALIKE);
        let samples = BLOCKS as f64 * (1.0 - alike) / (1.0 + alike);
        Self {
            mean: whole,
            error: (squares / (BLOCKS - 1) as f64 / samples).sqrt(),
        }
    }

    /// For frames that each count as `worth`, or as nothing.
    pub fn of_flags(flags: impl Iterator<Item = bool>, worth: f64) -> Self {
        Self::of(&Vec::from_iter(
            flags.map(|flag| f32::from(flag) * worth as f32),
        ))
    }

    /// The largest difference between two means that their noise explains.
    pub fn margin(self, other: Self) -> f64 {
        ERRORS_IN_A_MARGIN * (self.error.powi(2) + other.error.powi(2)).sqrt()
    }
}
