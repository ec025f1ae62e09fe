//! Random caps, grids, stalls, timeouts, failures, feedback and swapchains.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vpace_uapi::{Fate, Rate, Shown};

/// The longest that the layer waits without reading the record again.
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
struct Step {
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

fn steps() -> impl Strategy<Value = Vec<Step>> {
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
        |(change, (polls, failures), (work, stall), (image_wait, lie))| Step {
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
    pacer: Pacer,
    record: Record,
    now: Instant,
    pending: Option<(Instant, Change)>,
    remake: bool,
    cap_changed: Instant,
    /// When the frames under this cap would have been through, had each waited its full interval.
    paid_until: Instant,
}

impl Run {
    fn new(cap: Rate, note: Option<VsyncNote>, aim: bool) -> Self {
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
            pacer: Self::pacer(&settings),
            record,
            now: START,
            pending: None,
            remake: false,
            cap_changed: START,
            paid_until: START,
        }
    }

    /// It cannot leave mailbox, so the gate is on whenever there is a cap.
    fn pacer(settings: &Settings) -> Pacer {
        let (mode, record) = (PresentMode::Mailbox, Record::default());
        let switchable = ModeSet::only(mode);
        let plan = plan_swapchain(START, &record, settings, mode, switchable, IMAGES);
        let abilities = Abilities {
            switchable,
            feedback: true,
        };
        Pacer::new(settings, mode, plan, abilities)
    }

    fn interval(&self) -> Option<Span> {
        self.record.cap?.interval(None)
    }

    fn pass(&mut self, span: Span) {
        self.now += span;
        match self.pending.take_if(|(at, _)| *at <= self.now) {
            Some((at, Change::Cap(rate))) => {
                self.record.cap = Some(rate.map_or(Cap::Off, Cap::Rate));
                (self.cap_changed, self.paid_until) = (at, at);
            }
            Some((_, Change::Grid(note))) => {
                self.record.note = note;
                // The gate follows a small step of the phase.
                self.paid_until = self.paid_until - LONGEST_PERIOD / 8;
            }
            Some((_, Change::Swapchain)) => self.remake = true,
            None => {}
        }
    }

    /// A hold may last until `fair` says, for the cap now in force, or until its change is seen.
    fn hold(
        &mut self,
        ask: fn(&mut Pacer, Instant, &Record) -> Option<Instant>,
        fair: impl Fn(Span) -> Span,
    ) {
        let began = self.now;
        while let Some(until) = ask(&mut self.pacer, self.now, &self.record) {
            assert!(until > self.now);
            self.pass((until - self.now).min(REREAD));
        }
        let fair = began + self.interval().map_or(Span::ZERO, fair);
        let seen = self.cap_changed + REREAD;
        assert!(self.now <= fair.max(seen), "held {:?}", self.now - began);
    }

    /// Gives whether the frame started under a cap.
    fn frame(&mut self, step: &Step) -> bool {
        if std::mem::take(&mut self.remake) {
            let earlier = std::mem::replace(&mut self.pacer, Self::pacer(&self.settings));
            self.pacer.inherit(&earlier);
        }
        if let Some((delay, change)) = step.change.clone() {
            self.pending = Some((self.now + delay, change));
        }
        for _ in 0..step.polls {
            self.pacer.admit(self.now, &self.record);
        }
        for _ in 0..=step.failures {
            // Its own interval, what a falling budget adds, and the wait for another grid's vblank.
            self.hold(Pacer::admit, |it| it.scaled(1.1) + LONGEST_PERIOD * 3);
        }
        let interval = self.interval();
        self.now += step.image_wait;
        self.pacer.granted(self.now, 0);
        if let Some(interval) = interval {
            // A late start is followed by a short gap, and a growing budget moves starts forward.
            let credit = match self.settings.aim {
                true => interval * 3 + LONGEST_PERIOD * 3,
                false => interval + LONGEST_PERIOD,
            };
            assert!(self.paid_until - self.now <= credit, "above the cap");
            // A cap within 1.4 % of a divisor runs at the divisor.
            self.paid_until = self.paid_until.max(self.now) + interval.scaled(0.986);
        }
        self.pass(step.work);
        self.present(step.lie);
        interval.is_some()
    }

    fn present(&mut self, lie: Span) {
        let frame = self.pacer.begin_present(self.now, &self.record, 0).frame;
        self.pacer.ready(frame, self.now);
        self.hold(Pacer::present_hold, |interval| interval);
        self.pacer.presented(self.now, true);
        if let Some(note) = self.record.note {
            let shown = Shown {
                at: note.vblanks.at_or_after(self.now + Span::from_ms(2)) + lie,
                refresh: None,
                sequence: None,
            };
            self.pacer.fate(self.now, frame, Fate::Shown(shown));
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
        cap in rate(), note in grid(), aim: bool, base in seldom(0.0..600.0), steps in steps(),
    ) {
        let mut run = Run::new(cap, note, aim);
        let mut capped = 0;
        for (step, grants) in steps.iter().zip(1..) {
            capped += u64::from(run.frame(&Step { work: step.work + base, ..step.clone() }));
            let counters = run.pacer.census().unwrap().counters;
            prop_assert_eq!((counters.acquires, counters.releases), (grants, capped));
        }
    }

    #[test]
    fn a_game_slower_than_the_cap_keeps_its_own_rate(
        cap in rate(), note in grid(), aim: bool, slowness in 1.02..4.0,
    ) {
        let mut run = Run::new(cap, note, aim);
        let work = cap.interval().scaled(slowness);
        let step = Step {
            change: None, polls: 1, failures: 1, image_wait: Span::ZERO, work, lie: Span::ZERO,
        };
        (0..50).for_each(|_| _ = run.frame(&step));
        let from = run.now;
        (0..500).for_each(|_| _ = run.frame(&step));
        prop_assert!((run.now - from).ratio(work * 500) < 1.002);
    }
}
