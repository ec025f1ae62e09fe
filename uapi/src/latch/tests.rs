use super::*;
use PresentMode::{Fifo, Mailbox};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ENGAGED: Limiter = Limiter::Engaged { target_fps: 30 };

fn limited(hold: Hold) -> Latch<u32> {
    let mut latch = Latch::new(hold);
    latch.set_limiter(ENGAGED);
    latch
}

/// What each paint shows of a client that commits twice for the first, then once for each.
fn after_a_hitch(latch: &mut Latch<u32>, paints: u32) -> Vec<u32> {
    latch.commit(0, Mailbox).unwrap();
    let commit_and_paint = |number| {
        latch.commit(number, Mailbox).unwrap();
        latch.paint().unwrap()
    };
    (1..=paints).map(commit_and_paint).collect()
}

#[test]
fn the_limiter_spaces_fifo_commits_and_keeps_their_order() {
    let mut latch = limited(Hold::ON);
    latch.set_display(Span::from_hz(89.9), false);
    for number in 0..2 {
        assert_eq!(latch.commit(number, Fifo), Ok(None));
    }
    let shown = [(); 4].map(|()| latch.paint());
    assert_eq!(shown, [Some(0), None, None, Some(1)]);
}

#[test]
fn a_third_commit_replaces_the_held_one() {
    let mut latch = limited(Hold::ON);
    let replaced = [0, 1, 2].map(|number| latch.commit(number, Mailbox).unwrap());
    assert_eq!(replaced, [None, None, Some(1)]);
    assert_eq!([(); 3].map(|()| latch.paint()), [Some(0), Some(2), None]);
    assert_eq!((latch.totals().deferred, latch.totals().replaced), (2, 1));
}

#[test]
fn an_unbounded_carry_stays_a_paint_late() {
    let mut latch = limited(Hold::ON.with_max_carry(0));
    assert_eq!(after_a_hitch(&mut latch, 50), Vec::from_iter(0..50));
    assert_eq!(latch.totals().max_run, 49);
}

#[test]
fn the_bound_collapses_a_carry_once_and_the_log_says_so() {
    let mut latch = limited(Hold::ON);
    let shown = after_a_hitch(&mut latch, 599);
    assert_eq!(shown, Vec::from_iter((0..9).chain(10..600)));
    assert_eq!(latch.take_report(), None);
    latch.paint();
    assert_eq!(
        latch.take_report().unwrap().to_string(),
        "mailbox_hold: deferred=9 carried_paints=8 max_run=8 collapsed=1 replaced=0 over 600 vblanks"
    );
    for _ in 0..1200 {
        assert_eq!((latch.paint(), latch.take_report()), (None, None));
    }
}

#[test]
fn a_full_latch_refuses_and_loses_nothing() {
    let mut latch = Latch::new(Hold::OFF);
    for number in 0..CAPACITY {
        assert_eq!(latch.commit(number, Fifo), Ok(None));
    }
    assert_eq!(latch.commit(99, Fifo), Err(Full(99)));
    assert!(core::iter::from_fn(|| latch.withdraw()).eq(0..CAPACITY));
}

#[derive(Clone, Copy, Debug)]
enum Event {
    Commit(PresentMode),
    Paint,
    /// One commit and one paint, which is what keeps a carry going.
    Frame,
    Limiter(Limiter),
    VariableRefresh(bool),
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let limiters = vec![Limiter::Absent, Limiter::Idle, ENGAGED, ENGAGED, ENGAGED];
    let event = prop_oneof![
        8 => Just(Event::Commit(Mailbox)),
        2 => prop::sample::select(PresentMode::ALL).prop_map(Event::Commit),
        12 => Just(Event::Paint),
        20 => Just(Event::Frame),
        1 => prop::sample::select(limiters).prop_map(Event::Limiter),
        1 => prop::bool::weighted(0.2).prop_map(Event::VariableRefresh),
    ];
    prop::collection::vec(event, 0..400)
}

/// Each commit's number, as the latch hands it back.
#[derive(Debug, PartialEq)]
enum Outcome {
    Shown(usize),
    Discarded(usize),
}

