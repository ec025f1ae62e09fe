//! Joins the mode table with what one swapchain can really do, so that the cap always binds.

use crate::gate::Cadence;
use crate::overrun::Overrun;
use crate::plan::{ModeSet, Plan};
use crate::rule::{Asks, Choice, Row, Ruling, Target, waits_for_vblank};
use crate::settings::Settings;
use vpace_uapi::census::{GateKind, Pacing};
use vpace_uapi::client::{Display, Prefer};
use vpace_uapi::{Grid, Instant, PresentMode, Record, Span};

const BACKSTOP: Span = Span::from_ms(100);

/// Who answers a wait for a present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitRule {
    PassThrough,
    AtCommit,
    /// The driver, unless it takes longer than this.
    Backstop(Span),
}

/// One reading of the page.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decision {
    pub pacing: Pacing,
    pub target: Option<Target>,
    /// `None` with the gate off.
    pub cadence: Option<Cadence>,
    /// The slots at which frames could be aimed. They stand in for `cadence` once they are.
    pub aimable: Option<Cadence>,
    pub vblanks: Option<Grid>,
    pub prefer: Prefer,
    /// The compositor has the mailbox hold.
    pub carries: bool,
    pub wait: WaitRule,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Decider {
    pub settings: Settings,
    pub requested: PresentMode,
    /// Forced by something below the layer, for now.
    pub pinned: Option<PresentMode>,
    pub asks: Asks,
    pub overrun: Overrun,
    /// Forced by the driver, for good.
    forced: Option<PresentMode>,
    switchable: ModeSet,
    in_force: Choice,
}

impl Decider {
    pub fn new(settings: &Settings, requested: PresentMode, plan: Plan, modes: ModeSet) -> Self {
        Self {
            settings: *settings,
            requested,
            pinned: None,
            asks: Asks::default(),
            overrun: Overrun::default(),
            forced: plan.forced.then_some(plan.mode),
            switchable: modes,
            in_force: Choice {
                mode: plan.mode,
                source: plan.source,
            },
        }
    }

    pub fn decide(&mut self, now: Instant, page: &Record, before: Option<Target>) -> Decision {
        let (record, settings) = (page, &self.settings);
        let ruling = Ruling::new(now, record, settings, self.requested, self.asks, before);
        let choice = self.choose(&ruling);
        let relies_on_fifo = ruling.relies_on_fifo(choice.mode);
        let overran = self.overrun.seen_in(ruling.row);
        let fifo_overran = relies_on_fifo && (overran || ruling.fifo_is_too_fast(record));
        let gate = match relies_on_fifo && !fifo_overran {
            true => GateKind::Off,
            false => ruling.gate(),
        };
        let cadence = cadence(&ruling, gate);
        let aimable = match gate {
            GateKind::Off => every_vblank(&ruling),
            GateKind::Clock => cadence.filter(|_| {
                (page.display, ruling.row) == (Display::Variable, Row::NoGrid)
                    && ruling.target.is_some_and(|target| !target.above_display)
            }),
            GateKind::Vsync => cadence,
        };
        Decision {
            pacing: Pacing {
                declared: choice.mode,
                requested: self.requested,
                source: choice.source,
                route: ruling.route,
                cap: ruling.target.and_then(|target| target.rate),
                gate,
                generation: record.generation,
                row: ruling.row as u8,
                pinned: choice.mode != ruling.wanted.mode,
                fifo_overran,
            },
            target: ruling.target,
            cadence,
            aimable: aimable.filter(|_| self.settings.aim),
            prefer: page.prefer.unwrap_or(self.settings.prefer),
            vblanks: ruling.note.map(|note| note.vblanks),
            carries: record.hold,
            wait: self.wait_rule(choice.mode, ruling.target),
        }
    }

    /// A present has gone out under `pacing`.
    pub fn declared(&mut self, pacing: &Pacing) {
        // A pin hides the swapchain's own mode; it does not change it.
        if self.pinned.is_none() {
            (self.in_force.mode, self.in_force.source) = (pacing.declared, pacing.source);
        }
    }

    /// The mode that the next present will really have.
    fn choose(&self, ruling: &Ruling) -> Choice {
        let fixed = self.pinned.or(self.forced);
        let available = |mode| match fixed {
            Some(fixed) => mode == fixed,
            None => self.settings.observe || self.switchable.contains(mode),
        };
        (ruling.choose(self.requested, available)).unwrap_or(Choice {
            mode: fixed.unwrap_or(self.in_force.mode),
            ..self.in_force
        })
    }

    fn wait_rule(&self, declared: PresentMode, target: Option<Target>) -> WaitRule {
        let changed = declared != self.requested && self.pinned.or(self.forced).is_none();
        if target.is_none() && !changed {
            WaitRule::PassThrough
        } else if waits_for_vblank(declared) && waits_for_vblank(self.requested) {
            WaitRule::Backstop(target.map_or(BACKSTOP, |it| BACKSTOP.max(it.interval * 2)))
        } else {
            WaitRule::AtCommit
        }
    }
}

/// The slots that keep FIFO's queue empty, where it is FIFO that holds the cap.
fn every_vblank(ruling: &Ruling) -> Option<Cadence> {
    let note = (ruling.note).filter(|_| ruling.target.is_some_and(|it| it.fills_every_vblank()))?;
    Some(Cadence::vsync(
        note.vblanks,
        note.vblanks.period(),
        Some(1),
        note.stamp_lead?,
    ))
}

fn cadence(ruling: &Ruling, gate: GateKind) -> Option<Cadence> {
    let Target {
        interval, divisor, ..
    } = ruling.target?;
    match gate {
        GateKind::Off => None,
        GateKind::Clock => Some(Cadence::clock(interval)),
        GateKind::Vsync => {
            let note = ruling.note?;
            let stamp_lead = note.stamp_lead?;
            Some(Cadence::vsync(note.vblanks, interval, divisor, stamp_lead))
        }
    }
}
