//! What a shim and the daemon tell each other beyond the census and the record.
//!
//! Every type here may grow.

use crate::Span;
use crate::wire::{named_codes, parsed_by_name, tagged_fields};
use core::str::FromStr;

named_codes! {
    /// The call in which a game waits for its next frame.
    #[non_exhaustive]
    pub enum GatePoint {
        /// The game's own request to sleep before it reads input: Reflex or Anti-Lag.
        Marker = 1 => "marker",
        /// A late answer to a translator's present wait.
        PresentWait = 2 => "present_wait",
        /// A late return from the present before.
        Present = 3 => "present",
        /// The same, in OpenGL.
        Swap = 4 => "swap",
        Acquire = 5 => "acquire",
    }
}

named_codes! {
    #[non_exhaustive]
    pub enum Api {
        Vulkan = 1 => "vulkan",
        OpenGl = 2 => "opengl",
    }
}

named_codes! {
    /// Whether the game calls the API itself, or through a Direct3D translator.
    #[non_exhaustive]
    pub enum Engine {
        Native = 1 => "native",
        Dxvk = 2 => "dxvk",
        Vkd3d = 3 => "vkd3d",
    }
}

named_codes! {
    /// Which frames the work budget allows for.
    #[non_exhaustive]
    #[derive(Default)]
    pub enum Prefer {
        /// The usual one.
        Latency = 1 => "latency",
        #[default]
        Balanced = 2 => "balanced",
        /// The rare heavy one too.
        Smooth = 3 => "smooth",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a preference is latency, balanced or smooth")]
#[non_exhaustive]
pub struct PreferError;

impl FromStr for Prefer {
    type Err = PreferError;

    fn from_str(text: &str) -> Result<Self, PreferError> {
        Self::from_name(text).ok_or(PreferError)
    }
}

named_codes! {
    /// When the display refreshes.
    #[non_exhaustive]
    #[derive(Default)]
    pub enum Display {
        #[default]
        Unknown = 0 => "unknown",
        /// On a grid.
        Fixed = 1 => "fixed",
        /// When a frame arrives.
        Variable = 2 => "variable",
    }
}

parsed_by_name!(Api, Display, Engine, GatePoint);

/// How one swapchain is paced. A value that the reader does not know is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Details {
    pub api: Option<Api>,
    pub engine: Option<Engine>,
    pub gate_point: Option<GatePoint>,
    /// The share of recent frames whose start the gate delayed, in percent.
    pub gated_percent: Option<u8>,
    /// The game sleeps between its frames, in a limiter that is not vpace.
    pub own_limiter: Option<bool>,
    /// Under `auto`, the time that the cap was chosen to allow each frame. Zero while the game has
    /// always held the display's rate.
    pub auto_need: Option<Span>,
}
tagged_fields!(Details: api = 1, engine = 2, gate_point = 3, gated_percent = 4, own_limiter = 5, auto_need = 6);

impl Details {
    pub fn new(api: Api, engine: Engine, gate_point: GatePoint) -> Self {
        Self {
            api: Some(api),
            engine: Some(engine),
            gate_point: Some(gate_point),
            ..Self::default()
        }
    }
}
