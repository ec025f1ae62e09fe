//! Where the compositor latches, learnt from the vblanks that frames made and missed.
//!
//! A *margin* is how long before a vblank a frame was there to be latched.

use crate::frame::Frame;
use heapless::{HistoryBuf, Vec};
use vpace_uapi::{Fate, Span};

/// Evidence must weigh this much to move an edge: two fresh frames that little speaks against.
const PROOF: f32 = 1.7;
/// What is left of a frame's weight after another has behaved the opposite way.
const DOUBT: f32 = 0.85;
/// What is left of it after each frame. It halves in 7,000, so an edge is tried again now and then.
const AGEING: f32 = 0.9999;

/// A frame ready `early` before a vblank surely makes it; one later than `late` surely does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edges {
    pub early: Span,
    pub late: Span,
}

impl Edges {
    /// gamescope's: a red zone of 1.65 ms, plus a draw of up to 3 ms. A compositor with a shorter
    /// period than that has only the period.
    pub fn usual(period: Span) -> Self {
        let early = Span::from_us(4_700).min(period);
        let late = early.scaled(1.65 / 4.7);
        Self { early, late }
    }

    pub fn width(self) -> Span {
        self.early - self.late
    }
}

#[derive(Clone, Debug, Default)]
pub struct Band {
    period: Span,
    /// Misses that push the early edge out.
    early: Exceptions,
    /// Hits that push the late edge out, with their margins negated.
    late: Exceptions,
}

impl Band {
    /// What was learnt at one rate says nothing of another.
    pub fn follow(&mut self, period: Span) {
        if (period - self.period).abs() > period / 50 {
            *self = Self::default();
            self.period = period;
        }
    }

    pub fn edges(&self) -> Edges {
        let usual = Edges::usual(self.period);
        // An edge is put half a band beyond the evidence.
        let guard = usual.width() / 2;
        let early = self.early.proven.map_or(usual.early, |it| it + guard);
        let late = early - usual.width();
        let late = (self.late.proven).map_or(late, |it| late.min((-it - guard).max(Span::ZERO)));
        // Each vblank needs a stretch in which a frame is sure to get it.
        let widest = self.period.scaled(0.8);
        let (early, late) = match self.early.proven {
            Some(_) => (early, late.max(early - widest)),
            None => (early.min(late + widest), late),
        };
        Edges { early, late }
    }

    /// Does nothing until the last of the frame's times is in. `carries` says that the compositor
    /// has the mailbox hold.
    pub fn learn(&mut self, frame: &Frame, before: Option<&Frame>, carries: bool) {
        let Some((vblank, arrived)) = frame.vblank.zip(frame.arrived()) else {
            return;
        };
        let made_by = vblank - arrived;
        self.early.contradict(made_by);
        if made_by < self.edges().late {
            self.late.add(-made_by);
        }
        let replaced = before.filter(|before| before.fate == Fate::Discarded);
        let first_there = (replaced.and_then(Frame::arrived)).map_or(arrived, |it| it.min(arrived));
        let missed_by = vblank - self.period - first_there;
        // One that waited its turn says nothing about the latch, and none is two periods early.
        let waited = frame.follows_directly && (carries || frame.waits_for_vblank);
        if !waited && missed_by < self.period * 2 {
            self.late.contradict(-missed_by);
            if missed_by > Edges::usual(self.period).early {
                self.early.add(missed_by);
            }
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
