//! Random caps, grids, stalls, timeouts, failures, feedback and swapchains.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vpace_uapi::{Fate, Rate, Shown};

/// How soon a change of cap must be seen.
const REREAD: Span = Span::from_ms(50);
/// The slowest display below.
const LONGEST_PERIOD: Span = Span::from_hz(48.0);

#[derive(Clone, Debug)]
enum Change {
    Cap(Option<Rate>),
    Grid(Option<VsyncNote>),
    Swapchain,
}

#[derive(Clone, Debug)]
struct Turn {
    /// Made this long after the frame's acquire begins, which may be during a hold.
    change: Option<(Span, Change)>,
    /// Acquires that time out at once, and ones that the driver fails.
    polls: u32,
    failures: u32,
    image_wait: Span,
    work: Span,
    /// Added to the vblank that feedback names.
    lie: Span,
}

fn span(ms: std::ops::Range<f64>) -> impl Strategy<Value = Span> {
    ms.prop_map(Span::from_ms_f64)
}

fn seldom(ms: std::ops::Range<f64>) -> impl Strategy<Value = Span> {
    prop_oneof![20 => Just(Span::ZERO), 1 => span(ms)]
}

fn rate() -> impl Strategy<Value = Rate> {
    let usual = prop::sample::select(&[1.0, 2.0, 30.0, 40.0, 60.0, 120.0][..]);
    prop_oneof![usual, 5.0..300.0].prop_map(|hz| Rate::from_hz(hz).unwrap())
}

fn grid() -> impl Strategy<Value = Option<VsyncNote>> {
    let hz = prop_oneof![Just(59.97), Just(120.127), 48.0..360.0];
    let note = (hz, span(0.0..20.0)).prop_map(|(hz, phase)| note(hz, START + phase));
    prop::option::weighted(0.8, note)
}

fn steps() -> impl Strategy<Value = Vec<Turn>> {
    let change = prop_oneof![
        prop::option::weighted(0.9, rate()).prop_map(Change::Cap),
        grid().prop_map(Change::Grid),
        Just(Change::Swapchain),
    ];
    let step = (
        prop::option::weighted(0.04, (span(0.0..200.0), change)),
        (0..3u32, 0..2u32),
        (span(0.0..4.0), seldom(0.0..900.0)),
        (seldom(0.0..40.0), seldom(-99.0..99.0)),
    );
    let step = step.prop_map(
        |(change, (polls, failures), (work, stall), (image_wait, lie))| Turn {
            change,
            polls,
            failures,
            image_wait,
            work: work + stall,
            lie,
        },
    );
    prop::collection::vec(step, 300)
}

struct Run {
    settings: Settings,
    frame_loop: FrameLoop,
    /// It presents on this thread, and acquires on thread 0.
    thread: usize,
    record: Record,
    now: Instant,
    pending: Option<(Instant, Change)>,
    remake: bool,
    was_uncapped: bool,
    cap_changed: Instant,
    /// When the frames under this cap would have been through, had each waited its full interval.
    busy_until: Instant,
}

impl Run {
    fn new(cap: Rate, note: Option<VsyncNote>, aim: bool, thread: usize) -> Self {
        let settings = Settings {
            aim,
            ..Settings::default()
        };
        let record = Record {
            note,
            expires: Instant::NEVER,
            cap: Some(Cap::Rate(cap)),
            ..Record::default()
        };
        Self {
            settings,
            frame_loop: Self::frame_loop(&settings),
            thread,
            record,
            now: START,
            pending: None,
            remake: false,
            was_uncapped: false,
            cap_changed: START,
            busy_until: START,
        }
    }

    /// It cannot leave mailbox, so the gate is on whenever there is a cap.
    fn frame_loop(settings: &Settings) -> FrameLoop {
        let (mode, record) = (PresentMode::Mailbox, Record::default());
        let switchable = ModeSet::only(mode);
        let plan = plan_swapchain(START, &record, settings, mode, switchable, IMAGES);
        let abilities = Abilities {
            feedback: true,
            ..abilities(mode, false)
        };
        FrameLoop::new(settings, mode, plan, abilities)
    }

    fn interval(&self) -> Option<Span> {
        self.record.cap?.interval(None)
    }

    fn pass(&mut self, span: Span) {
        self.now += span;
        match self.pending.take_if(|(at, _)| *at <= self.now) {
            Some((at, Change::Cap(rate))) => {
                self.record.cap = Some(rate.map_or(Cap::Off, Cap::Rate));
                self.was_uncapped |= rate.is_none();
                (self.cap_changed, self.busy_until) = (at, at);
            }
            Some((_, Change::Grid(note))) => {
                self.record.note = note;
                // The gate follows a small step of the phase.
                self.busy_until = self.busy_until - LONGEST_PERIOD / 8;
            }
            Some((_, Change::Swapchain)) => self.remake = true,
            None => {}
        }
    }