fn play(latch: &mut Latch<usize>, number: usize, event: Event) -> Vec<Outcome> {
    match event {
        Event::Commit(mode) => {
            let discarded = latch
                .commit(number, mode)
                .unwrap_or_else(|full| Some(full.0));
            return discarded.map(Outcome::Discarded).into_iter().collect();
        }
        Event::Paint => return latch.paint().map(Outcome::Shown).into_iter().collect(),
        Event::Frame => {
            let steps = [Event::Commit(Mailbox), Event::Paint];
            return (steps.into_iter())
                .flat_map(|step| play(latch, number, step))
                .collect();
        }
        Event::Limiter(limiter) => latch.set_limiter(limiter),
        Event::VariableRefresh(on) => latch.set_display(Cap::ASSUMED_PERIOD, on),
    }
    Vec::new()
}

fn outcomes(mut latch: Latch<usize>, events: impl Iterator<Item = Event>) -> Vec<Vec<Outcome>> {
    (events.enumerate())
        .map(|(number, event)| play(&mut latch, number, event))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_commit_comes_back_once_and_the_carry_is_bounded(
        events in events(),
        max_carry in 0..10u32,
    ) {
        let mut latch = Latch::new(Hold::ON.with_max_carry(max_carry));
        latch.set_limiter(ENGAGED);
        let mut outstanding = std::collections::BTreeSet::new();
        let mut paints_overtaken = 0;
        let drain = [Event::Paint; 2 * CAPACITY];
        for (number, &event) in events.iter().chain(&drain).enumerate() {
            if matches!(event, Event::Commit(_) | Event::Frame) {
                outstanding.insert(number);
            }
            for outcome in play(&mut latch, number, event) {
                match outcome {
                    Outcome::Shown(shown) => prop_assert_eq!(outstanding.pop_first(), Some(shown)),
                    Outcome::Discarded(discarded) => {
                        prop_assert!(outstanding.remove(&discarded));
                        let fifo = matches!(events[discarded], Event::Commit(Fifo | PresentMode::Relaxed));
                        prop_assert!(!fifo || latch.waiting() == CAPACITY);
                    }
                }
            }
            let is_held = |&&(_, kind): &&(usize, Kind)| kind == Kind::Held;
            prop_assert!(latch.waiting.iter().skip(1).filter(is_held).count() <= 1);
            if matches!(event, Event::Paint | Event::Frame) {
                // Counted apart from the latch's own run: the paint that starts a carry, then the run.
                let left_one_behind = latch.waiting.front().filter(is_held).is_some();
                paints_overtaken = if left_one_behind { paints_overtaken + 1 } else { 0 };
                prop_assert!(max_carry == 0 || paints_overtaken <= max_carry + 1);
            } else if matches!(event, Event::Commit(_)) && latch.waiting() == 1 {
                // The next paint shows this commit, which is fresh.
                paints_overtaken = 0;
            }
        }
        prop_assert!(outstanding.is_empty());
        prop_assert!(max_carry == 0 || latch.totals().max_run <= max_carry);
    }

    #[test]
    fn the_hold_leaves_fifo_unlimited_windows_and_variable_refresh_alone(events in events()) {
        let as_fifo: fn(Event) -> Event = |event| match event {
            Event::Commit(_) | Event::Frame => Event::Commit(Fifo),
            other => other,
        };
        let unlimited: fn(Event) -> Event = |event| match event {
            Event::Limiter(_) => Event::Limiter(Limiter::Idle),
            other => other,
        };
        let variable: fn(Event) -> Event = |event| match event {
            Event::VariableRefresh(_) => Event::VariableRefresh(true),
            other => other,
        };
        for change in [as_fifo, unlimited, variable] {
            let start = [Event::Limiter(ENGAGED), Event::VariableRefresh(false)];
            let script = || start.iter().chain(&events).copied().map(change);
            let with_hold = outcomes(Latch::new(Hold::ON), script());
            prop_assert_eq!(with_hold, outcomes(Latch::new(Hold::OFF), script()));
        }
    }
}
