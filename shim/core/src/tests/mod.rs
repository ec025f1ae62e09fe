mod binding;
mod census;
mod properties;
mod table;

use super::*;
use vpace_uapi::census::Pacing;
use vpace_uapi::{Grid, Instant, Record, Span, VsyncNote};

const START: Instant = Instant::from_ns(1_000_000_000_000);
const IMAGES: ImageCounts = ImageCounts {
    requested: 3,
    min: 2,
    max: None,
};

fn all_modes() -> ModeSet {
    PresentMode::ALL.iter().copied().collect()
}

fn note(hz: f64, anchor: Instant) -> VsyncNote {
    VsyncNote {
        vblanks: Grid::new(anchor, Span::from_hz(hz)).unwrap(),
        stamp_lead: Some(Span::from_ms(2)),
        generation_lead: Span::ZERO,
    }
}

fn record(cap: &str, hz: f64) -> Record {
    Record {
        note: Some(note(hz, START)),
        expires: Instant::NEVER,
        nominal_period: Some(Span::from_hz(hz)),
        settled: true,
        cap: Some(cap.parse().unwrap()),
        ..Record::default()
    }
}

/// A game on a driver that never blocks.
struct Game {
    pacer: Pacer,
    record: Record,
    now: Instant,
}

impl Game {
    fn new(record: Record, settings: Settings, requested: PresentMode, live: bool) -> Self {
        let plan = plan_swapchain(START, &record, &settings, requested, all_modes(), IMAGES);
        let abilities = Abilities {
            switchable: if live {
                all_modes()
            } else {
                ModeSet::only(plan.mode)
            },
            feedback: false,
        };
        Self {
            pacer: Pacer::new(&settings, requested, plan, abilities),
            record,
            now: START,
        }
    }

    fn switchable(record: Record, requested: PresentMode) -> Self {
        Self::new(record, Settings::default(), requested, true)
    }

    fn acquire(&mut self, image: u32) -> Instant {
        while let Some(release) = self.pacer.admit(self.now, &self.record) {
            self.now = release;
        }
        self.pacer.granted(self.now, image);
        self.now
    }

    fn present(&mut self, image: u32) -> Present {
        let present = self.pacer.begin_present(self.now, &self.record, image);
        while let Some(until) = self.pacer.present_hold(self.now, &self.record) {
            self.now = until;
        }
        self.pacer.presented(self.now, true);
        present
    }

    fn frame(&mut self, work: Span) -> Present {
        self.acquire(0);
        self.now += work;
        self.present(0)
    }

    /// The census after one more frame.
    fn pacing(&mut self) -> Pacing {
        self.frame(Span::from_ms(1));
        self.pacer.census().unwrap().pacing
    }
}
