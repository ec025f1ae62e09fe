//! A trial: vpace's pacing against a plain limiter's, in one game, in short blocks. It reads no clock.
//!
//! The blocks come in pairs, one of each arm in random order, so that a change of scene hits both. How
//! well a plain limiter does depends on its phase against the display, so each pair has another.

mod block;
mod figure;
mod plot;

pub use block::Block;
pub use figure::{Figure, Interval, Winner};

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use serde::Serialize;
use vpace_uapi::cadence::Cadence;
use vpace_uapi::controls::PLAIN_PHASES;
use vpace_uapi::{FrameTimes, Instant, Span};

/// After a switch, a translator's queue takes so many frames to fill or to drain.
const SETTLING_FRAMES: i64 = 9;
/// A block has at least as many again that count.
const FEWEST_FRAMES: i64 = 2 * SETTLING_FRAMES;
/// Frames this close to the next switch may be shown after it.
const LAST_FRAMES: i64 = 1;
/// A game under this share of its cap is held by no limiter.
const AT_THE_CAP: f64 = 0.93;

/// One block: its pair, which is also the plain limiter's phase, and whose turn it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub pair: u8,
    pub is_plain: bool,
}

impl Turn {
    /// All of a trial's, in order.
    pub fn all(seed: u64) -> Vec<Self> {
        let (mut random, mut pairs) = (
            SmallRng::seed_from_u64(seed),
            Vec::from_iter(0..PLAIN_PHASES),
        );
        pairs.shuffle(&mut random);
        let both = |pair| {
            let first = random.random_bool(0.5);
            [first, !first].map(|is_plain| Self { pair, is_plain })
        };
        pairs.into_iter().flat_map(both).collect()
    }

    pub fn phase(self) -> Option<u8> {
        self.is_plain.then_some(self.pair)
    }
}

/// What stays the same throughout.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// The cap's.
    pub interval: Span,
    /// `None` under variable refresh.
    pub period: Option<Span>,
    /// Frames are timed from before the game reads input.
    pub sees_input: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum CannotJudge {
    #[error("nothing here tells when its frames are shown, though its cap still works")]
    NoShownTimes,
    #[error("it is paused or hidden for much of the time; keep playing throughout")]
    NoFrames,
    #[error("it runs at {fps:.0} fps, under its cap of {cap:.0}; set a cap that it reaches")]
    UnderCap { fps: f64, cap: f64 },
}

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub sentence: String,
    pub cap: f64,
    pub uneven_percent: Figure,
    /// These two are `None` where the game's input is out of sight.
    pub animation_error_ms: Option<Figure>,
    pub latency_ms: Option<Figure>,
    /// In the order in which they were played.
    pub blocks: Vec<Block>,
}

impl Terms {
    /// How long each block is to be, if the trial should take `whole`.
    pub fn block_length(&self, whole: Span) -> Span {
        (whole / (2 * i64::from(PLAIN_PHASES))).max(self.interval * FEWEST_FRAMES)
    }

    /// Scores those of one swapchain's `frames` that started well inside these times.
    pub fn block(&self, turn: Turn, [from, to]: [Instant; 2], frames: &[FrameTimes]) -> Block {
        let counted = from + self.interval * SETTLING_FRAMES..to - self.interval * LAST_FRAMES;
        let frames = Vec::from_iter(frames.iter().filter(|it| counted.contains(&it.started)));
        Block::of(
            turn,
            counted,
            &frames,
            Cadence::new(self.interval, self.period),
        )
    }

    /// Whether these blocks, of a trial that may still be running, can be compared at all.
    pub fn check(&self, blocks: &[Block]) -> Result<(), CannotJudge> {
        let most = |is: fn(&Block) -> bool| {
            blocks.iter().filter(|it| is(it)).count() * 4 >= blocks.len() * 3
        };
        let mut rates = Vec::from_iter(
            blocks
                .iter()
                .filter(|it| !it.is_plain)
                .flat_map(|it| it.fps),
        );
        rates.sort_by(f64::total_cmp);
        let cap = self.interval.as_hz();
        match rates.get(rates.len() / 2) {
            Some(&fps) if fps < cap * AT_THE_CAP => Err(CannotJudge::UnderCap { fps, cap }),
            _ if !most(|it| it.fps.is_some() && !it.is_hidden) => Err(CannotJudge::NoFrames),
            _ if !most(|it| it.uneven_percent.is_some()) => Err(CannotJudge::NoShownTimes),
            _ => Ok(()),
        }
    }

    pub fn judge(&self, blocks: Vec<Block>) -> Result<Outcome, CannotJudge> {
        self.check(&blocks)?;
        let timed = |figure: Option<Figure>| figure.filter(|_| self.sees_input);
        let uneven_percent =
            Figure::of(&blocks, |it| it.uneven_percent, 0.5).ok_or(CannotJudge::NoFrames)?;
        let animation_error_ms = timed(Figure::of(&blocks, |it| it.animation_error_ms, 0.1));
        let latency_ms = timed(Figure::of(&blocks, |it| it.latency_ms, 1.0));
        Ok(Outcome {
            sentence: sentence([Some(uneven_percent), animation_error_ms, latency_ms]),
            cap: (self.interval.as_hz() * 100.0).round() / 100.0,
            uneven_percent,
            animation_error_ms,
            latency_ms,
            blocks,
        })
    }
}

fn sentence([uneven, animation, latency]: [Option<Figure>; 3]) -> String {
    let words = |figure: Option<Figure>, better, worse, unit| {
        let Figure {
            vpace,
            plain,
            winner,
        } = figure?;
        let word = if winner? == Winner::Vpace {
            better
        } else {
            worse
        };
        Some(format!(
            "{word} ({:.1} against {:.1} {unit})",
            vpace.mean, plain.mean
        ))
    };
    let smoothness = words(uneven, "smoother", "less smooth", "% uneven frames").or(words(
        animation,
        "steadier in its motion",
        "less steady in its motion",
        "ms of error",
    ));
    let speed = words(latency, "quicker to respond", "slower to respond", "ms");
    match Vec::from_iter([smoothness, speed].into_iter().flatten()).join(" and ") {
        found if found.is_empty() => {
            "This trial found no clear difference between vpace and a plain limiter.".into()
        }
        found => format!("Beside a plain limiter, vpace made this game {found}."),
    }
}

impl Outcome {
    /// Each figure under its name for people.
    pub fn figures(&self) -> [(&'static str, Option<Figure>); 3] {
        [
            ("Uneven frames, %", Some(self.uneven_percent)),
            ("Animation error, ms", self.animation_error_ms),
            ("Latency, ms", self.latency_ms),
        ]
    }

    /// For a sign on the screen, whose letters differ in width.
    pub fn brief(&self) -> String {
        let line = |(name, figure): (_, Option<Figure>)| match figure {
            Some(it) => format!("\n{name}: vpace {}, plain {}", it.vpace, it.plain),
            None => format!("\n{name}: not measured"),
        };
        self.sentence.clone() + &self.figures().map(line).concat()
    }

    pub fn table(&self) -> String {
        let mut text = format!(
            "{}\n\n{:21}{:24}plain limiter\n",
            self.sentence, "", "vpace"
        );
        for (name, figure) in self.figures() {
            text += &match figure {
                Some(it) => format!("{name:21}{:24}{}\n", it.vpace.to_string(), it.plain),
                None => {
                    format!("{name:21}not measured: vpace cannot see when this game reads input\n")
                }
            };
        }
        text + &format!(
            "\nBoth at a cap of {}. Brackets hold the true figure 19 times in 20.\n",
            self.cap
        )
    }
}
