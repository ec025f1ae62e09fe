//! `--cap auto`: the highest even cap that the game holds. It steps down quickly and up slowly.
//!
//! A frame's time does not say how much of it was sleep. What a lower cap does to it does: a limiter's
//! sleep shrinks, and work does not. So each step down begins as a trial.

use crate::costs::{Cost, Costs, LOADING, WINDOW, quantile};
use vpace_uapi::client::Display;
use vpace_uapi::{Cap, Instant, Rate, Record, Span};

const LOWEST_HZ: f64 = 20.0;
/// Frames are judged in stretches that are this long, and have at least so many.
const STRETCH: (Span, usize) = (Span::from_ms(750), 12);
/// A cap is not held if this share of a stretch's frames, and at least so many, need longer.
const TOO_SLOW: (f64, usize) = (0.15, 6);
/// The share of its interval that a new cap leaves spare. Paces that differ by less are the same.
const SPARE: f64 = 0.08;
/// How long a higher cap must have fitted. A step up that does not last doubles the second.
const PATIENCE: (Span, Span) = (Span::from_secs(12), Span::from_secs(60));

#[derive(Clone, Copy, Debug)]
struct Trial {
    /// What to go back to if the game was only asleep, and its pace then.
    need: Span,
    pace: Span,
    /// Three frames in a row under this have shrunk.
    bar: Span,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AutoCap {
    /// The time that the cap must allow each frame. Zero until the game has needed more than it had.
    pub need: Span,
    /// When the last stretch ended.
    judged: Instant,
    /// Since when a higher cap has fitted, and what it would have had to allow.
    fits: (Instant, Span),
    raised: Option<Instant>,
    back_off: Span,
    trial: Option<Trial>,
    /// The pace at which the game was last found to sleep in a limiter of its own.
    own_pace: Span,
    /// Until then it is taken to wait for each frame's GPU work before it begins the next.
    serial_until: Instant,
}

impl AutoCap {
    /// `last` has just been added to `costs`.
    pub fn learn(&mut self, last: Cost, costs: &Costs, page: &Record) {
        let has_shrunk = |trial: &mut Trial| costs.latest(3).all(|it| it.whole < trial.bar);
        if let Some(trial) = self.trial.take_if(has_shrunk) {
            (self.need, self.own_pace) = (trial.need, trial.pace);
        } else if costs.limits_itself && last.whole < costs.pace().scaled(1.0 - SPARE) {
            self.own_pace = costs.pace();
        }
        let is_at_own_pace = (costs.pace() - self.own_pace).abs() < self.own_pace.scaled(SPARE);
        let is_whole = || costs.latest(STRETCH.1).all(|it| it.at > self.judged);
        if (is_at_own_pace && !last.gated) || costs.pace() > LOADING || costs.count() == 1 {
            self.judged = last.at;
        } else if last.at - self.judged >= STRETCH.0 && is_whole() {
            self.judge(last.at, costs, page);
        }
    }

    fn need_of(&self, cost: &Cost) -> Span {
        let sum = cost.whole * (cost.at < self.serial_until).into();
        sum.max(cost.cpu).max(cost.gpu) * (cost.whole < LOADING).into()
    }

    fn judge(&mut self, now: Instant, costs: &Costs, page: &Record) {
        let interval = |need| (page.interval_of(cap_allowing(need, page))).unwrap_or_default();
        let (allowed, trial) = (interval(self.need), self.trial.take());
        let halves = costs.quantile(3, 1.0, |it| it.cpu.max(it.gpu));
        // If a half shrank in a trial that ends here, it was a wait for the other. And where both fit
        // and the cap is not reached, they add up.
        let is_over = costs.quantile(3, 0.0, |it| it.whole) > allowed && !costs.limits_itself;
        let adds_up = halves < allowed && is_over && costs.pace() > allowed.scaled(1.03);
        if trial.is_some_and(|it| halves < it.bar) || adds_up {
            self.serial_until = now + PATIENCE.1 * 8;
        }
        let was = *self;
        let stretch = || costs.latest(WINDOW).take_while(|it| it.at > was.judged);
        let needs = || stretch().map(|it| was.need_of(it));
        let allowing = |need: Span| need.scaled(1.0 / (1.0 - SPARE));
        let frames = needs().count() as f64;
        let too_slow = || needs().filter(|&need| need > allowed);
        // One frame in each stretch may be a hitch.
        let peak = (self.fits.1).max(allowing(quantile(needs(), 1.0 - 1.5 / frames)));
        if too_slow().count() >= TOO_SLOW.1.max((frames * TOO_SLOW.0) as usize) {
            self.trial = Some(Trial {
                need: self.need,
                pace: costs.pace(),
                bar: quantile(needs().take(TOO_SLOW.1), 0.0).scaled(0.9),
            });
            self.need = allowing(quantile(too_slow(), 0.25));
            let longer = (self.back_off * 2).clamp(PATIENCE.1, PATIENCE.1 * 8);
            self.back_off = longer * self.raised.is_some_and(|at| now - at < PATIENCE.1).into();
        }
        (self.judged, self.fits.1, self.own_pace) = (now, peak, Span::ZERO);
        if interval(peak) > allowed.scaled(0.95) {
            self.fits = (now, Span::ZERO);
        } else if now - self.fits.0 >= PATIENCE.0.max(self.back_off) {
            (self.need, self.raised, self.fits) = (peak, Some(now), (now, Span::ZERO));
        }
    }
}

pub(crate) fn cap_allowing(need: Span, page: &Record) -> Cap {
    let period = page.period().unwrap_or(Cap::ASSUMED_PERIOD);
    let hz = period.as_hz();
    if page.display == Display::Variable {
        // At the very top of its range a panel falls back on its fixed rate.
        let hz = need.as_hz().max(LOWEST_HZ).min(hz - hz * hz / 3600.0);
        return Cap::Rate(Rate::nearest(Span::from_hz(f64::from(hz as u32))));
    }
    let most = ((hz * 1.01 / LOWEST_HZ) as u32).max(1);
    Cap::RefreshOver((need.ratio(period) as u32).saturating_add(1).min(most))
}
