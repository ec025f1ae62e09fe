//! Joins the mode table with what one swapchain can really do, so that the cap always binds.

use super::FrameLoop;
use crate::rule::{Row, Target, rule, waits_for_vblank};
use crate::schedule::Cadence;
use crate::{band::Edges, call::WaitRule};
use vpace_uapi::census::{GateKind, Pacing};
use vpace_uapi::client::{Display, Prefer};
use vpace_uapi::{Grid, Instant, PresentMode, Span, VsyncNote};

const BACKSTOP: Span = Span::from_ms(100);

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
    pub wait: WaitRule,
}

impl FrameLoop {
    pub(super) fn decide(&mut self, now: Instant) -> Decision {
        let mut decision = self.by_table(now);
        self.own.plain.take_if(|plain| now > plain.until);
        if self.own.plain.is_some() || self.asks.is_led || self.game.groups.is_on_trial {
            decision.cadence = None;
        } else if let Some(aimed) = self.aimed(now, &decision)
            && decision.cadence.replace(aimed).is_none()
        {
            decision.pacing.gate = GateKind::Vsync;
        }
        *self.game.decision.insert(decision)
    }

    fn by_table(&mut self, now: Instant) -> Decision {
        let (settings, requested, plan) = (&self.settings, self.requested, self.plan);
        (self.asks.generates, self.asks.before) = (self.game.groups.extra > 0, self.target());
        let page = &self.own.page;
        let ruling = rule(now, page, settings, requested, self.asks);
        let (row, target, note) = (ruling.row, ruling.target, ruling.note);
        let fixed = self.own.pinned.or(plan.forced.then_some(plan.mode));
        let can_take = |mode| settings.observe || self.abilities.switchable.contains(mode);
        let mut choices = ruling.choices.into_iter();
        let best = choices.find(|it| fixed.map_or(can_take(it.0), |mode| mode == it.0));
        let (declared, source) = best.unwrap_or((fixed.unwrap_or(plan.mode), plan.source));

        // Where back-pressure holds the cap, an unaimed gate on top of it would cost frames.
        let left_to_fifo = target.filter(|it| it.held_by_fifo || row == Row::LimiterUntilGrid);
        let left_to_fifo =
            left_to_fifo.filter(|_| row != Row::Generation && declared == PresentMode::Fifo);
        // A compositor's limiter may round 45 up to 60.
        let period = (page.note.map(|it| it.vblanks.period())).or(page.nominal_period);
        let too_fast =
            |it: Target| period.is_some_and(|period| period * it.fifo_divisor.into() < it.interval);
        let overran = self.game.overrun.seen_in(row);
        let fifo_overran =
            left_to_fifo.is_some_and(|it| overran || (!it.held_by_fifo && too_fast(it)));
        let gated = target.filter(|_| left_to_fifo.is_none() || fifo_overran);
        let grid =
            note.filter(|_| row != Row::Generation && gated.is_some_and(|it| !it.above_display));
        let slots = gated.map(|it| cadence(it.interval, it.divisor, grid));
        let gate = match (gated, grid) {
            (None, _) => GateKind::Off,
            (_, None) => GateKind::Clock,
            _ => GateKind::Vsync,
        };
        let is_variable = (page.display, row) == (Display::Variable, Row::NoGrid);
        let aimable = match target {
            // A slot at every vblank keeps FIFO's queue empty.
            Some(it) if gated.is_none() && it.held_by_fifo && it.fifo_divisor == 1 => {
                note.map(|_| cadence(it.interval, Some(1), note))
            }
            Some(it) if grid.is_some() || (is_variable && !it.above_display) => slots,
            _ => None,
        };
        let backstop = target.map_or(BACKSTOP, |it| BACKSTOP.max(it.interval * 2));
        Decision {
            pacing: Pacing {
                declared,
                requested,
                source,
                route: ruling.route,
                cap: target.and_then(|target| target.rate),
                gate,
                generation: page.generation,
                row: row as u8,
                pinned: declared != ruling.choices[0].0,
                fifo_overran,
            },
            target,
            cadence: slots,
            aimable: aimable.filter(|_| settings.aim),
            prefer: page.prefer.unwrap_or(settings.prefer),
            vblanks: note.map(|note| note.vblanks),
            wait: match target {
                None if declared == requested || fixed.is_some() => WaitRule::PassThrough,
                _ if waits_for_vblank(declared) && waits_for_vblank(requested) => {
                    WaitRule::Backstop(backstop)
                }
                _ => WaitRule::AtCommit,
            },
        }
    }

    /// The cadence that aims at the decision's slots. `None` where there is too little to go by.
    fn aimed(&self, now: Instant, decision: &Decision) -> Option<Cadence> {
        let (mut cadence, mut lead, trust) = (decision.aimable?, self.game.lead, &self.game.trust);
        if lead.allowed == Span::ZERO {
            // A queue that FIFO filled meanwhile would count as the cost of a translator's frames.
            return self.abilities.feedback.then_some(cadence);
        }
        let heard = self.abilities.feedback && trust.is_heard(now);
        let edges = match cadence.vblanks.map(Grid::period) {
            None => Edges::default(),
            Some(_) if heard => trust.stands(now).then(|| self.game.band.edges())?,
            // Only feedback shows whether a FIFO that holds the cap has filled its queue.
            Some(_) if decision.cadence.is_none() => return None,
            Some(period) if self.settings.under_gamescope => Edges::usual(period),
            Some(early) => Edges {
                early,
                ..Edges::usual(early)
            },
        };
        lead.allowed = lead.allowed.min(cadence.step * 2);
        (cadence.advance, cadence.aim) = (edges.early + lead.allowed, Some((lead, edges)));
        Some(cadence)
    }
}

fn cadence(interval: Span, divisor: Option<u32>, note: Option<VsyncNote>) -> Cadence {
    let period = note.map(|it| it.vblanks.period());
    Cadence {
        step: (period.zip(divisor)).map_or(interval, |(period, n)| period * n.into()),
        wobble: period.filter(|_| divisor.is_none()).unwrap_or_default(),
        vblanks: note.map(|it| it.vblanks),
        advance: note.and_then(|it| it.stamp_lead).unwrap_or_default(),
        aim: None,
    }
}
