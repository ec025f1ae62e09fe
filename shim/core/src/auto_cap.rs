//! `--cap auto`: the highest even cap that the game holds. It steps down quickly and up slowly.
//!
//! A frame's time does not say how much of it was sleep. What a lower cap does to it does: a limiter's
//! sleep shrinks, and work does not. So each step down begins as a trial.

use crate::frame::Need;
use heapless::{HistoryBuf, Vec};
use vpace_uapi::client::{Display, GatePoint};
use vpace_uapi::{Cap, Instant, Rate, Record, Span};

/// A frame that takes longer is a hitch or a loading screen, and says nothing about the game.
const LOADING: Span = Span::from_ms(100);
/// No cap below this rate is chosen.
const LOWEST_HZ: f64 = 20.0;
/// Frames are judged in stretches of this length.
const STRETCH: Span = Span::from_ms(750);
/// A cap is not held if this share of a stretch's frames, and at least that many, need longer.
const TOO_SLOW: (f64, usize) = (0.15, 6);
/// A higher cap must have had this share of its interval to spare in so many stretches.
const TO_SPARE: (f64, usize) = (0.08, 16);
/// Unless the need has fallen to this share, it may be within the game's usual swing, and the higher
/// cap must have fitted for [`BACK_OFF`].
const CLEAR_FALL: f64 = 0.75;
/// After a step up that did not last this long, the next waits as long, and then twice as long.
const BACK_OFF: Span = Span::from_secs(60);
const LONGEST_BACK_OFF: Span = Span::from_secs(480);
/// A sleep has shrunk if so many frames in a row take under this share of the quickest before the step.
const SHRUNK: (f64, u8) = (0.9, 3);
/// By then any sleep has had time to.
const TRIAL_FRAMES: u8 = 12;
/// A game is at its own limiter while its pace, over so many frames, is within this share of that one's.
const PACE_FRAMES: usize = 5;
const SAME_PACE: f64 = 0.08;

#[derive(Clone, Copy, Debug)]
struct Trial {
    /// What to go back to, if the game was only asleep.
    need_before: Span,
    /// The game's pace until then, and what a frame must beat to have shrunk.
    pace: Span,
    bar: Span,
    frames: u8,
    /// Frames in a row that beat it: in all, and in the busier half alone.
    shrunk: [u8; 2],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct AutoCap {
    /// The time that the cap must allow each frame. Zero until the game has needed more than it had.
    pub need: Span,
    began: Instant,
    /// What the frames of this stretch needed; at 500 Hz, its first ones.
    stretch: Vec<Span, 256>,
    /// The same for each recent stretch's slowest frame but one.
    peaks: HistoryBuf<Span, { TO_SPARE.1 }>,
    /// When a higher cap last did not fit.
    too_high: Instant,
    raised: Option<Instant>,
    back_off: Span,
    no_raise_before: Instant,
    trial: Option<Trial>,
    timed_from: Option<GatePoint>,
    last_frame: Instant,
    gaps: HistoryBuf<Span, PACE_FRAMES>,
    /// The pace at which the game was last found to sleep in a limiter of its own.
    own_pace: Span,
    /// It waits for each frame's GPU work before it begins the next.
    is_serial: bool,
}

impl AutoCap {
    pub fn cap(&self, page: &Record) -> Cap {
        cap_allowing(self.need, page)
    }

    /// `is_steadied` says that the game seems to sleep between its frames, where they are not timed.
    pub fn learn(&mut self, now: Instant, frame: Need, is_steadied: bool, page: &Record) {
        self.try_step(frame);
        // A limiter's sleep counts from one point and not from another.
        if self.timed_from.replace(frame.point) != Some(frame.point) {
            self.stretch.clear();
        }
        self.gaps
            .write(now - core::mem::replace(&mut self.last_frame, now));
        let mut need = if self.is_serial {
            frame.whole
        } else {
            frame.busier
        };
        if is_steadied && frame.whole < self.pace().scaled(1.0 - SAME_PACE) {
            self.own_pace = self.pace();
        }
        if (self.pace() - self.own_pace).abs() < self.own_pace.scaled(SAME_PACE) {
            need = need.min(self.need);
        }
        if need < LOADING {
            if self.stretch.is_empty() {
                self.began = now;
            }
            let _ = self.stretch.push(need);
        }
        if now - self.began >= STRETCH && self.stretch.len() >= TOO_SLOW.1 {
            self.judge(now, page);
            self.stretch.clear();
        }
    }

    /// The usual time between the latest frames.
    fn pace(&self) -> Span {
        let mut gaps = Vec::<_, PACE_FRAMES>::from_iter(self.gaps.iter().copied());
        gaps.sort_unstable();
        gaps[gaps.len() / 2]
    }

    fn try_step(&mut self, frame: Need) {
        let Some(trial) = &mut self.trial else { return };
        trial.frames += 1;
        for (in_a_row, time) in trial.shrunk.iter_mut().zip([frame.whole, frame.busier]) {
            *in_a_row = if time < trial.bar { *in_a_row + 1 } else { 0 };
        }
        if trial.shrunk[0] >= SHRUNK.1 {
            (self.need, self.own_pace, self.trial) = (trial.need_before, trial.pace, None);
            self.stretch.clear();
        } else if trial.frames >= TRIAL_FRAMES {
            // What shrank was a wait for its own GPU.
            self.is_serial |= trial.shrunk[1] >= SHRUNK.1;
            self.trial = None;
        }
    }

    fn judge(&mut self, now: Instant, page: &Record) {
        let latest = self.stretch.iter().rev().take(TOO_SLOW.1);
        let quickest = latest.min().copied().unwrap_or_default();
        self.stretch.sort_unstable_by(|a, b| b.cmp(a));
        let interval = |need| {
            page.interval_of(cap_allowing(need, page))
                .unwrap_or_default()
        };
        let allowing = |need: Span| need.scaled(1.0 / (1.0 - TO_SPARE.0));
        let slow_frames = ((self.stretch.len() as f64 * TOO_SLOW.0) as usize).max(TOO_SLOW.1);
        let slow = self.stretch[slow_frames - 1];
        self.peaks.write(self.stretch[1]);
        let peak = allowing(self.peaks.iter().max().copied().unwrap_or(slow));
        let now_allowed = interval(self.need);
        if slow > now_allowed {
            self.trial = Some(Trial {
                need_before: self.need,
                pace: self.pace(),
                bar: quickest.scaled(SHRUNK.0),
                frames: 0,
                shrunk: [0; 2],
            });
            if (self.raised.take()).is_some_and(|raised| now - raised < BACK_OFF) {
                self.back_off = (self.back_off * 2).clamp(BACK_OFF, LONGEST_BACK_OFF);
                self.no_raise_before = now + self.back_off;
            }
            // By one of the quicker of those frames, since the slowest may be hitches.
            let too_slow = self.stretch.partition_point(|&need| need > now_allowed);
            self.need = allowing(self.stretch[too_slow * 3 / 4]);
        }
        if interval(peak) > now_allowed.scaled(0.95) || !self.peaks.is_full() {
            self.too_high = now;
        } else if now >= self.no_raise_before
            && (peak < self.need.scaled(CLEAR_FALL) || now - self.too_high > BACK_OFF)
        {
            (self.need, self.raised) = (peak, Some(now));
        }
    }
}

fn cap_allowing(need: Span, page: &Record) -> Cap {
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
