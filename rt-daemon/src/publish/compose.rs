//! From a source's events and a host's settings to the page's record. It reads no clock and
//! allocates nothing.

use crate::event::{Absence, Activity, Event, Fault, Mode, Run, SourceKind};
use crate::fit::{Fit, Kind, Lock, NoGrid, Sample};
use crate::lead::Lead;
use vpace_uapi::client::{Display, Prefer};
use vpace_uapi::{
    Cap, Generation, Instant, Limiter, PresentMode, Record, Span, VsyncNote, even_divisor,
};

/// How long a source that runs by itself may take over its first sample.
pub(super) const FIRST_SAMPLE_WITHIN: Span = Span::from_secs(1);

/// A source that is read as it happens is never this far behind or ahead.
const OFF_CLOCK: Span = Span::from_secs(1);

/// All that hosts have set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub cap: Option<Cap>,
    /// Games pick their own caps, up to `cap`.
    pub auto_cap: bool,
    /// The highest of the games' own caps, which a compositor's one limiter must let through.
    pub games_cap: Option<Cap>,
    pub container_mode: Option<PresentMode>,
    pub generation: Generation,
    pub generation_lead: Span,
    pub prefer: Option<Prefer>,
    pub limiter: bool,
    pub hold: bool,
    pub hosted: bool,
    pub paused: bool,
}

#[derive(Clone, Debug)]
pub struct Composer {
    pub settings: Settings,
    run: Run,
    began: Instant,
    fit: Fit,
    fault: Option<Fault>,
    mode: Option<Mode>,
    lead: Lead,
    lead_is_fixed: bool,
    sources_lead: Option<Span>,
    /// It outlasts the run.
    nominal: Option<Span>,
    /// What the cap last divided the rate by.
    divisor: Option<u32>,
}

impl Composer {
    pub fn new(settings: Settings, fixed_lead: Option<Span>) -> Self {
        Self {
            settings,
            run: Run::FIRST,
            began: Instant::default(),
            fit: Fit::new(Kind::Vblanks),
            fault: None,
            mode: None,
            lead: Lead::new(fixed_lead),
            lead_is_fixed: fixed_lead.is_some(),
            sources_lead: None,
            nominal: None,
            divisor: None,
        }
    }

    pub fn run(&self) -> Run {
        self.run
    }

    pub fn take(&mut self, run: Run, event: Event, now: Instant) {
        if run.number < self.run.number {
            return;
        }
        // Any event begins its run, as a full ring may have dropped `Began`.
        if run.number > self.run.number {
            (self.run, self.began) = (run, now);
            (self.fault, self.mode, self.sources_lead) = (None, None, None);
            self.fit = Fit::new(match run.activity {
                Activity::Following(SourceKind::X11) => Kind::X11,
                Activity::Following(source) if source.needs_frames() => Kind::Feedback,
                _ => Kind::Vblanks,
            });
        }
        let is_fed = matches!(run.activity, Activity::Following(source) if source.is_fed());
        let is_off_clock = |sample: Sample| !is_fed && (sample.at - now).abs() > OFF_CLOCK;
        match event {
            Event::Began(mode) => self.mode = mode,
            Event::Lead(lead) => self.sources_lead = Some(lead),
            Event::Failed(fault) => self.fault = Some(fault),
            Event::Lost(why) => self.fit.lose(why),
            _ if event.sample().is_some_and(is_off_clock) => self.fit.lose(NoGrid::Future),
            Event::Sample(sample) => self.fit.push(sample),
            Event::Shown {
                mut sample,
                committed,
            } => {
                let x11 = self.mode.filter(|mode| mode.on_x11);
                sample.nominal = sample.nominal.or(x11.and_then(|mode| mode.period));
                self.fit.push_shown(sample, committed);
            }
        }
        self.learn_nominal();
    }

    /// How many vblanks apart the source's samples may be.
    pub fn stride(&self) -> u32 {
        match self.nominal.filter(|_| self.refresh_is_variable()) {
            // They are of no use until the mode changes.
            Some(period) => Fit::LONGEST_GAP.ratio(period) as u32,
            None => self.fit.stride(),
        }
    }

    fn learn_nominal(&mut self) {
        let nominal = (self.fit.nominal_period())
            .or(self.mode.and_then(|mode| mode.period))
            .or(self.nominal);
        if (nominal.zip(self.nominal)).is_some_and(|(new, old)| !same_rate(new, old)) {
            self.lead.reset();
        }
        self.nominal = nominal;
    }

