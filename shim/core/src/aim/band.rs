//! Where the compositor latches, learnt from the vblanks that frames made and missed.
//!
//! A *lead* is how long before a vblank a frame was there to be latched.

use heapless::{HistoryBuf, Vec};
use vpace_uapi::Span;

/// Evidence must weigh this much to move an edge: two fresh frames that little speaks against.
const PROOF: f32 = 1.7;
/// What is left of a frame's weight after another has behaved the opposite way.
const DOUBT: f32 = 0.85;
/// What is left of it after each frame. It halves in 7,000, so an edge is tried again now and then.
const AGEING: f32 = 0.9999;

/// A frame ready `early` before a vblank surely makes it; one later than `late` surely does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edges {
    pub early: Span,
    pub late: Span,
}

impl Edges {
    /// gamescope's: a red zone of 1.65 ms, plus a draw of up to 3 ms. A compositor with a shorter
    /// period than that has only the period.
    pub fn usual(period: Span) -> Self {
        let early = Span::from_us(4_700).min(period);
        Self {
            early,
            late: early.scaled(1.65 / 4.7),
        }
    }

    /// For a compositor that could latch anywhere.
    pub fn unknown(period: Span) -> Self {
        Self {
            early: period,
            ..Self::usual(period)
        }
    }

    pub fn width(self) -> Span {
        self.early - self.late
    }
}

#[derive(Clone, Debug, Default)]
pub struct Band {
    pub period: Span,
    /// Misses that push the early edge out.
    early: Exceptions,
    /// Hits that push the late edge out, with their leads negated.
    late: Exceptions,
}

impl Band {
    pub fn new(period: Span) -> Self {
        Self {
            period,
            ..Self::default()
        }
    }

    pub fn edges(&self) -> Edges {
        let usual = Edges::usual(self.period);
        // An edge is put half a band beyond the evidence.
        let guard = usual.width() / 2;
        let early = self.early.proven.map_or(usual.early, |lead| lead + guard);
        let late = early - usual.width();
        let late =
            (self.late.proven).map_or(late, |lead| late.min((-lead - guard).max(Span::ZERO)));
        // Each vblank needs a stretch in which a frame is sure to get it.
        let widest = self.period.scaled(0.8);
        match self.early.proven {
            Some(_) => Edges {
                early,
                late: late.max(early - widest),
            },
            None => Edges {
                early: early.min(late + widest),
                late,
            },
        }
    }

    pub fn hit(&mut self, lead: Span) {
        self.early.contradict(lead);
        if lead < self.edges().late {
            self.late.add(-lead);
        }
    }

    pub fn miss(&mut self, lead: Span) {
        self.late.contradict(-lead);
        if lead > Edges::usual(self.period).early {
            self.early.add(lead);
        }
    }
}

/// Frames on the wrong side of an edge. A stalled compositor makes those too, so each counts only
/// as far as no frame with a lower value did the opposite, shortly before it or since.
#[derive(Clone, Debug, Default)]
struct Exceptions {
    /// The highest values and their weights, highest first.
    kept: Vec<(Span, f32), 16>,
    opposites: HistoryBuf<Span, 48>,
    /// The highest value that enough weight reaches.
    proven: Option<Span>,
}

impl Exceptions {
    fn add(&mut self, value: Span) {
        let against = self.opposites.iter().filter(|&&other| other <= value);
        let weight = against.fold(1.0, |weight, _| weight * DOUBT);
        let at = self.kept.partition_point(|&(other, _)| other > value);
        if at < self.kept.capacity() {
            self.kept.truncate(self.kept.capacity() - 1);
            // There is room now.
            let _ = self.kept.insert(at, (value, weight));
        }
        self.weigh();
    }

    fn contradict(&mut self, value: Span) {
        self.opposites.write(value);
        for (other, weight) in &mut self.kept {
            *weight *= if value <= *other { DOUBT } else { AGEING };
        }
        self.kept.retain(|&(_, weight)| weight > 0.05);
        self.weigh();
    }

    fn weigh(&mut self) {
        let mut sum = 0.0;
        self.proven = self.kept.iter().find_map(|&(value, weight)| {
            sum += weight;
            (sum >= PROOF).then_some(value)
        });
    }
}
