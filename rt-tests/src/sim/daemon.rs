//! The daemon's part: the shipping fit, lead and record, fed as a host would feed them.

use super::setup::Setup;
use vpace_rt_daemon::fit::Sample;
use vpace_rt_daemon::internals::{Activity, Composer, Event, Run, Settings, SourceKind};
use vpace_uapi::client::{Display, Published};
use vpace_uapi::{Instant, Span};

const RUN: Run = Run {
    number: 1,
    activity: Activity::Following(SourceKind::Host),
};

pub struct Daemon {
    pub running: bool,
    pub composer: Composer,
    /// Added to the anchor that it publishes.
    pub push: Span,
    pub page: Published,
}

impl Daemon {
    pub fn new(setup: &Setup) -> Self {
        let settings = Settings {
            cap: Some(setup.cap),
            limiter: setup.compositor.limiter,
            hold: setup.compositor.hold.enabled,
            ..Settings::default()
        };
        Self {
            running: !setup.shim.late_daemon,
            composer: Composer::new(settings, setup.shim.lead),
            push: Span::ZERO,
            page: Published::default(),
        }
    }

    pub fn vblank(&mut self, sample: Sample, _shown: bool) {
        if self.running {
            self.page.display = if sample.nominal.is_some() {
                Display::Fixed
            } else {
                Display::Variable
            };
            self.composer.take(RUN, Event::Sample(sample), sample.at);
            self.publish(sample.at);
        }
    }

    pub fn publish(&mut self, now: Instant) {
        if self.running {
            self.page.record = self.composer.record(now);
            if let Some(note) = &mut self.page.record.note {
                note.vblanks = note.vblanks.shifted(self.push);
            }
        }
    }
}
