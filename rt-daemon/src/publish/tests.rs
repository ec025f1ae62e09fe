use super::*;
use crate::event::{Event, Fault, Mode};
use crate::fit::Sample;
use vpace_uapi::client::Display;
use vpace_uapi::{Generation, Grid, Limiter, limiter_divisor};

const START: Instant = Instant::from_ns(10_000_000_000);

fn run(number: u64, source: SourceKind) -> Run {
    let activity = Activity::Following(source);
    Run { number, activity }
}

/// Gives the time of the last of 70 vblanks.
fn feed(composer: &mut Composer, run: Run, nominal_hz: f64, real_hz: f64) -> Instant {
    let at = |n: i64| START + Span::from_hz(real_hz) * n;
    for n in 0..70 {
        let sample = Sample {
            at: at(n),
            sequence: Some(n as u64),
            nominal: Some(Span::from_hz(nominal_hz)),
        };
        composer.take(run, Event::Sample(sample), at(n));
    }
    at(69)
}

fn with_limiter(cap: &str) -> Composer {
    let settings = Settings {
        cap: Some(cap.parse().unwrap()),
        limiter: true,
        ..Settings::default()
    };
    Composer::new(settings, None)
}

#[test]
fn the_limiter_gets_a_cap_that_divides_the_rate_else_the_rate() {
    // The cap, the nominal and the real rate, the target, and the divisor that it must give.
    let cases = [
        ("30", 60.0, 59.97, 30, 2),
        ("60", 120.0, 121.1, 60, 2),
        ("60", 120.0, 119.4, 59, 2),
        ("48", 144.0, 143.9, 48, 3),
        ("refresh/2", 165.0, 165.0, 82, 2),
        ("59.94", 60.0, 60.0, 60, 1),
        ("45", 60.0, 60.0, 60, 1),
        ("50", 120.0, 120.0, 120, 1),
        ("90", 60.0, 60.0, 60, 1),
    ];
    for (cap, nominal, real, target_fps, divisor) in cases {
        let mut composer = with_limiter(cap);
        let now = feed(&mut composer, run(1, SourceKind::Host), nominal, real);
        let limiter = composer.record(now).limiter;
        assert_eq!(limiter, Limiter::Engaged { target_fps }, "{cap} on {real}");
        for hz in [nominal, real] {
            assert_eq!(limiter_divisor(Span::from_hz(hz), target_fps), divisor);
        }
    }
}

#[test]
fn the_limiter_is_engaged_only_under_a_cap_without_generation() {
    let mut composer = with_limiter("45");
    let engaged = Limiter::Engaged { target_fps: 45 };
    assert_eq!(composer.record(START).limiter, engaged, "with no grid");
    composer.settings.generation = Generation::from_code(2).unwrap();
    assert_eq!(composer.record(START).limiter, Limiter::Idle);
    assert_eq!(with_limiter("off").record(START).limiter, Limiter::Idle);
}

#[test]
fn a_new_run_forgets_the_grid_and_ignores_the_old_runs_stragglers() {
    let mut composer = Composer::new(Settings::default(), None);
    let (old, new) = (run(1, SourceKind::X11), run(2, SourceKind::Feedback));
    let now = feed(&mut composer, old, 60.0, 60.0);
    assert!(composer.record(now).grid_expected);
    composer.take(new, Event::Began(None), now);
    feed(&mut composer, old, 60.0, 60.0);
    let record = composer.record(now);
    assert_eq!((record.note, record.grid_expected), (None, false));
    assert_eq!(record.nominal_period, Some(Span::from_hz(60.0)));
}

#[test]
fn a_game_waits_for_a_grid_only_while_one_may_come() {
    let mut composer = Composer::new(Settings::default(), None);
    assert!(composer.record(START).grid_expected, "at rest");
    let drm = run(1, SourceKind::Drm);
    composer.take(drm, Event::Began(None), START);
    assert!(composer.record(START).grid_expected);
    assert!(!composer.record(START + Span::from_secs(1)).grid_expected);
    let now = feed(&mut composer, drm, 60.0, 60.0);
    composer.take(drm, Event::Failed(Fault::Off), now);
    assert_eq!(composer.state(now), Err(Absence::Failed(Fault::Off)));
    assert!(!composer.record(now).grid_expected);
}

#[test]
fn variable_refresh_gives_no_grid_but_the_modes_rate() {
    let period = Some(Span::from_hz(240.0));
    let variable = Event::Began(Some(Mode {
        period,
        variable: true,
        on_x11: true,
    }));
    let mut composer = Composer::new(Settings::default(), None);
    let x11 = run(1, SourceKind::X11);
    composer.take(x11, variable, START);
    assert_eq!(composer.record(START).nominal_period, period);
    let now = feed(&mut composer, x11, 240.0, 237.0);
    let why = Absence::Unfit(NoGrid::VariableRefresh);
    assert_eq!(composer.state(now), Err(why));

    let nested = run(2, SourceKind::Feedback);
    composer.take(nested, variable, START);
    let now = feed(&mut composer, nested, 60.0, 60.0);
    assert!(composer.state(now).is_ok());
}

#[test]
fn shown_times_with_no_rate_mean_variable_refresh_except_on_x11() {
    for (on_x11, display) in [(false, Display::Variable), (true, Display::Fixed)] {
        let mut composer = Composer::new(Settings::default(), None);
        let (feedback, period) = (run(1, SourceKind::Feedback), Span::from_hz(60.0));
        let mode = Mode {
            period: Some(period),
            variable: false,
            on_x11,
        };
        composer.take(feedback, Event::Began(Some(mode)), START);
        for at in (0..10).map(|n| START + period * n) {
            let sample = Sample {
                at,
                sequence: None,
                nominal: None,
            };
            composer.take(
                feedback,
                Event::Shown {
                    sample,
                    committed: at,
                },
                at,
            );
        }
        assert_eq!(composer.record(START + period * 10).display, display);
    }
}

#[test]
fn a_source_on_another_clock_is_said_to_be() {
    for offset in [-5, 5].map(Span::from_secs) {
        let mut composer = Composer::new(Settings::default(), None);
        let sample = Sample {
            at: START + offset,
            sequence: None,
            nominal: Some(Span::from_hz(60.0)),
        };
        composer.take(run(1, SourceKind::Drm), Event::Sample(sample), START);
        assert_eq!(composer.state(START), Err(Absence::Unfit(NoGrid::Future)));
    }
}

#[test]
fn subscribers_hear_only_of_notable_moves() {
    let note = |phase_us: i64, period_ns: i64, lead_us: i64| {
        let anchor = START + Span::from_us(phase_us);
        Some(VsyncNote {
            vblanks: Grid::new(anchor, Span::from_ns(10_000_000 + period_ns)).unwrap(),
            stamp_lead: Some(Span::from_us(2_000 + lead_us)),
            generation_lead: Span::ZERO,
        })
    };
    let have = note(0, 0, 0);
    for small in [note(50_300, 1_000, 300), note(49_700, -1_000, -300)] {
        assert_eq!(for_subscribers(have, small), have);
    }
    for large in [
        note(49_699, 0, 0),
        note(0, 1_001, 0),
        note(0, 0, -301),
        None,
    ] {
        assert_eq!(for_subscribers(have, large), large);
    }
}
