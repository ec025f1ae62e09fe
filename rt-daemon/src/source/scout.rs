//! The scout thread: keeps the vblank thread on the best source for the game's output.
//!
//! It is a thread of its own because an X server or a driver can take any time to answer.

use super::choice::{Chooser, Demand};
use super::displays::{Displays, Target};
use super::{Activity, Inlet, Mode, Order, Run, SourceKind, Tap};
use crate::publish::{Absence, Health};
use crate::rt::{Bell, Sender, Worker};
use crate::{Error, Options, Source, fit::NoGrid};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use vpace_uapi::{Instant, Span, os::now};

/// How often the output is looked up again: a window can move, and a mode change without a gap.
const LOOK_EVERY: Span = Span::from_ms(500);
/// After a failure the looks start this close together, so that a new mode is found at once.
const FIRST_RETRY: Span = Span::from_ms(20);

enum Tidings {
    Demand(Demand),
    Health(Health),
    End,
}

/// What the scout last found, in words for the status.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub output: Option<String>,
    /// Each source that was passed over, and why.
    pub passed_over: Vec<(SourceKind, String)>,
}

/// The control thread's handle on the scout.
pub struct Scout {
    tidings: mpsc::Sender<Tidings>,
    findings: Arc<Mutex<Findings>>,
    _worker: Worker,
}

impl Scout {
    /// Returns after the first look, which fails if a source that was named cannot be opened.
    pub fn start(
        options: &Options,
        orders: Sender<Order>,
        vblank_bell: Bell,
        inlet: Inlet,
    ) -> Result<Self, Error> {
        let findings = Arc::<Mutex<Findings>>::default();
        let mut search = Search {
            chooser: Chooser::new(&options.source, cfg!(target_os = "android")),
            displays: Displays::new(options, inlet.clone()),
            orders,
            vblank_bell,
            inlet,
            findings: findings.clone(),
            demand: Demand::default(),
            run: Run::FIRST,
            target: None,
            mode: None,
            absence: None,
            retry: FIRST_RETRY,
            reopen_at: Instant::default(),
        };
        let (tidings, inbox) = mpsc::channel();
        let (looked, first_look) = mpsc::channel::<()>();
        let body = move || {
            search.look();
            drop(looked);
            search.serve(&inbox);
        };
        let end = tidings.clone();
        let worker = Worker::spawn("vpace-scout", body, move || drop(end.send(Tidings::End)))
            .map_err(Error::system("start a thread"))?;
        let _ = first_look.recv();
        let scout = Self {
            tidings,
            findings,
            _worker: worker,
        };
        match scout.findings().passed_over.pop() {
            Some((_, cause)) if options.source != Source::Auto => Err(Error::Source {
                name: options.source.to_string(),
                cause,
            }),
            _ => Ok(scout),
        }
    }

    pub fn demand(&self, demand: Demand) {
        let _ = self.tidings.send(Tidings::Demand(demand));
    }

    pub fn health(&self, health: Health) {
        let _ = self.tidings.send(Tidings::Health(health));
    }

    pub fn findings(&self) -> Findings {
        (self.findings.lock().unwrap_or_else(PoisonError::into_inner)).clone()
    }
}

struct Search {
    chooser: Chooser,
    displays: Displays,
    orders: Sender<Order>,
    vblank_bell: Bell,
    inlet: Inlet,
    findings: Arc<Mutex<Findings>>,
    demand: Demand,
    run: Run,
    /// What the run follows.
    target: Option<Target>,
    mode: Option<Mode>,
    /// Why the run has no grid, once the publish thread has said.
    absence: Option<Absence>,
    retry: Span,
    /// A tap that died is not opened again before this.
    reopen_at: Instant,
}

impl Search {
    fn serve(&mut self, inbox: &mpsc::Receiver<Tidings>) {
        loop {
            let first = match self.time_to_next_look() {
                Some(wait) => inbox.recv_timeout(wait.to_duration()),
                None => inbox.recv().map_err(RecvTimeoutError::from),
            };
            if matches!(first, Err(RecvTimeoutError::Disconnected)) {
                return;
            }
            for tidings in first.into_iter().chain(inbox.try_iter()) {
                match tidings {
                    Tidings::Demand(demand) => self.on_demand(demand),
                    Tidings::Health(health) => self.on_health(health),
                    Tidings::End => return,
                }
            }
            self.look();
        }
    }