    /// A steady game gives even vblanks under variable refresh too, and a gate on that grid would
    /// be following itself. A source that names another rate is nested, on a grid of its own.
    fn refresh_is_variable(&self) -> bool {
        let agrees = |(modes, sources)| same_rate(modes, sources);
        (self.mode).is_some_and(|it| it.variable && it.period.zip(self.nominal).is_none_or(agrees))
    }

    pub fn margin(&mut self, margin: Span, now: Instant) {
        if let Ok(lock) = self.state(now) {
            self.lead.observe(now, margin, lock.grid.period());
        }
    }

    pub fn state(&self, now: Instant) -> Result<Lock, Absence> {
        let source = match (self.run.activity, self.fault) {
            _ if self.settings.paused => return Err(Absence::Paused),
            (Activity::Resting, _) => return Err(Absence::Resting),
            _ if self.refresh_is_variable() => return Err(Absence::Unfit(NoGrid::VariableRefresh)),
            (Activity::Lacking, _) => return Err(Absence::NoSource),
            (_, Some(fault)) => return Err(Absence::Failed(fault)),
            (Activity::Following(source), None) => source,
        };
        let overdue = source.runs_by_itself() && now - self.began >= FIRST_SAMPLE_WITHIN;
        self.fit.state(now).map_err(|why| match why {
            NoGrid::NoSamples if overdue => Absence::Unfit(NoGrid::Silent),
            why => Absence::Unfit(why),
        })
    }

    fn display(&self, now: Instant) -> Display {
        // Where a rate is always named, its lack is how variable refresh is told.
        let names_rates = !self.mode.is_some_and(|mode| mode.on_x11)
            && matches!(self.run.activity, Activity::Following(source) if source.is_fed());
        match self.state(now) {
            Ok(_) => Display::Fixed,
            Err(Absence::Unfit(NoGrid::VariableRefresh | NoGrid::FollowsCommits)) => {
                Display::Variable
            }
            Err(Absence::Unfit(NoGrid::NoNominal)) if names_rates => Display::Variable,
            Err(_) => Display::Unknown,
        }
    }

    /// All that goes onto the page.
    pub fn record(&mut self, now: Instant) -> Record {
        let state = self.state(now);
        let lock = state.ok();
        let note = lock.map(|lock| VsyncNote {
            vblanks: lock.grid,
            stamp_lead: (self.sources_lead.filter(|_| !self.lead_is_fixed))
                .or(Some(self.lead.get(lock.grid.period()))),
            generation_lead: self.settings.generation_lead,
        });
        let needs_frames =
            matches!(self.run.activity, Activity::Following(it) if it.needs_frames());
        let record = Record {
            note,
            expires: lock.map(|lock| lock.expires).unwrap_or_default(),
            nominal_period: self.nominal,
            settled: lock.is_some_and(|lock| lock.settled),
            grid_expected: !needs_frames && state.err().is_none_or(Absence::is_passing),
            cap: self.settings.cap,
            auto_cap: self.settings.auto_cap,
            prefer: self.settings.prefer,
            display: self.display(now),
            container_mode: self.settings.container_mode,
            generation: self.settings.generation,
            limiter: Limiter::Absent,
            hold: self.settings.hold,
            hosted: self.settings.hosted,
        };
        let limiter = self.limiter(&record);
        Record { limiter, ..record }
    }

    fn limiter(&mut self, record: &Record) -> Limiter {
        if !self.settings.limiter {
            return Limiter::Absent;
        }
        let default = (self.settings.cap).filter(|_| self.settings.generation == Generation::OFF);
        let cap = self.settings.games_cap.or(default);
        let Some(interval) = cap.and_then(|cap| record.interval_of(cap)) else {
            return Limiter::Idle;
        };
        let whole_fps = |span: Span| span.as_hz().round() as u32;
        let Some(period) = record.note.and(record.period()) else {
            let target_fps = whole_fps(interval);
            return Limiter::Engaged { target_fps };
        };
        self.divisor = even_divisor(interval, period, self.divisor);
        // The limiter rounds its divisor down, so half of 165 Hz must be 82, not 83.
        let refresh = whole_fps(period).min(whole_fps(self.nominal.unwrap_or(period)));
        let target_fps = match self.divisor {
            Some(n) => whole_fps(interval).min(refresh / n).max(1),
            None => whole_fps(period),
        };
        Limiter::Engaged { target_fps }
    }
}

/// Whether two nominal periods are one mode's, allowing for a period that had to be measured.
pub(super) fn same_rate(a: Span, b: Span) -> bool {
    (a - b).abs() < a / 50
}
