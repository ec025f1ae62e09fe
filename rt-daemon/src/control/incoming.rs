//! Vblanks and frames that arrive on the socket: checked, then passed on or kept.

use crate::checks::check_vblank;
use crate::event::{Event, SourceKind};
use crate::fit::{Fit, Sample};
use crate::source::EventQueue;
use std::collections::VecDeque;
use vpace_uapi::control::{Frame, Vblank};
use vpace_uapi::{Fate, Grid, Instant, Record, Span};

const FRAMES_KEPT: usize = 1024;
/// A host or a swapchain that is quiet for this long gives way to another.
const QUIET: Span = Span::from_secs(1);

pub struct Incoming {
    queue: EventQueue,
    frames: VecDeque<(u64, Frame)>,
    /// Two swapchains may be on two outputs, so only one gives samples.
    followed: Option<Followed>,
    host_fed_at: Option<Instant>,
    pub bad_samples: u64,
    /// The last shown time was nowhere near the present.
    pub feedback_is_off_clock: bool,
}

#[derive(Clone, Copy)]
struct Followed {
    /// Its process and its number.
    swapchain: (u32, u32),
    leads: bool,
    /// When it last gave a sample.
    at: Instant,
}

impl Incoming {
    pub fn new(queue: EventQueue) -> Self {
        Self {
            queue,
            frames: VecDeque::new(),
            followed: None,
            host_fed_at: None,
            bad_samples: 0,
            feedback_is_off_clock: false,
        }
    }

    pub fn host_vblank(&mut self, vblank: Vblank, page: &Record, now: Instant) {
        if self.offer(vblank, None, page, now) {
            self.host_fed_at = Some(now);
        }
    }

    pub fn host_feeds_until(&self) -> Option<Instant> {
        self.host_fed_at.map(|at| at + QUIET)
    }

    /// The game that `leads` is the one whose output the grid is for: it takes over at once.
    pub fn frame(&mut self, frame: Frame, leads: bool, page: &Record, now: Instant) {
        let serial = self.frames.back().map_or(1, |(last, _)| last + 1);
        if self.frames.len() == FRAMES_KEPT {
            self.frames.pop_front();
        }
        self.frames.push_back((serial, frame));

        let (Fate::Shown(shown), swapchain) = (frame.times.fate, (frame.pid, frame.swapchain))
        else {
            return;
        };
        let holds_on =
            |it: Followed| it.swapchain != swapchain && now - it.at < QUIET && it.leads >= leads;
        if self.followed.is_some_and(holds_on) {
            return;
        }
        self.followed = Some(Followed {
            swapchain,
            leads,
            at: now,
        });
        let vblank = Vblank {
            at: shown.at,
            sequence: shown.sequence,
            nominal_period: shown.refresh.filter(|it| Grid::PERIODS.contains(it)),
        };
        let committed = frame
            .times
            .presented
            .max(frame.times.ready.unwrap_or_default());
        self.feedback_is_off_clock = !self.offer(vblank, Some(committed), page, now);
    }

    /// Lets the next swapchain take over at once.
    pub fn closed(&mut self, pid: u32, swapchain: u32) {
        self.followed.take_if(|it| it.swapchain == (pid, swapchain));
    }

    pub fn frames_after(&self, serial: u64) -> impl Iterator<Item = &(u64, Frame)> {
        let first = self.frames.partition_point(|(kept, _)| *kept <= serial);
        self.frames.range(first..)
    }

    /// With the time of a commit it is a game's feedback, else a host's vblank.
    fn offer(
        &mut self,
        vblank: Vblank,
        committed: Option<Instant>,
        page: &Record,
        now: Instant,
    ) -> bool {
        if check_vblank(&vblank, now).is_err() {
            self.bad_samples += 1;
            return false;
        }
        let sample = Sample {
            at: vblank.at,
            sequence: vblank.sequence,
            nominal: vblank.nominal_period,
        };
        let (source, event) = match committed {
            Some(committed) => (SourceKind::Feedback, Event::Shown { sample, committed }),
            None => (SourceKind::Host, Event::Sample(sample)),
        };
        match can_wait(sample, page) {
            true => _ = self.queue.offer_quietly(source, event),
            false => self.queue.offer(source, event),
        }
        true
    }
}

/// A sample that only confirms a fresh, settled grid is not worth waking two threads for.
fn can_wait(sample: Sample, page: &Record) -> bool {
    let grid = page.note.map(|note| note.vblanks).filter(|_| page.settled);
    grid.is_some_and(|grid| {
        sample.at - grid.anchor() < Fit::LONGEST_GAP
            && (sample.at - grid.nearest(sample.at)).abs() < Span::from_us(500)
    })
}
