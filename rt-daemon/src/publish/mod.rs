//! The publish thread: fits the grid, and is the page's only writer.
//!
//! After start it never allocates, locks or formats. One wake-up takes at most one ringful each of
//! samples and commands. It touches no socket: subscribers are the control thread's, which it wakes
//! only when there is news. News that meets a full ring is sent again.

mod compose;
mod pages;
#[cfg(test)]
mod tests;

pub use compose::{Composer, Settings};
pub use pages::{PageFiles, Pages, read_page};

use crate::event::{Absence, Activity, Health, Reading, Run, SourceKind};
use crate::fit::NoGrid;
use crate::log::{Logger, Message};
use crate::rt::{Receiver, Sender, Wakeup};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use vpace_uapi::os::now;
use vpace_uapi::{Instant, Record, Span, VsyncNote};

/// Subscribers hear of a phase or a lead that has moved by more than this.
const NOTABLE_SHIFT: Span = Span::from_us(300);
const NOTABLE_PERIOD_CHANGE: Span = Span::from_us(1);
const RESEND_AFTER: Span = Span::from_ms(10);

/// From the control thread.
#[derive(Clone, Copy, Debug)]
pub enum Command {
    Apply { settings: Settings, serial: u64 },
    Margin(Span),
}

/// To the control thread, whenever any of it changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    pub health: Health,
    /// The serial of the settings that are on the page.
    pub applied: u64,
    /// The note that subscribers should have.
    pub note: Option<VsyncNote>,
}

impl Report {
    pub const FIRST: Self = Self {
        health: Health {
            run: Run::FIRST,
            absence: Some(Absence::Resting),
        },
        applied: 0,
        note: None,
    };
}

/// One sample's way through the two threads.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub vblank: Instant,
    /// When the vblank thread woke for it.
    pub woke: Instant,
    /// When it was on the page.
    pub published: Instant,
}

pub type TimingHook = Box<dyn FnMut(Timing) + Send>;

pub struct PublishThread {
    pub wakeup: Wakeup,
    pub readings: Receiver<Reading>,
    pub commands: Receiver<Command>,
    pub reports: Sender<Report>,
    pub control_wakeup: Wakeup,
    pub logger: Logger,
    pub pages: Pages,
    /// For the vblank thread: how many vblanks apart the samples may be.
    pub stride: Arc<AtomicU32>,
    pub composer: Composer,
    pub hook: Option<TimingHook>,
}

impl PublishThread {
    pub fn run(&mut self) {
        let (mut report, mut sent) = (Report::FIRST, Report::FIRST);
        let mut last_named = None;
        let mut deadline = None;
        while !self.wakeup.is_ending() {
            self.wakeup.wait(deadline);
            let now = now();
            let (record, applied) = self.publish(now);
            let health = Health {
                run: self.composer.run(),
                absence: self.composer.state(now).err(),
            };
            self.log_change(report.health, health, &record, &mut last_named);
            report = Report {
                health,
                applied: applied.unwrap_or(report.applied),
                note: for_subscribers(report.note, record.note),
            };
            let news = report != sent && self.reports.push(report);
            if news {
                sent = report;
            }
            if self.logger.take_unread() || news {
                self.control_wakeup.wake();
            }
            deadline = match health.absence {
                _ if report != sent => Some(now + RESEND_AFTER),
                None => Some(record.expires),
                Some(_) => may_fall_silent(health).then(|| now + compose::FIRST_SAMPLE_WITHIN),
            };
        }
        // Games need not wait for the note to expire.
        self.composer.settings.paused = true;
        self.pages.write(&self.composer.record(now()));
    }

    /// Takes what has arrived and writes the page. Gives the serial of any new settings.
    fn publish(&mut self, now: Instant) -> (Record, Option<u64>) {
        let mut newest = None;
        for Reading { run, event, woke } in self.readings.drain() {
            self.composer.take(run, event, woke);
            if let Some(sample) = event.sample() {
                newest = Some((sample.at, woke));
            }
        }
        let mut applied = None;
        for command in self.commands.drain() {
            match command {
                Command::Apply { settings, serial } => {
                    (self.composer.settings, applied) = (settings, Some(serial));
                }
                Command::Margin(margin) => self.composer.margin(margin, now),
            }
        }
        let record = self.composer.record(now);
        self.pages.write(&record);
        if self.hook.is_none() {
            // Relaxed: the value guards no other memory.
            self.stride.store(self.composer.stride(), Relaxed);
        }
        if let (Some(hook), Some((vblank, woke))) = (&mut self.hook, newest) {
            hook(Timing {
                vblank,
                woke,
                published: vpace_uapi::os::now(),
            });
        }
        (record, applied)
    }

    fn log_change(
        &mut self,
        was: Health,
        is: Health,
        record: &Record,
        last_named: &mut Option<(SourceKind, Span)>,
    ) {
        match (is.run.activity, record.note, is.absence) {
            _ if was == is => {}
            (Activity::Following(source), Some(note), _) => {
                let period = note.vblanks.period();
                let known = (last_named.replace((source, period)))
                    .is_some_and(|(kind, last)| kind == source && compose::same_rate(last, period));
                self.logger.log(match known {
                    true => Message::Relocked { period },
                    false => Message::Locked {
                        kind: source,
                        period,
                    },
                });
            }
            (_, _, Some(Absence::Unfit(why))) if was.absence.is_none() => {
                self.logger.log(Message::Unlocked { why });
            }
            _ => {}
        }
    }
}

/// Whether the mere passing of time can change the reason why there is no grid.
fn may_fall_silent(health: Health) -> bool {
    use NoGrid::{Blanked, Silent, Timer, VariableRefresh};
    match (health.absence, health.run.activity) {
        (Some(Absence::Unfit(NoGrid::NoSamples)), Activity::Following(it)) => it.runs_by_itself(),
        (Some(Absence::Unfit(Silent | Blanked | VariableRefresh | Timer)), _) => false,
        (absence, _) => matches!(absence, Some(Absence::Unfit(_))),
    }
}

/// The note that they `have`, unless the `latest` has moved notably from it.
fn for_subscribers(have: Option<VsyncNote>, latest: Option<VsyncNote>) -> Option<VsyncNote> {
    let (Some(old), Some(new)) = (have, latest) else {
        return latest;
    };
    let anchor = new.vblanks.anchor();
    let shifts = [
        anchor - old.vblanks.nearest(anchor),
        new.stamp_lead.unwrap_or_default() - old.stamp_lead.unwrap_or_default(),
        new.generation_lead - old.generation_lead,
    ];
    let moved = shifts.iter().any(|shift| shift.abs() > NOTABLE_SHIFT)
        || (new.vblanks.period() - old.vblanks.period()).abs() > NOTABLE_PERIOD_CHANGE;
    if moved { latest } else { have }
}
