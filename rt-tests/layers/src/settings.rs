//! What a test tells the layers, and what they tell it.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The driver that the layer plays.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Driver {
    /// Offers both versions of present id and present wait.
    pub present_wait: Option<PresentWait>,
    /// Offers `VK_GOOGLE_display_timing`.
    pub display_timing: bool,
    /// Offers `VK_EXT_present_timing`, whose results come as present waits would.
    pub present_timing: Option<PresentWait>,
    /// Offers `VK_NV_low_latency2` and `VK_AMD_anti_lag`, and with them present id.
    pub low_latency: bool,
    /// As NVIDIA's driver on X11.
    pub no_mailbox: bool,
    /// The display behind those, with vblanks at whole multiples of its period; 60 by default.
    pub refresh_hz: Option<f64>,
    /// Plays a GPU that needs this long for each frame, and finishes after the present has returned.
    pub gpu_ms: Option<f64>,
    pub faults: Vec<Fault>,
    /// Where to append a line of JSON for each [`Event`].
    pub record: Option<PathBuf>,
}

impl Driver {
    /// Holds these settings as JSON.
    pub const VARIABLE: &str = "VPACE_TEST_DRIVER";
    pub const ENTRY_POINT: &str = "vpace_test_driver";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PresentWait {
    AnswersWhenShown,
    /// As for a hidden window.
    NeverAnswers,
}

/// Makes the process's `nth` such call fail, counting from 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub call: Call,
    pub nth: u64,
    pub loss: Loss,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Call {
    Acquire,
    Present,
    Wait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Loss {
    OutOfDate,
    Surface,
    /// From then on the device also refuses submissions and waits for fences.
    Device,
}

/// A call that reached the driver. Modes go by Mesa's names; `unknown_node` says that the guest's
/// unknown structure arrived whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    Device {
        extensions: Vec<String>,
        unknown_node: bool,
    },
    Swapchain {
        mode: String,
        images: u32,
        unknown_node: bool,
    },
    Acquire {
        at_ns: u64,
        timeout_ns: u64,
    },
    /// One for each swapchain in the call.
    Present {
        at_ns: u64,
        /// The mode that this present named, else the one that the swapchain was made in.
        mode: String,
        unknown_node: bool,
    },
    Wait {
        timeout_ns: u64,
    },
    /// `mode`, `sleep`, `marker`, `timings` or `anti-lag`.
    LowLatency {
        call: String,
    },
}

/// Where a generator sends the extra acquire and present that it makes inside each of the game's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Generator {
    DownTheChain,
    /// Through the loader, and so through vpace's layer again.
    FromTheTop,
    /// Down the chain, as lsfg-vk 2 does. It makes the swapchain FIFO, writes FIFO over the modes that
    /// a present names, and moves the present's chain to its own image.
    ForcingFifo,
}

impl Generator {
    /// Holds this setting as JSON.
    pub const VARIABLE: &str = "VPACE_TEST_GENERATOR";
    pub const ENTRY_POINT: &str = "vpace_test_generator";
}

pub(crate) fn from_env<T: serde::de::DeserializeOwned>(name: &str) -> T {
    let json = std::env::var(name).expect("the harness sets the layer's variable");
    serde_json::from_str(&json).expect("the harness writes valid settings")
}

/// The display that the layer plays.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Monitor {
    pub refresh_hz: f64,
    /// Where to write a line of JSON for each [`Showing`].
    pub record: PathBuf,
}

impl Monitor {
    /// Holds these settings as JSON.
    pub const VARIABLE: &str = "VPACE_TEST_MONITOR";
    pub const ENTRY_POINT: &str = "vpace_test_monitor";
}

/// A frame that the played display showed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Showing {
    /// Counts from 0.
    pub present: u32,
    pub ready_ns: u64,
    pub shown_ns: u64,
}
