//! The fit: a vblank grid from timestamps, or the reason why there is none.
//!
//! It reads no clock and allocates nothing. With a grid, an update is a fixed handful of sums at
//! any refresh rate; while it looks for one, at most ten passes over the last 16 samples.

mod acquire;
mod follows;
mod history;
mod no_grid;
mod sample;
#[cfg(test)]
mod tests;
mod track;

pub use no_grid::NoGrid;
pub use sample::Sample;

use acquire::RECENT;
use follows::Follows;
use heapless::HistoryBuf;
use track::{Track, Verdict};
use vpace_uapi::{Grid, Instant, Span};

/// What may be expected of a source's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Nearly every vblank, with a nominal period.
    Vblanks,
    /// The same from an X server: where it names no rate, a steady counter gives one.
    X11,
    /// Only the vblanks at which a game's frames were shown.
    Feedback,
}

impl Kind {
    fn history(self) -> Span {
        match self {
            Self::Vblanks | Self::X11 => Span::from_secs(10),
            Self::Feedback => Span::from_secs(30),
        }
    }
}

/// A grid, and how far it can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lock {
    /// Anchored at the newest vblank.
    pub grid: Grid,
    /// When the source will count as silent, unless another sample fits before then.
    pub expires: Instant,
    /// The fit has [`Fit::SETTLED`] samples.
    pub settled: bool,
}

/// Counts since the fit was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub samples: u64,
    pub duplicates: u64,
    pub outliers: u64,
    pub locks: u64,
}

const SILENCE: Span = Span::from_secs(1);
/// A grid that misses this many of its last 32 samples is given up. It is under a half, because
/// a source at 1.5 periods hits a false grid every second time.
const MAX_MISSES: u32 = 14;
/// The standard error of the phase that a settled fit keeps: that of 10 s at 60 Hz with 0.3 ms noise.
const PHASE_ERROR_NS: f64 = 25e3;

#[derive(Clone, Debug)]
pub struct Fit {
    kind: Kind,
    track: Result<Track, NoGrid>,
    recent: HistoryBuf<Sample, RECENT>,
    /// One bit for each of the last 32 samples, newest lowest: set if it missed the grid.
    misses: u32,
    /// The last two gaps between samples.
    gaps: [Span; 2],
    nominal: Option<Span>,
    follows: Follows,
    counts: Counts,
}

