mod binding;
mod census;
mod cost;
mod gate_points;
mod properties;
mod table;

use super::*;
use vpace_uapi::census::Pacing;
use vpace_uapi::client::{Api, Engine};
use vpace_uapi::{Cap, Grid, Instant, PresentMode, Record, Span, VsyncNote};

const START: Instant = Instant::from_ns(1_000_000_000_000);
const IMAGES: ImageCounts = ImageCounts {
    requested: 3,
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

fn frame_loop(
    record: &Record,
    settings: &Settings,
    requested: PresentMode,
    live: bool,
) -> FrameLoop {
    let plan = plan_swapchain(START, record, settings, requested, all_modes(), IMAGES);
    FrameLoop::new(settings, requested, plan, abilities(plan.mode, live))
}

fn abilities(planned: PresentMode, live: bool) -> Abilities {
    Abilities {
        switchable: if live {
            all_modes()
        } else {
            ModeSet::only(planned)
        },
        feedback: false,
        api: Api::Vulkan,
        engine: Engine::Native,
    }
}

/// A game on a driver that never blocks. It presents on another thread than it acquires on, unless
/// `present` says otherwise, and so waits in the acquire.
struct Game {
    frame_loop: FrameLoop,
    record: Record,
    now: Instant,
    present: Present,
    /// Of the last call.
    steps: Vec<Step>,
}

impl Game {
    fn new(record: Record, settings: Settings, requested: PresentMode, live: bool) -> Self {
        Self {
            frame_loop: frame_loop(&record, &settings, requested, live),
            record,
            now: START,
            present: Present {
                thread: 1,
                ..Present::default()
            },
            steps: Vec::new(),
        }
    }

    fn switchable(record: Record, requested: PresentMode) -> Self {
        Self::new(record, Settings::default(), requested, true)
    }

    /// Gives when the call returns.
    fn run(&mut self, mut call: Call, outcome: Outcome) -> Instant {
        self.steps.clear();
        loop {
            let step = (self.frame_loop).step(self.now, &self.record, &mut call);
            self.steps.push(step);
            match step {
                Step::WaitUntil(end) => self.now = end,
                Step::Acquire | Step::Present(_) => call.outcome = outcome,
                Step::Return => return self.now,
                _ => {}
            }
        }
    }

    fn acquire(&mut self, image: u32) -> Instant {
        self.run(Call::acquire(0, Instant::NEVER), Outcome::Image(image))
    }

    fn present(&mut self, image: u32) -> Order {
        self.run(
            Call::present(Present {
                image,
                ..self.present
            }),
            Outcome::Presented,
        );
        let order = |step: &Step| match *step {
            Step::Present(order) => Some(order),
            _ => None,
        };
        self.steps.iter().find_map(order).unwrap()
    }

    fn frame(&mut self, work: Span) -> Order {
        self.acquire(0);
        self.now += work;
        self.present(0)
    }

    /// The census after one more frame.
    fn pacing(&mut self) -> Pacing {
        self.frame(Span::from_ms(1));
        self.frame_loop.census().unwrap().pacing
    }
}
