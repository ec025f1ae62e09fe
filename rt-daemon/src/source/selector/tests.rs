use super::*;
use crate::event::Fault;
use SourceKind::*;
use vpace_uapi::message::WindowSystem;

/// A system on which only these sources can be found. Its readers are their kinds.
struct Scripted(Vec<SourceKind>);

impl Probe for Scripted {
    type Place = ();
    type Reader = SourceKind;

    fn begin(&mut self, _: Option<Surface>) {}

    fn find(&mut self, wanted: SourceKind) -> Result<Target<()>, String> {
        let is_it = |kind: &SourceKind| *kind == wanted || (*kind, wanted) == (Xwayland, X11);
        let kind = self.0.iter().copied().find(is_it).ok_or("missing")?;
        Ok(Target {
            kind,
            name: None,
            mode: None,
            place: (),
        })
    }

    fn mode(&mut self) -> Option<Mode> {
        None
    }

    fn open(&mut self, target: &Target<()>) -> Result<Option<SourceKind>, String> {
        Ok(Some(target.kind))
    }
}

fn game(system: WindowSystem, feedback: bool) -> Demand {
    let surface = Surface {
        system,
        window: None,
        feedback,
    };
    Demand {
        surface: Some(surface),
        ..Demand::default()
    }
}

fn second(n: u64) -> Instant {
    Instant::from_ns(n * 1_000_000_000)
}

#[test]
fn auto_tries_only_what_can_be_the_games_grid_and_a_named_source_alone() {
    let tried = |source: Source, android, demand| {
        let candidates = Ranking::new(&source, android).candidates(&demand, None);
        Vec::from_iter((candidates.into_iter()).filter_map(|(kind, it)| it.ok().map(|()| kind)))
    };
    let wayland = game(WindowSystem::Wayland, true);
    let hosted = Demand {
        host_feeding: true,
        ..wayland
    };
    let cases: [(Demand, &[SourceKind]); 6] = [
        (Demand::default(), &[X11, Drm]),
        (game(WindowSystem::X11, true), &[X11, Feedback, Drm]),
        (wayland, &[Feedback, Drm]),
        (game(WindowSystem::Wayland, false), &[Drm]),
        (game(WindowSystem::Other, false), &[Drm]),
        (hosted, &[Host, Feedback, Drm]),
    ];
    for (demand, expected) in cases {
        assert_eq!(tried(Source::Auto, false, demand), expected, "{demand:?}");
    }
    let app = game(WindowSystem::Android, true);
    assert_eq!(tried(Source::Auto, true, app), [Choreographer, Feedback]);
    assert_eq!(tried(Source::X11, false, wayland), [X11]);
}

/// What is opened at the start, and then after each absence, which is reported at its second.
fn opened(present: &[SourceKind], absences: &[(u64, Absence)]) -> Vec<Option<SourceKind>> {
    let mut probe = Scripted(present.to_vec());
    let mut selector = Selector::new(&Source::Auto, false);
    let mut switches = vec![selector.look(&mut probe, second(0))];
    for &(at, absence) in absences {
        let (run, absence) = (selector.run, Some(absence));
        selector.on_health(Health { run, absence }, second(at));
        switches.push(selector.look(&mut probe, second(at) + LOOK_EVERY));
    }
    switches.into_iter().map(|switch| switch?.reader).collect()
}

#[test]
fn auto_moves_on_and_comes_back_only_if_the_next_fails_too() {
    let unsteady = Absence::Unfit(NoGrid::Unsteady);
    assert_eq!(
        opened(&[X11, Drm], &[(1, unsteady), (2, unsteady), (11, unsteady)]),
        [Some(X11), Some(Drm), None, Some(X11)]
    );
}

#[test]
fn a_dead_reader_is_opened_again_but_a_game_that_pauses_kills_none() {
    let (silent, closed) = (
        Absence::Unfit(NoGrid::Silent),
        Absence::Failed(Fault::Closed),
    );
    assert_eq!(opened(&[X11], &[(1, silent), (2, closed)]), [Some(X11); 3]);
    assert_eq!(
        opened(
            &[Xwayland, Drm],
            &[(1, silent), (2, Absence::Unfit(NoGrid::Timer))]
        ),
        [Some(Xwayland), None, Some(Drm)]
    );
}

#[test]
fn with_nobody_to_serve_it_rests_and_never_looks() {
    let mut probe = Scripted(vec![Virtual]);
    let mut selector = Selector::new(&"virtual:60".parse().unwrap(), false);
    assert!(selector.look(&mut probe, second(0)).is_some());
    selector.on_demand(Demand {
        resting: true,
        ..Demand::default()
    });
    let switch = selector.look(&mut probe, second(5)).unwrap();
    assert_eq!(
        (switch.run.activity, switch.reader),
        (Activity::Resting, None)
    );
    assert_eq!(selector.next_wait(), None);
}
