//! The 24 bytes that describe a display's grid.

use crate::{Grid, Instant, Span};

/// Where the vblanks fall, and how long before each a frame must be ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VsyncNote {
    pub vblanks: Grid,
    /// `None` where it is unknown, which the wire spells 0.
    pub stamp_lead: Option<Span>,
    /// How much earlier still a frame generator needs its source frame.
    pub generation_lead: Span,
}

impl VsyncNote {
    pub const TAG: u32 = 0x474E_5653;
    pub const BYTES: usize = 24;
    pub(crate) const WORDS: usize = Self::BYTES / 4;

    /// The instants by which a frame must be ready.
    pub fn stamps(&self) -> Option<Grid> {
        self.stamp_lead.map(|lead| self.vblanks.shifted(-lead))
    }

    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let words = self.to_words();
        core::array::from_fn(|at| words[at / 4].to_le_bytes()[at % 4])
    }

    /// `None` for another length or tag, or a period that no display has.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (words, []) = bytes.as_chunks() else {
            return None;
        };
        let words: [[u8; 4]; Self::WORDS] = words.try_into().ok()?;
        Self::from_words(words.map(u32::from_le_bytes))
    }

    pub(crate) fn to_words(self) -> [u32; Self::WORDS] {
        let anchor_ns = self.vblanks.anchor().as_ns();
        [
            Self::TAG,
            self.stamp_lead.map_or(0, |lead| lead.to_u32_ns().max(1)),
            anchor_ns as u32,
            (anchor_ns >> 32) as u32,
            self.vblanks.period().to_u32_ns(),
            self.generation_lead.to_u32_ns(),
        ]
    }

    #[inline]
    pub(crate) fn from_words(words: [u32; Self::WORDS]) -> Option<Self> {
        let [Self::TAG, lead_ns, low, high, period_ns, generation_lead_ns] = words else {
            return None;
        };
        let anchor = Instant::from_ns(u64::from(high) << 32 | u64::from(low));
        Some(Self {
            vblanks: Grid::new(anchor, Span::from_ns(period_ns.into()))?,
            stamp_lead: (lead_ns != 0).then(|| Span::from_ns(lead_ns.into())),
            generation_lead: Span::from_ns(generation_lead_ns.into()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BYTES: [u8; 24] =
        *b"SVNG\x80\x84\x1e\0\x08\x07\x06\x05\x04\x03\x02\x01\x2b\x50\xfe\0\x09\0\0\0";

    #[test]
    fn the_layout_is_fixed() {
        let note = VsyncNote::from_bytes(&BYTES).unwrap();
        assert_eq!(note.stamp_lead, Some(Span::from_ms(2)));
        assert_eq!(note.vblanks.anchor().as_ns(), 0x0102_0304_0506_0708);
        assert_eq!(note.vblanks.period().as_ns(), 16_666_667);
        assert_eq!(note.generation_lead.as_ns(), 9);
        assert_eq!(note.to_bytes(), BYTES);
    }

    #[test]
    fn lead_zero_always_means_unknown() {
        let mut old = BYTES;
        old[4..8].fill(0);
        let mut note = VsyncNote::from_bytes(&old).unwrap();
        assert_eq!(note.stamps(), None);
        note.stamp_lead = Some(Span::ZERO);
        assert_eq!(note.to_bytes()[4..8], [1, 0, 0, 0]);
    }

    #[test]
    fn other_bytes_are_no_note() {
        assert_eq!(VsyncNote::from_bytes(&BYTES[..20]), None);
        assert_eq!(VsyncNote::from_bytes(&[7; 24]), None);
    }
}
