//! Everything the daemon tells a game, as one value, so that no reader sees half a change.

use crate::client::{Display, Prefer};
use crate::{Cap, CapSetting, Generation, Grid, Instant, PresentMode, Span, VsyncNote};

/// A compositor's gamescope-style limiter, which restrains FIFO commits to a divisor of the rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Limiter {
    /// No host has announced one.
    #[default]
    Absent,
    Idle,
    Engaged {
        target_fps: u32,
    },
}

impl Limiter {
    /// `None` unless it is engaged.
    pub fn target_fps(self) -> Option<u32> {
        match self {
            Self::Engaged { target_fps } => Some(target_fps),
            Self::Absent | Self::Idle => None,
        }
    }
}

/// The page's one record. The default is what a game with no daemon goes by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// Read it through [`Self::note_at`], which minds the expiry.
    pub note: Option<VsyncNote>,
    pub expires: Instant,
    /// The mode's own period. It outlasts the grid, so that `refresh` keeps its meaning.
    pub nominal_period: Option<Span>,
    /// The fit has 64 samples, so its period rather than the nominal one says what a cap divides.
    pub settled: bool,
    /// The source can lock without the game's frames, so a first swapchain may wait for it.
    pub grid_expected: bool,
    /// `None` leaves `VPACE_CAP` in charge.
    pub cap: Option<Cap>,
    /// The cap is `auto`, and `cap` is the highest that it may pick.
    pub auto_cap: bool,
    /// `None` leaves `VPACE_PREFER` in charge.
    pub prefer: Option<Prefer>,
    pub display: Display,
    pub container_mode: Option<PresentMode>,
    pub generation: Generation,
    pub limiter: Limiter,
    /// The compositor holds a second commit for the next vblank instead of dropping the first.
    pub hold: bool,
    /// A host or Android gives the grid. The game's X server may then be the host's own invention.
    pub hosted: bool,
}

const SETTLED: u32 = 1;
const GRID_EXPECTED: u32 = 1 << 1;
const LIMITER: u32 = 1 << 2;
const HOLD: u32 = 1 << 3;
const HOSTED: u32 = 1 << 4;
const AUTO_CAP: u8 = 1;

impl Record {
    pub(crate) const WORDS: usize = 16;

    /// `cap` and `auto_cap` as one value.
    pub fn cap_setting(&self) -> Option<CapSetting> {
        Some(CapSetting::of(self.cap?, self.auto_cap))
    }

    /// The note, unless the daemon has stopped vouching for it.
    #[inline]
    pub fn note_at(&self, now: Instant) -> Option<VsyncNote> {
        self.note.filter(|_| now < self.expires)
    }

    /// The period that decides what a cap divides: the mode's own until the fit has settled.
    #[inline]
    pub fn period(&self) -> Option<Span> {
        let fitted = self.note.map(|note| note.vblanks.period());
        match self.settled {
            true => fitted.or(self.nominal_period),
            false => self.nominal_period.or(fitted),
        }
    }

    /// The time between frames under `cap` on this display; `None` when off.
    #[inline]
    pub fn interval_of(&self, cap: Cap) -> Option<Span> {
        cap.interval(match cap {
            // Under variable refresh that nobody reports, the fit follows the cap, which would
            // then fall step by step.
            Cap::RefreshMinus(_) => self.nominal_period.or(self.period()),
            _ => self.period(),
        })
    }