impl Fit {
    pub const SETTLED: u64 = 64;
    /// A settled fit needs a sample at least this often, to notice a change soon.
    pub const LONGEST_GAP: Span = Span::from_ms(200);

    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            track: Err(NoGrid::NoSamples),
            recent: HistoryBuf::new(),
            misses: 0,
            gaps: [Span::ZERO; 2],
            nominal: None,
            follows: Follows::default(),
            counts: Counts::default(),
        }
    }

    pub fn push(&mut self, mut sample: Sample) {
        self.counts.samples += 1;
        sample.nominal = sample.nominal.filter(|it| Grid::PERIODS.contains(it));
        if let Some(&previous) = self.recent.recent() {
            let gap = sample.at - previous.at;
            if !same_mode(previous.nominal, sample.nominal) {
                self.lose(NoGrid::Locking);
            } else if gap == Span::ZERO {
                self.counts.duplicates += 1;
                return;
            } else if self.kind != Kind::Feedback && is_idle_tick(previous, sample) {
                self.lose(NoGrid::Blanked);
                self.recent.write(sample);
                return;
            } else if gap.abs() > self.kind.history() {
                self.lose(NoGrid::Locking);
            } else if gap > Span::ZERO {
                self.gaps = [gap, self.gaps[0]];
            }
        }
        self.nominal = sample.nominal.or(self.nominal);
        self.recent.write(sample);
        if sample.nominal.is_none() && self.kind != Kind::X11 {
            self.track = Err(NoGrid::NoNominal);
        } else if self.track.is_ok() {
            self.follow(sample);
        } else {
            self.adopt(self.search(RECENT));
        }
        if let (None, Ok(track)) = (sample.nominal, &self.track) {
            self.nominal = track.grid().map(Grid::period).or(self.nominal);
        }
    }

    /// A sample at which a frame was shown, and when the game had handed that frame over.
    pub fn push_shown(&mut self, sample: Sample, committed: Instant) {
        self.follows.push(sample, committed);
        self.push(sample);
    }

    /// How many vblanks apart samples may be, with no loss to the grid. A clean source needs few.
    pub fn stride(&self) -> u32 {
        let Ok(track) = &self.track else { return 1 };
        let has_just_missed = self.misses & 0b1111 != 0;
        if track.accepted() < Self::SETTLED || has_just_missed {
            return 1;
        }
        // A line through n points is off by 2σ/√n at its end.
        let needed = (2.0 * track.noise_ns() / PHASE_ERROR_NS).powi(2).max(1.0);
        // A quick display never needs more of them than a 60 Hz one gives.
        let gap =
            (self.kind.history().scaled(1.0 / needed)).clamp(Span::from_ms(17), Self::LONGEST_GAP);
        (track.grid()).map_or(1, |grid| (gap.ratio(grid.period()) as u32).max(1))
    }

    /// Forgets the grid, for a reason that the source knows. The nominal period stays.
    pub fn lose(&mut self, reason: NoGrid) {
        self.track = Err(reason);
        self.recent.clear();
        self.gaps = [Span::ZERO; 2];
    }

    /// The grid as of `now`, or why there is none.
    pub fn state(&self, now: Instant) -> Result<Lock, NoGrid> {
        let track = match (&self.track, self.recent.recent()) {
            (_, Some(last)) if self.follows.is_so() && now < last.at + self.patience() => {
                return Err(NoGrid::FollowsCommits);
            }
            (Ok(track), _) => track,
            (Err(NoGrid::Blanked), _) => return Err(NoGrid::Blanked),
            (_, Some(last)) if now >= last.at + self.patience() => return Err(NoGrid::Silent),
            (Err(reason), _) => return Err(*reason),
        };
        let expires = track.last().at + self.patience();
        if now >= expires {
            return Err(NoGrid::Silent);
        }
        if track.last().at > now + SILENCE {
            return Err(NoGrid::Future);
        }
        Ok(Lock {
            grid: track.grid().ok_or(NoGrid::Unsteady)?,
            expires,
            settled: track.accepted() >= Self::SETTLED,
        })
    }

    /// The last known nominal period, which outlasts the grid.
    pub fn nominal_period(&self) -> Option<Span> {
        self.nominal
    }

    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// How long the source may be silent.
    fn patience(&self) -> Span {
        match self.kind {
            Kind::Vblanks | Kind::X11 => SILENCE,
            // The shorter gap, so that one stall does not pass for the game's frame time.
            Kind::Feedback => SILENCE.max(self.gaps[0].min(self.gaps[1]) * 3),
        }
    }

    fn follow(&mut self, sample: Sample) {
        let Ok(track) = &mut self.track else { return };
        let after_silence = sample.at - track.last().at > SILENCE;
        let verdict = match track.offer(sample) {
            Verdict::Outlier if self.kind == Kind::Feedback => track.offer_by_time(sample),
            verdict => verdict,
        };
        match verdict {
            Verdict::Accepted => {
                self.misses <<= 1;
                if let Some(reason) = track.off_nominal(3.0) {
                    self.lose(reason);
                }
            }
            Verdict::Duplicate => self.counts.duplicates += 1,
            Verdict::Outlier | Verdict::Uncountable => {
                self.counts.outliers += 1;
                self.misses = self.misses << 1 | 1;
                if after_silence {
                    self.lose(NoGrid::Locking);
                    self.recent.write(sample);
                } else if self.misses.count_ones() >= MAX_MISSES {
                    self.adopt(self.search(RECENT));
                } else if let found @ Ok(_) = self.search(self.misses.trailing_ones() as usize) {
                    // The misses agree on a grid of their own: the display has moved.
                    self.adopt(found);
                }
            }
        }
    }

    /// Looks for a grid in the newest `count` samples.
    fn search(&self, count: usize) -> Result<Track, NoGrid> {
        let older = self.recent.len().saturating_sub(count);
        let mut samples: heapless::Vec<Sample, RECENT> =
            self.recent.oldest_ordered().skip(older).copied().collect();
        let found = acquire::search(&samples, self.kind.history());
        if found.is_ok() || self.kind != Kind::Feedback {
            return found;
        }
        // Some compositors count frames, not vblanks.
        samples.iter_mut().for_each(|sample| sample.sequence = None);
        acquire::search(&samples, self.kind.history()).or(found)
    }

    fn adopt(&mut self, found: Result<Track, NoGrid>) {
        self.counts.locks += u64::from(found.is_ok());
        self.track = found;
        self.misses = 0;
    }
}

/// Compositors round the period in different ways; 59.94 against 60 Hz is another mode.
fn same_mode(a: Option<Span>, b: Option<Span>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => (a - b).abs() <= (a / 2000).max(Span::from_us(1)),
        _ => a == b,
    }
}

/// An X server steps its counter once a second for a blanked screen or an off-screen window.
fn is_idle_tick(previous: Sample, sample: Sample) -> bool {
    track::counter_steps(previous, sample) == Some(1)
        && sample.at - previous.at > Span::from_ms(500)
}
