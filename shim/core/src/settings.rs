//! What a shim knows before the first frame.

use vpace_uapi::client::Prefer;
use vpace_uapi::{Cap, PresentMode};

/// What the game's environment asks for. It holds for the life of the process.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// In charge while the page names no cap.
    pub cap: Option<Cap>,
    /// That cap is `auto`.
    pub auto_cap: bool,
    /// In charge while the page names no mode.
    pub container_mode: Option<PresentMode>,
    /// In charge while the page names no preference.
    pub prefer: Prefer,
    /// Mesa still sees its own variable: a container mode that also pins.
    pub driver_mode: Option<PresentMode>,
    pub aim: bool,
    /// Change nothing, but still measure.
    pub observe: bool,
    pub strict_image_count: bool,
    /// Under stock gamescope, whose latch is known without feedback.
    pub under_gamescope: bool,
    /// Ask for ready times even when uncapped.
    pub measure: bool,
}
