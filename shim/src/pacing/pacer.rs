//! One swapchain's pacing: takes the layer's events in order, and answers each with a decision.

use super::frames::{Finished, Frame, Frames, Start};
use super::gate::{Cadence, Gate};
use super::overrun::Overrun;
use super::rule::{Choice, Ruling, Target, waits_for_vblank};
use super::tally::Tally;
use super::{ModeSet, Plan, Settings};
use vpace_uapi::census::{Census, GateKind, Pacing};
use vpace_uapi::{Fate, Instant, PresentMode, Record, Span};

/// More than any swapchain has. Images beyond it would share their start times.
const IMAGES: usize = 16;
const BACKSTOP: Span = Span::from_ms(100);

#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// The modes that the swapchain can take live, the planned one included.
    pub switchable: ModeSet,
    /// Fates may come.
    pub feedback: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Present {
    /// Counts the swapchain's presents, from 1.
    pub frame: u64,
    pub mode: PresentMode,
    pub measure_ready: bool,
    pub wait: WaitRule,
}

/// Who answers a wait for this present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitRule {
    PassThrough,
    AtCommit,
    /// The driver, unless it takes longer than this.
    Backstop(Span),
}

/// The latest reading of the record.
#[derive(Clone, Copy, Debug)]
struct Decision {
    pacing: Pacing,
    choice: Choice,
    target: Option<Target>,
    cadence: Option<Cadence>,
}

/// The acquire in progress.
#[derive(Clone, Copy, Debug, Default)]
struct Acquire {
    held: bool,
    admitted: Option<Instant>,
}

#[derive(Clone, Debug)]
pub struct Pacer {
    settings: Settings,
    abilities: Abilities,
    requested: PresentMode,
    in_force: Choice,
    /// Forced by the driver for good, and by something else below for now.
    forced: Option<PresentMode>,
    pinned: Option<PresentMode>,
    images: u32,
    decision: Option<Decision>,
    /// As of the last present.
    pacing: Option<Pacing>,
    overrun: Overrun,
    gate: Gate,
    tally: Tally,
    acquire: Acquire,
    has_granted: bool,
    starts: [Option<Start>; IMAGES],
    presents: u64,
    frames: Frames,
}

impl Pacer {
    pub fn new(
        settings: &Settings,
        requested: PresentMode,
        plan: Plan,
        abilities: Abilities,
    ) -> Self {
        let mut tally = Tally::default();
        if abilities.feedback {
            tally.expect_feedback();
        }
        Self {
            settings: *settings,
            abilities,
            requested,
            in_force: Choice {
                mode: plan.mode,
                source: plan.source,
            },
            forced: plan.forced.then_some(plan.mode),
            pinned: None,
            images: plan.image_count,
            decision: None,
            pacing: None,
            overrun: Overrun::default(),
            gate: Gate::default(),
            tally,
            acquire: Acquire::default(),
            has_granted: false,
            starts: [None; IMAGES],
            presents: 0,
            frames: Frames::default(),
        }
    }

    /// Carries on from the swapchain that this one replaces. Ignored after the first grant.
    pub fn inherit(&mut self, earlier: &Self) {
        if self.has_granted {
            return;
        }
        self.decision = earlier.decision;
        self.overrun = earlier.overrun;
        self.gate = earlier.gate;
        self.tally = earlier.tally;
        if self.abilities.feedback {
            self.tally.expect_feedback();
        }
    }

    /// `None` lets an acquire go on to the driver; otherwise ask again at that time, or sooner.
    pub fn admit(&mut self, now: Instant, record: &Record) -> Option<Instant> {
        let cadence = self.decide(now, record).cadence;
        let release = (cadence.and_then(|cadence| self.gate.next_release(&cadence)))
            .filter(|&release| release > now);
        self.acquire.held |= release.is_some();
        self.acquire.admitted = release.is_none().then_some(now);
        release
    }

    /// The driver gave the game an image. Only this books a slot.
    pub fn granted(&mut self, now: Instant, image: u32) {
        let Acquire { held, admitted } = core::mem::take(&mut self.acquire);
        self.has_granted = true;
        self.images = self.images.max(image.saturating_add(1));
        self.tally.counters.acquires += 1;
        let mut start = Start::ungated(now);
        if let Some(Decision { pacing, .. }) = self.decision {
            (start.cap, start.gate) = (pacing.cap, pacing.gate);
        }
        if let Some(cadence) = self.decision.and_then(|decision| decision.cadence) {
            let booking = self.gate.book(now, &cadence);
            (self.tally).release(now, &booking, held, admitted.unwrap_or(now));
            start.due = Some(booking.release);
        } else {
            self.gate.pass(now);
            if let Some(interval) = self.interval() {
                self.overrun.count_start(now, interval, self.images);
            }
        }
        self.starts[image as usize % IMAGES] = Some(start);
    }

    /// The game chained a mode to its present.
    pub fn request(&mut self, mode: PresentMode) {
        self.requested = mode;
    }

    /// Something below the layer forces this mode for now.
    pub fn pin(&mut self, mode: Option<PresentMode>) {
        self.pinned = mode;
    }

