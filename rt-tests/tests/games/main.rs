//! Real programs run, save and end under vpace as they do alone. `make test-games` runs these.

mod desktop;
mod exits;
mod files;
mod own_time;
mod running;
mod titles;

use desktop::Desktop;
use files::Files;
use running::{Count, Running, Way};
use std::time::Duration;
use titles::Title;
use vpace_rt_tests::harness::eventually;

/// What is done to the window, and the seconds for which frames are then counted. Doom draws nothing
/// for half a second after a resize.
const PHASES: [(&str, f64); 4] = [
    ("focus", 1.0),
    ("resize set 288 216", 1.5),
    ("move scratchpad", 2.0),
    ("scratchpad show", 1.0),
];
/// One frame may have been on its way at each end of a count, and a translator queues one more.
const SPARE_FRAMES: f64 = 3.0;

struct Ending {
    status: i32,
    files: Files,
}

struct Outcome {
    counts: [Count; PHASES.len()],
    closed: Ending,
    terminated: Ending,
}

impl Outcome {
    fn of(desktop: &Desktop, title: &Title, way: Way) -> Self {
        let game = Running::start(desktop, title, way);
        let counts = PHASES.map(|(order, seconds)| {
            desktop.order(order);
            game.count_for(Duration::from_secs_f64(seconds))
        });
        println!("{way:?}: {:.1?} fps", counts.map(Count::fps));
        title.saving_keys.iter().for_each(|key| game.press(key));
        for name in title.saved_by_keys {
            eventually(name, || Files::of(&game.bed).has(name).then_some(()));
        }
        if way != Way::Alone {
            game.process.expect(" gate=");
        }
        let ending = |game: Running, end: fn(&Running) -> i32| Ending {
            status: end(&game),
            files: Files::of(&game.bed),
        };
        Self {
            counts,
            closed: ending(game, |game| game.close_window()),
            terminated: ending(Running::start(desktop, title, way), |game| game.terminate()),
        }
    }

    fn total(&self) -> Count {
        Count {
            frames: self.counts.iter().map(|count| count.frames).sum(),
            seconds: self.counts.iter().map(|count| count.seconds).sum(),
        }
    }

    /// Or else no count could tell whether a cap is at work.
    fn assert_beats(&self, cap: f64) {
        let fps = self.total().fps();
        assert!(fps > cap * 1.4, "{fps:.1} fps with no cap");
    }

    fn assert_holds(&self, cap: f64) {
        for count in self.counts.into_iter().chain([self.total()]) {
            assert!(
                count.frames <= cap * count.seconds + SPARE_FRAMES,
                "{count:?} under a cap of {cap}"
            );
        }
        let fps = self.total().fps();
        assert!(fps > cap * 0.7, "{fps:.1} fps under a cap of {cap}");
    }

    fn assert_like(&self, alone: &Self, cap: f64) {
        for ((ours, theirs), (order, _)) in self.counts.iter().zip(alone.counts).zip(PHASES) {
            let (ours, theirs) = (ours.fps(), theirs.fps());
            assert!(
                ours >= theirs.min(cap) * 0.4,
                "after `{order}`: {ours:.1} fps, and {theirs:.1} alone"
            );
        }
        for (ours, theirs) in [
            (&self.closed, &alone.closed),
            (&self.terminated, &alone.terminated),
        ] {
            assert_eq!(ours.status, theirs.status, "the exit status");
            ours.files.assert_same(&theirs.files);
        }
    }
}

fn plays_as_it_does_alone(title: &Title) {
    let (desktop, cap) = (Desktop::start(), f64::from(title.cap));
    let alone = Outcome::of(&desktop, title, Way::Alone);
    alone.assert_beats(cap);
    assert_eq!(alone.closed.status, title.own_status);
    for name in title.saved_at_exit {
        assert!(alone.closed.files.has(name), "no {name}");
    }

    let capped = Outcome::of(&desktop, title, Way::Capped);
    capped.assert_like(&alone, cap);
    capped.assert_holds(cap);

    let uncapped = Outcome::of(&desktop, title, Way::Uncapped);
    uncapped.assert_like(&alone, cap);
    uncapped.assert_beats(cap);
}

#[test]
fn neverball() {
    plays_as_it_does_alone(&titles::NEVERBALL);
}

#[test]
fn supertux() {
    plays_as_it_does_alone(&titles::SUPERTUX);
}

#[test]
fn chocolate_doom() {
    plays_as_it_does_alone(&titles::CHOCOLATE_DOOM);
}

#[test]
fn retroarch() {
    plays_as_it_does_alone(&titles::RETROARCH);
}

#[test]
fn mpv() {
    plays_as_it_does_alone(&titles::MPV);
}

#[test]
fn lwjgl() {
    plays_as_it_does_alone(&titles::LWJGL);
}

#[test]
fn direct3d_9() {
    plays_as_it_does_alone(&titles::DIRECT3D_9);
}

#[test]
fn direct3d_11() {
    plays_as_it_does_alone(&titles::DIRECT3D_11);
}