    /// Each wait may last as long as is fair for the cap now in force, or until its change is seen.
    fn call(&mut self, mut call: Call, outcome: Outcome, step: &Turn) {
        let mut began = self.now;
        loop {
            let next = (self.frame_loop).step(self.now, &self.record, &mut call);
            if let Step::WaitUntil(until) = next {
                assert!(until > self.now);
                self.pass(until - self.now);
                continue;
            }
            let fair = match next {
                Step::Present(_) => self.interval(),
                // Its own interval, what a falling budget adds, and the wait for another grid's vblank.
                _ => self
                    .interval()
                    .map(|it| it.scaled(1.1) + LONGEST_PERIOD * 3),
            };
            let limit = (began + fair.unwrap_or_default()).max(self.cap_changed + REREAD);
            assert!(
                self.now <= limit,
                "held {:?} for {next:?}",
                self.now - began
            );
            match next {
                Step::AskForFence(frame) => self.frame_loop.ready(frame, self.now),
                Step::Acquire if outcome != Outcome::Failed => self.now += step.image_wait,
                Step::Present(order) => self.show(order.frame, step.lie),
                Step::Return => return,
                _ => {}
            }
            call.outcome = outcome;
            began = self.now;
        }
    }

    fn frame(&mut self, step: &Turn) {
        if std::mem::take(&mut self.remake) {
            let next = Self::frame_loop(&self.settings);
            let earlier = std::mem::replace(&mut self.frame_loop, next);
            self.frame_loop.inherit(&earlier);
        }
        if let Some((delay, change)) = step.change.clone() {
            self.pending = Some((self.now + delay, change));
        }
        for _ in 0..step.polls {
            let asked = self.now;
            self.call(Call::acquire(0, asked), Outcome::Failed, step);
            assert_eq!(self.now, asked, "a poll waited");
        }
        for _ in 0..step.failures {
            self.call(Call::acquire(0, Instant::NEVER), Outcome::Failed, step);
        }
        self.call(Call::acquire(0, Instant::NEVER), Outcome::Image(0), step);
        if let Some(interval) = self
            .interval()
            .filter(|_| self.now - self.cap_changed > step.image_wait)
        {
            // A late start is followed by a short gap, and a growing budget moves starts forward.
            let credit = match self.settings.aim {
                true => interval * 3 + LONGEST_PERIOD * 3,
                false => interval + LONGEST_PERIOD,
            };
            assert!(self.busy_until - self.now <= credit, "above the cap");
            // A cap within 1.4 % of a divisor runs at the divisor.
            self.busy_until =
                self.busy_until.max(self.now - step.image_wait) + interval.scaled(0.986);
        }
        self.pass(step.work);
        let present = Present {
            thread: self.thread,
            ..Present::default()
        };
        self.call(Call::present(present), Outcome::Presented, step);
    }

    fn show(&mut self, frame: FrameId, lie: Span) {
        if let Some(note) = self.record.note {
            let shown = Shown {
                at: note.vblanks.at_or_after(self.now + Span::from_ms(2)) + lie,
                refresh: None,
                sequence: None,
            };
            self.frame_loop.fate(self.now, frame, Fate::Shown(shown));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    /// [`Run`] checks the rate and the holds at each step.
    #[test]
    fn each_grant_books_one_slot_and_the_cap_binds(
        cap in rate(), note in grid(), aim: bool, thread in 0..2usize, base in seldom(0.0..600.0), steps in steps(),
    ) {
        let mut run = Run::new(cap, note, aim, thread);
        for (step, grants) in steps.iter().zip(1..) {
            run.frame(&Turn { work: step.work + base, ..step.clone() });
            // A late return from the present has booked the next frame's slot.
            let releases = run.frame_loop.census().unwrap().counters.releases;
            prop_assert!(releases <= grants + thread.abs_diff(1) as u64);
            prop_assert!(run.was_uncapped || releases >= grants);
        }
    }

    #[test]
    fn a_game_slower_than_the_cap_keeps_its_own_rate(
        cap in rate(), note in grid(), aim: bool, thread in 0..2usize, slowness in 1.02..4.0,
    ) {
        let mut run = Run::new(cap, note, aim, thread);
        let work = cap.interval().scaled(slowness);
        let step = Turn {
            change: None, polls: 1, failures: 1, image_wait: Span::ZERO, work, lie: Span::ZERO,
        };
        (0..50).for_each(|_| run.frame(&step));
        let from = run.now;
        (0..500).for_each(|_| run.frame(&step));
        prop_assert!((run.now - from).ratio(work * 500) < 1.002);
    }
}