    pub fn begin_present(&mut self, now: Instant, record: &Record, image: u32) -> Present {
        let Decision { pacing, choice, .. } = self.decide(now, record);
        self.pacing = Some(pacing);
        // A pin hides the swapchain's own mode; it does not change it.
        if self.pinned.is_none() {
            self.in_force = choice;
        }
        self.presents += 1;
        let measure_ready =
            self.interval().is_some() || self.settings.measure || self.settings.observe;
        self.frames.drop_presenting();
        self.frames.push(Frame {
            number: self.presents,
            start: (self.starts[image as usize % IMAGES].take()).unwrap_or(Start::ungated(now)),
            presented: None,
            ready: None,
            fate: Fate::Unknown,
            awaits_ready: measure_ready,
            awaits_fate: self.abilities.feedback,
        });
        Present {
            frame: self.presents,
            mode: choice.mode,
            measure_ready,
            wait: self.wait_rule(choice.mode),
        }
    }

    /// `None` lets the present go on to the driver; otherwise ask again at that time, or sooner.
    pub fn present_hold(&mut self, _now: Instant, _record: &Record) -> Option<Instant> {
        None
    }

    /// The driver's present returned.
    pub fn presented(&mut self, now: Instant, committed: bool) {
        if !committed {
            return self.frames.drop_presenting();
        }
        let interval = self.interval();
        if let Some((frame, pacing)) = self.frames.presenting().zip(self.pacing) {
            frame.presented = Some(now);
            self.tally.commit(now, pacing.declared, interval);
        }
    }

    /// The GPU had finished the frame by `at`.
    pub fn ready(&mut self, frame: u64, at: Instant) {
        if let Some(frame) = self.frames.get(frame).filter(|frame| frame.awaits_ready) {
            frame.awaits_ready = false;
            frame.ready = Some(at);
            self.tally.ready(at - frame.start.at);
        }
    }

    pub fn fate(&mut self, _now: Instant, frame: u64, fate: Fate) {
        match self.frames.get(frame) {
            Some(frame) if frame.fate == Fate::Unknown => {
                frame.awaits_fate = false;
                frame.fate = fate;
                self.tally.fate(fate);
            }
            None if frame <= self.presents => self.tally.fate(fate),
            _ => {}
        }
    }

    pub fn backstop_fired(&mut self, times: u64) {
        self.tally.counters.fallback += times;
    }

    /// The oldest frame, once all is known about it or given up on. [`Instant::NEVER`] gives up.
    pub fn take_finished(&mut self, now: Instant) -> Option<Finished> {
        self.frames.take_finished(now)
    }

    /// `None` before the first present.
    pub fn census(&self) -> Option<Census> {
        let counters = self.tally.counters;
        self.pacing.map(|pacing| Census { pacing, counters })
    }

    fn interval(&self) -> Option<Span> {
        Some(self.decision?.target?.interval)
    }

    fn decide(&mut self, now: Instant, record: &Record) -> Decision {
        let before = self.decision.and_then(|decision| decision.target);
        let ruling = Ruling::new(now, record, &self.settings, self.requested, before);
        let choice = self.choose(&ruling);
        let relies_on_fifo = ruling.relies_on_fifo(choice.mode);
        let mut fifo_overran = self.overrun.seen_in(ruling.row) && relies_on_fifo;
        if relies_on_fifo && ruling.fifo_is_too_fast(record) {
            self.overrun.foresee();
            fifo_overran = true;
        }
        let gate = if relies_on_fifo && !fifo_overran {
            GateKind::Off
        } else {
            ruling.gate()
        };
        let cadence = ruling.target.and_then(|target| match gate {
            GateKind::Off => None,
            GateKind::Clock => Some(Cadence::clock(target.interval)),
            GateKind::Vsync => {
                let note = ruling.note?;
                Some(Cadence::vsync(
                    note.vblanks,
                    target.interval,
                    target.divisor,
                    note.stamp_lead?,
                ))
            }
        });
        let pacing = Pacing {
            declared: choice.mode,
            requested: self.requested,
            source: choice.source,
            route: ruling.route,
            cap: ruling.target.and_then(|target| target.rate),
            gate,
            generation: record.generation,
            row: ruling.row,
            pinned: choice.mode != ruling.wanted.mode,
            fifo_overran,
        };
        *self.decision.insert(Decision {
            pacing,
            choice,
            target: ruling.target,
            cadence,
        })
    }

    /// The mode that the next present will really have.
    fn choose(&self, ruling: &Ruling) -> Choice {
        let fixed = self.pinned.or(self.forced);
        let available = |mode| match fixed {
            Some(fixed) => mode == fixed,
            None => self.settings.observe || self.abilities.switchable.contains(mode),
        };
        (ruling.choose(self.requested, available)).unwrap_or(Choice {
            mode: fixed.unwrap_or(self.in_force.mode),
            ..self.in_force
        })
    }

    fn wait_rule(&self, declared: PresentMode) -> WaitRule {
        let interval = self.interval();
        let changed = declared != self.requested && self.pinned.or(self.forced).is_none();
        if interval.is_none() && !changed {
            WaitRule::PassThrough
        } else if waits_for_vblank(declared) && waits_for_vblank(self.requested) {
            WaitRule::Backstop(BACKSTOP.max(interval.unwrap_or_default() * 2))
        } else {
            WaitRule::AtCommit
        }
    }
}
