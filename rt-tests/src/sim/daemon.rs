//! The daemon's part: the shipping fit and lead, turned into the page's record.

use super::Setup;
use vpace_rt_daemon::fit::{Fit, Kind, Sample};
use vpace_rt_daemon::lead::Lead;
use vpace_uapi::{Cap, Generation, Instant, Limiter, Record, Span, VsyncNote, even_divisor};

pub struct Daemon {
    pub running: bool,
    pub cap: Cap,
    pub generation: Generation,
    /// Added to the anchor that it publishes.
    pub push: Span,
    pub record: Record,
    has_limiter: bool,
    has_hold: bool,
    fit: Fit,
    lead: Lead,
}

impl Daemon {
    pub fn new(setup: &Setup) -> Self {
        Self {
            running: !setup.shim.late_daemon,
            cap: setup.cap,
            generation: Generation::OFF,
            push: Span::ZERO,
            record: Record::default(),
            has_limiter: setup.compositor.limiter,
            has_hold: setup.compositor.hold.enabled,
            fit: Fit::new(Kind::Vblanks),
            lead: Lead::new(setup.shim.lead),
        }
    }

    pub fn vblank(&mut self, sample: Sample) {
        if self.running {
            self.fit.push(sample);
            self.publish(sample.at);
        }
    }

    pub fn publish(&mut self, now: Instant) {
        if !self.running {
            return;
        }
        let lock = self.fit.state(now).ok();
        self.record = Record {
            note: lock.map(|lock| VsyncNote {
                vblanks: lock.grid.shifted(self.push),
                stamp_lead: Some(self.lead.get(lock.grid.period())),
                generation_lead: Span::ZERO,
            }),
            expires: lock.map_or(now, |lock| lock.expires),
            nominal_period: self.fit.nominal_period(),
            settled: lock.is_some_and(|lock| lock.settled),
            grid_expected: true,
            cap: Some(self.cap),
            container_mode: None,
            generation: self.generation,
            limiter: self.limiter(lock.map(|lock| lock.grid.period())),
            hold: self.has_hold,
        };
    }

    fn limiter(&self, period: Option<Span>) -> Limiter {
        match self.cap.interval(period) {
            _ if !self.has_limiter => Limiter::Absent,
            Some(interval) if self.generation == Generation::OFF => {
                let uneven = period.filter(|&it| even_divisor(interval, it, None).is_none());
                let target_fps = uneven.unwrap_or(interval).as_hz().round() as u32;
                Limiter::Engaged { target_fps }
            }
            _ => Limiter::Idle,
        }
    }
}