    pub(crate) fn to_words(self) -> [u32; Self::WORDS] {
        let flag = |set: bool, bit: u32| if set { bit } else { 0 };
        let mut words = [0; Self::WORDS];
        words[..6].copy_from_slice(&self.note.map(VsyncNote::to_words).unwrap_or_default());
        words[6] = self.expires.as_ns() as u32;
        words[7] = (self.expires.as_ns() >> 32) as u32;
        words[8] = self.nominal_period.map_or(0, Span::to_u32_ns);
        [words[9], words[10]] = self.cap.map(Cap::to_words).unwrap_or_default();
        words[11] = self.container_mode.map_or(0, |mode| mode.code().into());
        words[12] = self.generation.code();
        words[13] = flag(self.settled, SETTLED)
            | flag(self.grid_expected, GRID_EXPECTED)
            | flag(self.limiter != Limiter::Absent, LIMITER)
            | flag(self.hold, HOLD)
            | flag(self.hosted, HOSTED);
        words[14] = self.limiter.target_fps().unwrap_or(0);
        let prefer = self.prefer.map_or(0, Prefer::code);
        let auto = if self.auto_cap { AUTO_CAP } else { 0 };
        words[15] = u32::from_le_bytes([prefer, self.display.code(), auto, 0]);
        words
    }

    /// A field that makes no sense reads as unset, so a later daemon can add values.
    #[inline]
    pub(crate) fn from_words(words: [u32; Self::WORDS]) -> Self {
        let flag = |bit: u32| words[13] & bit != 0;
        let [prefer, display, auto, _] = words[15].to_le_bytes();
        Self {
            note: VsyncNote::from_words(core::array::from_fn(|at| words[at])),
            expires: Instant::from_ns(u64::from(words[7]) << 32 | u64::from(words[6])),
            nominal_period: Some(Span::from_ns(words[8].into()))
                .filter(|period| Grid::PERIODS.contains(period)),
            settled: flag(SETTLED),
            grid_expected: flag(GRID_EXPECTED),
            cap: Cap::from_words([words[9], words[10]]),
            auto_cap: auto & AUTO_CAP != 0,
            prefer: Prefer::from_code(prefer),
            display: Display::from_code(display).unwrap_or_default(),
            container_mode: words[11].try_into().ok().and_then(PresentMode::from_code),
            generation: Generation::from_code(words[12]).unwrap_or_default(),
            limiter: match (flag(LIMITER), words[14]) {
                (false, _) => Limiter::Absent,
                (true, 0) => Limiter::Idle,
                (true, target_fps) => Limiter::Engaged { target_fps },
            },
            hold: flag(HOLD),
            hosted: flag(HOSTED),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORDS: [u32; 16] = [
        VsyncNote::TAG,
        2_000_000,
        5,
        1,
        8_324_523,
        0,
        9,
        2,
        8_333_333,
        2,
        59_940,
        3,
        2,
        0b1101,
        60,
        0x01_0203,
    ];

    #[test]
    fn the_layout_is_fixed() {
        let record = Record::from_words(WORDS);
        assert_eq!(record.note.unwrap().vblanks.anchor().as_ns(), (1 << 32) + 5);
        assert_eq!(record.expires.as_ns(), (2 << 32) + 9);
        assert_eq!(record.nominal_period, Some(Span::from_hz(120.0)));
        assert_eq!(record.cap, "59.94".parse().ok());
        assert_eq!(record.container_mode, Some(PresentMode::Mailbox));
        assert_eq!(record.generation.multiplier(), Some(2));
        assert_eq!(record.limiter, Limiter::Engaged { target_fps: 60 });
        assert!(record.settled && record.hold && !record.grid_expected);
        assert_eq!(record.prefer, Some(Prefer::Smooth));
        assert!(record.auto_cap && record.display == Display::Variable);
        assert_eq!(record.to_words(), WORDS);
    }

    #[test]
    fn zeroes_and_unknown_values_are_the_default() {
        let mut words = [0; 16];
        assert_eq!(Record::from_words(words), Record::default());
        words[15] = 0xfffe_ffff;
        assert_eq!(Record::from_words(words), Record::default());
    }

    #[test]
    fn the_note_expires() {
        let record = Record::from_words(WORDS);
        assert!(record.note_at(record.expires - Span::from_ns(1)).is_some());
        assert_eq!(record.note_at(record.expires), None);
    }
}
