//! Lets an uncapped game's frames go straight to the driver, and tells the pacer of them later.
//!
//! The layer's code and state are cold at every frame, so several frames in a row cost it little
//! more than one.

use crate::pacing::{Present, WaitRule};
use ash::vk;
use heapless::Deque;
use vpace_uapi::{Cap, Fate, Generation, Instant, PresentMode, Record, Shown, Span};

/// One shown time this often keeps the daemon's grid.
const LONGEST: Span = Span::from_ms(200);
/// A young fit cannot count the vblanks in a gap of twice as many.
const MOST_VBLANKS: i64 = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passed {
    Granted { at: Instant, image: u32 },
    Presented { at: Instant, image: u32 },
}

/// All that can give the layer something to do to an uncapped frame.
#[derive(Clone, Copy, PartialEq)]
pub struct Terms {
    cap: Option<Cap>,
    container_mode: Option<PresentMode>,
    generation: Generation,
    chained: Option<vk::PresentModeKHR>,
}

impl Terms {
    pub fn new(record: &Record, chained: Option<vk::PresentModeKHR>) -> Self {
        Self {
            cap: record.cap,
            container_mode: record.container_mode,
            generation: record.generation,
            chained,
        }
    }
}

#[derive(Default)]
pub struct Coast {
    /// Those of the last present that the pacer saw, if there was nothing to do to it.
    terms: Option<Terms>,
    until: Instant,
    passed: Deque<Passed, 32>,
}

impl Coast {
    /// The pacer has seen a present, which the layer did or did not give a mode of its own.
    pub fn decided(&mut self, terms: Terms, present: Present, names_mode: bool) {
        let idle = !present.measure_ready && !names_mode && present.wait == WaitRule::PassThrough;
        self.terms = idle.then_some(terms);
    }

    /// Goes on once a frame has been shown, or there is no way to hear of one.
    pub fn heard(&mut self, now: Instant, fate: Fate) {
        self.until = match fate {
            Fate::Discarded => self.until,
            Fate::Shown(Shown {
                refresh: Some(period),
                ..
            }) => now + period.min(LONGEST / MOST_VBLANKS) * MOST_VBLANKS,
            _ => now + LONGEST,
        };
    }

    pub fn allows(&self, now: Instant, terms: Terms) -> bool {
        now < self.until && self.terms == Some(terms)
    }

    /// False if the pacer must hear of it now.
    pub fn defer(&mut self, event: Passed) -> bool {
        self.terms.is_some() && self.passed.push_back(event).is_ok()
    }

    pub fn take(&mut self) -> Option<Passed> {
        self.passed.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lasts_only_while_nothing_changes_and_nothing_is_to_be_done() {
        let (start, record) = (Instant::from_ns(1), Record::default());
        let terms = Terms::new(&record, None);
        let idle = Present {
            frame: 1,
            mode: PresentMode::Mailbox,
            capped: false,
            measure_ready: false,
            wait: WaitRule::PassThrough,
        };
        let after = |present, names_mode| {
            let mut coast = Coast::default();
            coast.decided(terms, present, names_mode);
            coast.heard(start, Fate::Unknown);
            coast
        };
        let coast = after(idle, false);
        assert!(coast.allows(start + LONGEST / 2, terms));
        assert!(!coast.allows(start + LONGEST, terms));

        let mut changed = [record; 3];
        changed[0].cap = "30".parse().ok();
        changed[1].container_mode = Some(PresentMode::Fifo);
        changed[2].generation = Generation::from_code(2).unwrap();
        for record in changed {
            assert!(!coast.allows(start, Terms::new(&record, None)));
        }
        let chained = Some(vk::PresentModeKHR::FIFO);
        assert!(!coast.allows(start, Terms::new(&record, chained)));

        let mut busy = [(idle, false); 3];
        busy[0].0.measure_ready = true;
        busy[1].0.wait = WaitRule::AtCommit;
        busy[2].1 = true;
        for (present, names_mode) in busy {
            assert!(!after(present, names_mode).allows(start, terms));
        }
    }
}
