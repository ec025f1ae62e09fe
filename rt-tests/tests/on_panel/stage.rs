//! A panel and a bed together, and a way to judge them on a noisy machine.

use std::sync::Arc;
use vpace_rt_daemon::{Host, Options, Source};
use vpace_rt_tests::harness::{Bed, eventually};
use vpace_rt_tests::panel::{self, Commit, Embedding, Panel, score};
use vpace_uapi::Span;
use vpace_uapi::latch::Hold;

pub struct Stage {
    pub bed: Bed,
    pub panel: Panel,
    period: Span,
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
        let period = options.grid.period();
        let panel = Panel::start(options).unwrap();
        let bed = bed.panel(&panel);
        Self { bed, panel, period }
    }

    /// Waits for the next `count` commits or a few more.
    #[track_caller]
    pub fn next(&self, count: usize) -> Stretch {
        let from = vpace_uapi::os::now();
        let mut commits = Vec::new();
        eventually(&format!("{count} commits"), || {
            let fresh = self.panel.commits().into_iter();
            commits.extend(fresh.filter(|commit| commit.committed >= from));
            (commits.len() >= count).then_some(())
        });
        commits.sort_by_key(|commit| commit.committed);
        let period = self.period;
        Stretch { commits, period }
    }

    /// Waits for a stretch of `count` commits that is `good`, and prints each: noise only ever makes
    /// a stretch worse.
    /// `VPACE_TEST_FRAMES` lengthens them, up to the 30 s that a wait may take, for figures worth quoting.
    #[track_caller]
    pub fn shows(&self, what: &str, count: usize, mut good: impl FnMut(&Stretch) -> bool) {
        let count = std::env::var("VPACE_TEST_FRAMES").map_or(count, |n| n.parse().unwrap());
        eventually(&format!("the panel to show {what}"), || {
            let stretch = self.next(count);
            println!("{what}: {stretch}");
            good(&stretch).then_some(())
        });
    }
}

pub struct Stretch {
    pub commits: Vec<Commit>,
    period: Span,
}

impl Stretch {
    pub fn intervals(&self) -> Vec<u64> {
        score::intervals(self.commits.iter().copied())
    }

    pub fn discarded(&self) -> usize {
        let lost = |commit: &&Commit| commit.shown.is_none();
        self.commits.iter().filter(lost).count()
    }

    pub fn off_cadence(&self, cap: f64) -> usize {
        score::off_cadence(&self.intervals(), Span::from_hz(cap), self.period)
    }

    /// Frames shown a second. It goes by when they came, which is finer than a vblank.
    pub fn fps(&self) -> f64 {
        let (first, last) = (self.first(), self.last());
        (last.committed - first.committed).as_hz() * self.intervals().len() as f64
    }

    pub fn is_near(&self, fps: f64) -> bool {
        (self.fps() / fps - 1.0).abs() < 0.015
    }

    /// From each shown commit to the latch that took it.
    pub fn margins(&self) -> Vec<Span> {
        let margin = |commit: &Commit| Some(commit.shown?.latch - commit.committed);
        self.commits.iter().filter_map(margin).collect()
    }

    pub fn first(&self) -> Commit {
        self.commits[0]
    }

    pub fn last(&self) -> Commit {
        self.commits[self.commits.len() - 1]
    }
}

impl std::fmt::Display for Stretch {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut counts = std::collections::BTreeMap::new();
        for vblanks in self.intervals() {
            *counts.entry(vblanks).or_insert(0) += 1;
        }
        let (fps, discarded) = (self.fps(), self.discarded());
        write!(
            f,
            "{fps:.2} fps, {discarded} discarded, intervals {counts:?}"
        )
    }
}
