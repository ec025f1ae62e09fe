//! What happened to one frame, and when.

use crate::wire::{DecodeError, Field, Packet, struct_field};
use crate::{Instant, Span};

/// The compositor's word that a frame reached the display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shown {
    pub at: Instant,
    /// The period that the compositor claims; `None` where it is variable or unknown.
    pub refresh: Option<Span>,
    /// The display's vblank counter, where it has one.
    pub sequence: Option<u64>,
}
struct_field!(Shown: at, refresh, sequence);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    /// The platform does not say, or has not said in time.
    #[default]
    Unknown,
    /// Replaced before it was shown.
    Discarded,
    Shown(Shown),
}

impl Field for Fate {
    fn put(&self, packet: &mut Packet) {
        match self {
            Self::Unknown => 0u8.put(packet),
            Self::Discarded => 1u8.put(packet),
            Self::Shown(shown) => {
                2u8.put(packet);
                shown.put(packet);
            }
        }
    }

    fn take(bytes: &mut &[u8]) -> Result<Self, DecodeError> {
        match u8::take(bytes)? {
            1 => Ok(Self::Discarded),
            2 => Shown::take(bytes).map(Self::Shown),
            _ => Ok(Self::Unknown),
        }
    }
}

/// One frame's life, from the gate to the display.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameTimes {
    /// Counts a swapchain's presents.
    pub number: u64,
    /// When the gate meant it to start; `None` with the gate off.
    pub due: Option<Instant>,
    /// When the game got its image.
    pub started: Instant,
    /// When the driver's present returned.
    pub presented: Instant,
    /// When the GPU had finished it, where the layer measured that.
    pub ready: Option<Instant>,
    pub fate: Fate,
}
struct_field!(FrameTimes: number, due, started, presented, ready, fate);
