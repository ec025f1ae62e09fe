//! The daemon's part: the shipping fit, lead and record, fed as a host would feed them.

use super::setup::Setup;
use vpace_rt_daemon::fit::Sample;
use vpace_rt_daemon::internals::{Activity, Composer, Event, Run, Settings, SourceKind};
use vpace_uapi::{Instant, Record, Span};

pub struct Daemon {
    pub running: bool,
    pub composer: Composer,
    /// Added to the anchor that it publishes.
    pub push: Span,
    pub page: Record,
    auto_cap: bool,
    /// Set if it follows the game's feedback, whose sequence counts frames: how many so far.
    frames_shown: Option<u64>,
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
            page: Record::default(),
            auto_cap: setup.shim.auto_cap,
            frames_shown: setup.compositor.counts_frames.then_some(0),
        }
    }

    pub fn vblank(&mut self, mut sample: Sample, shows_frame: bool) {
        let source = match &mut self.frames_shown {
            _ if !self.running => return,
            None => SourceKind::Host,
            Some(_) if !shows_frame => return,
            Some(frames) => {
                *frames += 1;
                sample.sequence = Some(*frames);
                SourceKind::Feedback
            }
        };
        let activity = Activity::Following(source);
        (self.composer).take(
            Run {
                number: 1,
                activity,
            },
            Event::Sample(sample),
            sample.at,
        );
        self.publish(sample.at);
    }

    pub fn publish(&mut self, now: Instant) {
        if self.running {
            self.page = self.composer.record(now);
            self.page.auto_cap = self.auto_cap;
            if let Some(note) = &mut self.page.note {
                note.vblanks = note.vblanks.shifted(self.push);
            }
        }
    }
}
