//! A panel and a bed together, and a way to judge them on a noisy machine.

use crate::stretch::Stretch;
use std::sync::Arc;
use vpace_rt_daemon::{Host, Options, Source};
use vpace_rt_tests::harness::{Awake, Bed, Game, Verdict, eventually, whole_run};
use vpace_rt_tests::panel::{self, Embedding, Panel};
use vpace_uapi::latch::Hold;
use vpace_uapi::{Grid, Instant, os::now};

/// For this many frames vpace allows for two stalls by starting each frame earlier.
const REMEMBERED: usize = 256;

pub struct Stage {
    pub bed: Bed,
    pub panel: Panel,
    grid: Grid,
    awake: Arc<Awake>,
}

impl Stage {
    /// A compositor that knows nothing of vpace.
    pub fn plain(hz: f64) -> Self {
        Self::new(Bed::new(), panel::Options::new(hz).unwrap())
    }

    /// A compositor that embeds the bed's daemon, and offers it a limiter.
    pub fn hosted(hz: f64, hold: Hold) -> (Self, Arc<Host>) {
        let bed = Bed::new();
        let mut options = Options::new(bed.address());
        options.source = Source::Host;
        let host = Arc::new(Host::start(options).unwrap());
        let options = panel::Options {
            host: Some(Embedding::new(Arc::clone(&host), true, hold).unwrap()),
            ..panel::Options::new(hz).unwrap()
        };
        (Self::new(bed, options), host)
    }

    fn new(bed: Bed, options: panel::Options) -> Self {
        let grid = options.grid;
        let panel = Panel::start(options).unwrap();
        Self {
            bed: bed.panel(&panel),
            panel,
            grid,
            awake: Awake::keep(),
        }
    }

    /// A panel like this one for another game, so much out of phase that the two do not meet.
    fn beside(&self, share_of_period: f64) -> Self {
        let period = self.grid.period();
        let options = panel::Options {
            grid: self.grid.shifted(period.scaled(share_of_period)),
            ..panel::Options::new(period.as_hz()).unwrap()
        };
        Self::new(Bed::new(), options)
    }

    /// The guest with these `arguments` on a panel of its own, told the grid and how its costs are
    /// distributed. It keeps to the divisor of the refresh rate that is nearest to `cap`.
    pub fn floor(&self, cap: f64, arguments: &str) -> Peer {
        self.floor_knowing("distribution", cap, arguments)
    }

    pub fn floor_knowing(&self, knows: &str, cap: f64, arguments: &str) -> Peer {
        let stage = self.beside(0.4);
        let (anchor, period) = (stage.grid.anchor(), stage.grid.period());
        let divisor = (period.as_hz() / cap).round();
        let game = stage.bed.bare_guest(&format!(
            "--floor {} --floor-anchor {} --floor-divisor {divisor} --floor-knows {knows} {arguments}",
            period.as_ns(),
            anchor.as_ns(),
        ));
        Peer::new(stage, game, period.as_hz() / divisor)
    }

    /// A floor that is there only to show whether the machine was fit for a run.
    pub fn light_floor(&self, cap: f64) -> Peer {
        self.floor(cap, "--mode mailbox --work 2")
    }

    /// The guest on a panel of its own, sleeping after each present on its own clock.
    pub fn plain_limiter(&self, cap: f64, arguments: &str) -> Peer {
        let stage = self.beside(0.7);
        let game = stage.bed.bare_guest(&format!("--pace {cap} {arguments}"));
        Peer::new(stage, game, cap)
    }

    /// The guest on a panel of its own, under vpace with a `cap` that gives `fps`.
    pub fn capped_peer(&self, cap: &str, fps: f64, arguments: &str) -> Peer {
        let stage = self.beside(0.4);
        let game = stage.bed.run(&format!("--cap {cap}"), arguments);
        Peer::new(stage, game, fps)
    }

    /// Waits for the next `count` commits or a few more.
    #[track_caller]
    pub fn next(&self, count: usize) -> Stretch {
        self.since(now(), count)
    }

    /// Waits until `count` commits have come since `from`, and gives them all. Earlier ones are gone.
    #[track_caller]
    pub fn since(&self, from: Instant, count: usize) -> Stretch {
        let mut commits = Vec::new();
        eventually(&format!("{count} commits"), || {
            let fresh = self.panel.commits().into_iter();
            commits.extend(fresh.filter(|commit| commit.committed >= from));
            (commits.len() >= count).then_some(())
        });
        commits.sort_by_key(|commit| commit.committed);
        let period = self.grid.period();
        Stretch { commits, period }
    }

    /// Asserts that the next `count` commits are `good`, which is also given what `floor` showed
    /// meanwhile. [`whole_run`] says when a run is repeated.
    /// `VPACE_TEST_FRAMES` lengthens runs, up to the 30 s that a wait may take, for figures worth quoting.
    #[track_caller]
    pub fn shows(
        &self,
        what: &str,
        count: usize,
        floor: &Peer,
        mut good: impl FnMut(&Stretch, &Stretch) -> bool,
    ) {
        let count = std::env::var("VPACE_TEST_FRAMES").map_or(count, |n| n.parse().unwrap());
        let shown = whole_run(|| {
            let from = now();
            let (run, beside) = (self.since(from, count), floor.stage.since(from, 3));
            println!("{what}: {run}\n    the floor: {beside}");
            if good(&run, &beside) {
                Verdict::Good(())
            } else if beside.off_cadence(floor.fps) > 0 {
                Verdict::Spoilt
            } else {
                Verdict::Bad
            }
        });
        if let Err(why) = shown {
            panic!("{what}: {why}");
        }
    }

    /// Asserts that `game` is as even as the floor, and at most `more_ms` slower from its input.
    /// A repeat waits until vpace has forgotten earlier stalls. If the machine keeps stalling, it may
    /// be half a vblank slower, which is still less than a missed one or a queue.
    #[track_caller]
    pub fn shows_the_floor(
        &self,
        what: &str,
        count: usize,
        game: &Game,
        floor: &Peer,
        more_ms: f64,
    ) {
        let mut stalls_before = None;
        self.shows(what, count, floor, |run, beside| {
            let more_ms = match stalls_before {
                Some(before) if self.awake.stalls() >= before + 2 => run.period.as_ms_f64() / 2.0,
                _ => more_ms,
            };
            let (ms, floor_ms) = (run.latency_ms(game), beside.latency_ms(&floor.game));
            println!("    {ms:.1} ms from input; the floor: {floor_ms:.1}");
            let good = run.is_as_even_as(beside, floor.fps) && ms <= floor_ms + more_ms;
            if !good {
                stalls_before = Some(self.awake.stalls());
                self.next(REMEMBERED);
            }
            good
        });
    }
}

/// A game to compare with.
pub struct Peer {
    pub game: Game,
    pub stage: Stage,
    fps: f64,
}

impl Peer {
    fn new(stage: Stage, game: Game, fps: f64) -> Self {
        stage.next(3);
        Self { game, stage, fps }
    }

    /// What it showed from the start of `run` until now.
    pub fn during(&self, run: &Stretch) -> Stretch {
        let shown = self.stage.since(run.first().committed, 3);
        println!("    beside it: {shown}");
        shown
    }
}