    fn time_to_next_look(&mut self) -> Option<Span> {
        let wait = self.retry;
        self.retry = wait.scaled(1.5).min(LOOK_EVERY);
        match self.run.activity {
            _ if self.demand.paused || self.demand.resting => None,
            Activity::Following(SourceKind::Host | SourceKind::Virtual) => None,
            _ => Some(wait),
        }
    }

    fn on_demand(&mut self, demand: Demand) {
        if demand.surface != self.demand.surface {
            self.chooser.forget_failures();
        }
        self.demand = demand;
    }

    fn on_health(&mut self, health: Health) {
        let Some(source) = self.source().filter(|_| health.run == self.run) else {
            return;
        };
        if health.absence.is_none() {
            self.chooser.works(source);
        } else if self.absence.is_none() {
            self.retry = FIRST_RETRY;
        }
        self.reopen_at = now() + self.retry;
        self.absence = health.absence;
    }

    fn source(&self) -> Option<SourceKind> {
        self.target.as_ref().map(|target| target.kind)
    }

    fn look(&mut self) {
        let listening = self.source().is_some_and(SourceKind::keeps_display_awake);
        if self.demand.paused || self.demand.resting && listening {
            self.chooser.forget_failures();
            return self.begin(Activity::Resting, None, None, None);
        }
        if self.demand.resting {
            return;
        }
        if let (Some(source), Some(Absence::Failed(_) | Absence::Unfit(_))) =
            (self.source(), self.absence.filter(|it| !it.is_passing()))
        {
            self.chooser.failed(source, now());
        }
        let mut passed_over = Vec::new();
        let mut found = None;
        for (kind, verdict) in self.chooser.candidates(&self.demand, self.source()) {
            match verdict.map_err(String::from).and_then(|()| self.open(kind)) {
                Ok(opened) => {
                    found = Some(opened);
                    break;
                }
                Err(why) => passed_over.push((kind, why)),
            }
        }
        // Before the run begins, so that whoever hears of the run finds these.
        *self.findings.lock().unwrap_or_else(PoisonError::into_inner) = Findings {
            output: found.as_ref().and_then(|(target, _)| target.name.clone()),
            passed_over,
        };
        match found {
            Some((_, Opened::Already)) => {}
            Some((target, Opened::Anew(mode, tap))) => {
                self.begin(Activity::Following(target.kind), Some(target), mode, tap);
            }
            None => {
                let mode = self.displays.mode(None, self.demand.surface);
                self.begin(Activity::Lacking, None, mode, None);
            }
        }
    }

    fn open(&mut self, kind: SourceKind) -> Result<(Target, Opened), String> {
        let target = self.displays.find(kind, self.demand.surface)?;
        let mode = self.displays.mode(Some(&target), self.demand.surface);
        let dead = matches!(
            self.absence,
            Some(Absence::Failed(_) | Absence::Unfit(NoGrid::Silent))
        );
        let reopen = dead && kind.keeps_display_awake() && now() >= self.reopen_at;
        if self.target.as_ref() == Some(&target) && self.mode == mode && !reopen {
            return Ok((target, Opened::Already));
        }
        let tap = self.displays.open(&target)?;
        Ok((target, Opened::Anew(mode, tap)))
    }

    fn begin(
        &mut self,
        activity: Activity,
        target: Option<Target>,
        mode: Option<Mode>,
        tap: Option<Tap>,
    ) {
        if target.is_none() && (activity, mode) == (self.run.activity, self.mode) {
            return;
        }
        let number = self.run.number + 1;
        let run = Run { number, activity };
        // Only a vblank thread that is kept from running lets its ring fill.
        while self.orders.is_full() {
            std::thread::sleep(FIRST_RETRY.to_duration());
        }
        self.orders.push(Order { run, mode, tap });
        self.vblank_bell.ring();
        self.inlet.begin(run);
        self.displays.close_all_but(activity);
        self.absence = Some(Absence::Unfit(NoGrid::NoSamples));
        (self.run, self.target, self.mode) = (run, target, mode);
    }
}

enum Opened {
    Already,
    /// With no tap, the source's samples come through the inlet.
    Anew(Option<Mode>, Option<Tap>),
}
