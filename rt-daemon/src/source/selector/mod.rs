//! Choosing the source to follow. It reads no clock, and knows the system only through a [`Probe`].

mod ranking;
#[cfg(test)]
mod tests;

pub use ranking::{Demand, Surface};

use super::Source;
use crate::event::{Absence, Activity, Health, Mode, Run, SourceKind};
use crate::fit::NoGrid;
use ranking::Ranking;
use vpace_uapi::{Instant, Span};

/// How often the output is looked up again: a window can move, and a mode change without a gap.
const LOOK_EVERY: Span = Span::from_ms(500);
/// After a failure the looks start this close together, so that a new mode is found at once.
const FIRST_RETRY: Span = Span::from_ms(20);

/// An output in one mode, as one source sees it. When this changes, the grid is another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target<Place> {
    pub kind: SourceKind,
    pub name: Option<String>,
    pub mode: Option<Mode>,
    pub place: Place,
}

/// The questions that may block. Each error is a reason, in words for the status.
pub trait Probe {
    type Place: PartialEq;
    type Reader;

    /// Starts a look, for a game that presents to `surface`.
    fn begin(&mut self, surface: Option<Surface>);
    fn find(&mut self, kind: SourceKind) -> Result<Target<Self::Place>, String>;
    /// The mode of the game's output, whichever source reports its vblanks.
    fn mode(&mut self) -> Option<Mode>;
    /// `None` for a source whose samples arrive on another thread.
    fn open(&mut self, target: &Target<Self::Place>) -> Result<Option<Self::Reader>, String>;
}

/// What the vblank thread is to follow from now on.
#[derive(Debug)]
pub struct Switch<Reader> {
    pub run: Run,
    pub mode: Option<Mode>,
    pub reader: Option<Reader>,
}

/// What the last look found, in words for the status.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub output: Option<String>,
    /// Each source that was passed over, and why.
    pub passed_over: Vec<(SourceKind, String)>,
}

pub struct Selector<P: Probe> {
    pub selection: Selection,
    ranking: Ranking,
    demand: Demand,
    run: Run,
    mode: Option<Mode>,
    /// The candidate that the run follows, and what it turned out to be.
    current: Option<(SourceKind, Target<P::Place>)>,
    /// Why the run has no grid, once the publish thread has said.
    absence: Option<Absence>,
    retry: Span,
    /// A reader that died is not opened again before this.
    reopen_at: Instant,
}

impl<P: Probe> Selector<P> {
    pub fn new(source: &Source, android: bool) -> Self {
        Self {
            selection: Selection::default(),
            ranking: Ranking::new(source, android),
            demand: Demand::default(),
            run: Run::FIRST,
            mode: None,
            current: None,
            absence: None,
            retry: FIRST_RETRY,
            reopen_at: Instant::default(),
        }
    }

    pub fn on_demand(&mut self, demand: Demand) {
        // On another window every source deserves another try.
        if demand.surface != self.demand.surface {
            self.ranking.restore_all();
        }
        self.demand = demand;
    }

    pub fn on_health(&mut self, health: Health, now: Instant) {
        let Some((candidate, _)) = self.current.as_ref().filter(|_| health.run == self.run) else {
            return;
        };
        if health.absence.is_none() {
            self.ranking.restore(*candidate);
        } else if self.absence.is_none() {
            self.retry = FIRST_RETRY;
        }
        self.reopen_at = now + self.retry;
        self.absence = health.absence;
    }

    /// How long to wait for news before looking anyway; `None` is for ever.
    pub fn next_wait(&mut self) -> Option<Span> {
        let wait = self.retry;
        self.retry = wait.scaled(1.5).min(LOOK_EVERY);
        match self.run.activity {
            _ if self.demand.paused || self.demand.resting => None,
            Activity::Following(SourceKind::Host | SourceKind::Virtual) => None,
            _ => Some(wait),
        }
    }

    pub fn look(&mut self, probe: &mut P, now: Instant) -> Option<Switch<P::Reader>> {
        let current = (self.current.as_ref()).map(|(candidate, target)| (*candidate, target.kind));
        let wakes_threads = current.is_some_and(|(_, kind)| !kind.is_fed());
        if self.demand.paused || self.demand.resting && wakes_threads {
            self.ranking.restore_all();
            return self.follow_nothing(Activity::Resting, None);
        }
        if self.demand.resting {
            return None;
        }
        if let Some((candidate, _)) = current.filter(|(_, kind)| has_failed(*kind, self.absence)) {
            self.ranking.demote(candidate, now);
        }
        probe.begin(self.demand.surface);
        self.selection = Selection::default();
        for (candidate, verdict) in self.ranking.candidates(&self.demand, current.unzip().0) {
            let tried = verdict.map_err(String::from);
            match tried.and_then(|()| self.follow(probe, candidate, now)) {
                Ok(switch) => return switch,
                Err(why) => self.selection.passed_over.push((candidate, why)),
            }
        }
        self.follow_nothing(Activity::Lacking, probe.mode())
    }

    /// `None` if it is followed already.
    fn follow(
        &mut self,
        probe: &mut P,
        candidate: SourceKind,
        now: Instant,
    ) -> Result<Option<Switch<P::Reader>>, String> {
        let target = probe.find(candidate)?;
        let is_dead = match self.absence {
            Some(Absence::Unfit(NoGrid::Silent)) => target.kind.runs_by_itself(),
            absence => matches!(absence, Some(Absence::Failed(_))),
        };
        let stays = self.current.as_ref().is_some_and(|(_, it)| *it == target)
            && !(is_dead && now >= self.reopen_at);
        let reader = if stays { None } else { probe.open(&target)? };
        self.selection.output = target.name.clone();
        let (activity, mode) = (Activity::Following(target.kind), target.mode);
        self.current = Some((candidate, target));
        Ok((!stays).then(|| self.switch(activity, mode, reader)))
    }

    fn follow_nothing(
        &mut self,
        activity: Activity,
        mode: Option<Mode>,
    ) -> Option<Switch<P::Reader>> {
        self.current = None;
        ((activity, mode) != (self.run.activity, self.mode))
            .then(|| self.switch(activity, mode, None))
    }

    fn switch(
        &mut self,
        activity: Activity,
        mode: Option<Mode>,
        reader: Option<P::Reader>,
    ) -> Switch<P::Reader> {
        let number = self.run.number + 1;
        let run = Run { number, activity };
        (self.run, self.mode) = (run, mode);
        self.absence = Some(Absence::Unfit(NoGrid::NoSamples));
        Switch { run, mode, reader }
    }
}

/// Whether another source might do better.
fn has_failed(source: SourceKind, absence: Option<Absence>) -> bool {
    match absence.filter(|it| !it.is_passing()) {
        // What it says of the display is the last word, and the demand tells when it has dried up.
        _ if source.is_fed() => false,
        Some(Absence::Unfit(NoGrid::Silent | NoGrid::FollowsCommits)) => !source.needs_frames(),
        absence => matches!(absence, Some(Absence::Failed(_) | Absence::Unfit(_))),
    }
}
