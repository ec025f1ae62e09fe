//! What a panel showed over one run.

use vpace_rt_tests::harness::{Game, median};
use vpace_rt_tests::panel::{Commit, score};
use vpace_uapi::{Instant, Span};

/// What one frame that misses its vblank costs: a long interval and a short one.
pub const ONE_MISS: usize = 2;

pub struct Stretch {
    pub commits: Vec<Commit>,
    pub period: Span,
}

impl Stretch {
    pub fn intervals(&self) -> Vec<u64> {
        score::intervals(self.commits.iter().copied())
    }

    pub fn discarded(&self) -> usize {
        let lost = |commit: &&Commit| commit.shown.is_none();
        self.commits.iter().filter(lost).count()
    }

    pub fn off_cadence(&self, cap: f64) -> usize {
        score::off_cadence(&self.intervals(), Span::from_hz(cap), self.period)
    }

    /// A test that expects faults asks this of the floor, as the machine's noise makes them too.
    pub fn is_mostly_even(&self, cap: f64) -> bool {
        self.off_cadence(cap) <= self.commits.len() / 10
    }

    /// With no more than one miss above the floor's, of which only one counts.
    pub fn is_as_even_as(&self, floor: &Self, cap: f64) -> bool {
        self.off_cadence(cap) <= floor.off_cadence(cap).min(ONE_MISS) + ONE_MISS
    }

    /// The median time from `game` reading its input to the vblank that showed the frame.
    pub fn latency_ms(&self, game: &Game) -> f64 {
        let frames = game.frames();
        median(self.commits.iter().filter_map(|commit| {
            let presented =
                frames.partition_point(|it| it.submitted_ns <= commit.committed.as_ns());
            // The game may have yet to record the newest.
            let [frame, _later] = frames.get(presented.checked_sub(1)?..)?.first_chunk()?;
            Some((commit.shown?.at - Instant::from_ns(frame.start_ns)).as_ms_f64())
        }))
    }

    /// Frames shown a second. It goes by when they came, which is finer than a vblank.
    pub fn fps(&self) -> f64 {
        let (first, last) = (self.first(), self.last());
        (last.committed - first.committed).as_hz() * self.intervals().len() as f64
    }

    pub fn is_near(&self, fps: f64) -> bool {
        (self.fps() / fps - 1.0).abs() < 0.015
    }

    /// From each shown commit to the latch that took it.
    pub fn margins(&self) -> Vec<Span> {
        let margin = |commit: &Commit| Some(commit.shown?.latch - commit.committed);
        self.commits.iter().filter_map(margin).collect()
    }

    pub fn first(&self) -> Commit {
        self.commits[0]
    }

    pub fn last(&self) -> Commit {
        self.commits[self.commits.len() - 1]
    }
}

impl std::fmt::Display for Stretch {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut counts = std::collections::BTreeMap::new();
        for vblanks in self.intervals() {
            *counts.entry(vblanks).or_insert(0) += 1;
        }
        let (fps, discarded) = (self.fps(), self.discarded());
        write!(
            f,
            "{fps:.2} fps, {discarded} discarded, intervals {counts:?}"
        )
    }
}
