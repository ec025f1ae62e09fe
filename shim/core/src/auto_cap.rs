//! `--cap auto`: the highest even cap that the game holds. It steps down quickly and up slowly.

use heapless::{HistoryBuf, Vec};
use vpace_uapi::client::Display;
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
}

impl AutoCap {
    pub fn cap(&self, page: &Record) -> Cap {
        cap_allowing(self.need, page)
    }

    /// `need` is how long the frame kept the busier of the CPU and the GPU.
    pub fn learn(&mut self, now: Instant, need: Span, page: &Record) {
        if need < LOADING {
            if self.stretch.is_empty() {
                self.began = now;
            }
            let _ = self.stretch.push(need);
        }
        if now - self.began >= STRETCH && self.stretch.len() >= TOO_SLOW.1 {
            self.stretch.sort_unstable_by(|a, b| b.cmp(a));
            self.judge(now, page);
            self.stretch.clear();
        }
    }

    fn judge(&mut self, now: Instant, page: &Record) {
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
