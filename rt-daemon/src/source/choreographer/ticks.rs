//! From Choreographer's callbacks to samples. It knows nothing of Android's libraries.

use crate::event::Event;
use crate::fit::Sample;
use heapless::HistoryBuf;
use vpace_uapi::{Grid, Instant, Span};

const GAPS: usize = 5;

/// From API 33: when the preferred frame is due, and when it will be shown.
#[derive(Clone, Copy, Debug)]
pub struct Timeline {
    pub deadline: Instant,
    pub shown: Instant,
}

#[derive(Debug, Default)]
pub struct Ticks {
    /// From API 30 the system names the period.
    named_period: Option<Span>,
    measured_period: Option<Span>,
    last: Option<Instant>,
    gaps: HistoryBuf<Span, GAPS>,
}

impl Ticks {
    pub fn name_period(&mut self, period: Span) {
        self.named_period = Some(period).filter(|period| Grid::PERIODS.contains(period));
    }

    pub fn frame(
        &mut self,
        time: Instant,
        timeline: Option<Timeline>,
    ) -> impl Iterator<Item = Event> + use<> {
        self.measure(time);
        let events = (self.named_period.or(self.measured_period)).map(|period| {
            let timeline = timeline.filter(|it| time < it.shown && it.deadline <= it.shown);
            // The frame time is the app's wake-up, some way off the vblank. A timeline has the
            // vblank itself, a few periods ahead, and the latch.
            let vblanks = timeline.and_then(|timeline| Grid::new(timeline.shown, period));
            let sample = Sample {
                at: vblanks.map_or(time, |grid| grid.nearest(time)),
                sequence: None,
                nominal: Some(period),
            };
            let lead = timeline.map(|timeline| {
                let ahead = (timeline.shown - timeline.deadline).as_ns();
                Event::Lead(Span::from_ns((ahead % period.as_ns()).max(1)))
            });
            [lead, Some(Event::Sample(sample))]
        });
        events.into_iter().flatten().flatten()
    }

    /// The median gap, kept until it is off by more than a fit allows.
    fn measure(&mut self, time: Instant) {
        let gap = self.last.replace(time).map(|last| time - last);
        if let Some(gap) = gap.filter(|gap| Grid::PERIODS.contains(gap)) {
            self.gaps.write(gap);
        }
        if let Ok(mut gaps) = <[Span; GAPS]>::try_from(self.gaps.as_slice()) {
            gaps.sort_unstable();
            let median = gaps[GAPS / 2];
            if (self.measured_period).is_none_or(|kept| (kept - median).abs() > kept / 50) {
                self.measured_period = Some(median);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::{Activity, Run, SourceKind};
    use crate::publish::{Composer, Settings};
    use vpace_uapi::VsyncNote;

    const START: Instant = Instant::from_ns(5_000_000_000);
    const RUN: Run = Run {
        number: 1,
        activity: Activity::Following(SourceKind::Choreographer),
    };

    /// The note after these callbacks have gone through the daemon's own fit.
    fn note_after(
        mut ticks: Ticks,
        frames: impl Iterator<Item = (Instant, Option<Timeline>)>,
    ) -> VsyncNote {
        let mut composer = Composer::new(Settings::default(), None);
        let mut now = START;
        for (time, timeline) in frames {
            now = time;
            (ticks.frame(time, timeline)).for_each(|event| composer.take(RUN, event, now));
        }
        composer.record(now).note.unwrap()
    }

    #[test]
    fn bare_frame_times_give_the_rate_through_missed_frames_and_a_mode_change() {
        let (fast, slow) = (Span::from_hz(120.0), Span::from_hz(90.0));
        let at_120 = (0..60).filter(|n| n % 7 != 3).map(|n| START + fast * n);
        let at_90 = (0..20).map(|n| START + fast * 60 + slow * n);
        let period_after = |times: &mut dyn Iterator<Item = Instant>| {
            let note = note_after(Ticks::default(), times.map(|time| (time, None)));
            note.vblanks.period()
        };
        assert_eq!(period_after(&mut at_120.clone()), fast);
        assert_eq!(period_after(&mut at_120.chain(at_90)), slow);
    }

    #[test]
    fn timelines_put_the_grid_on_the_vblanks_and_the_stamps_on_the_deadlines() {
        let period = Span::from_hz(60.0);
        let timeline = |n: i64| Timeline {
            deadline: START + period * (n + 1) - Span::from_ms(4),
            shown: START + period * (n + 2),
        };
        let mut ticks = Ticks::default();
        ticks.name_period(period);
        let wake_up = |n: i64| START + period * n + Span::from_ms(1);
        let note = note_after(ticks, (0..12).map(|n| (wake_up(n), Some(timeline(n)))));
        let next = timeline(12);
        assert_eq!(note.vblanks.nearest(next.shown), next.shown);
        assert_eq!(note.stamps().unwrap().nearest(next.deadline), next.deadline);
    }
}
