//! The names through which a launcher talks to the layer. `docs/reference/settings.md` describes each.

/// `1` makes the loader load the layer.
pub const ENABLE: &str = "VPACE";
/// Keeps the layer out, whatever else is set.
pub const DISABLE: &str = "VPACE_DISABLE";
pub const CAP: &str = "VPACE_CAP";
pub const PREFER: &str = "VPACE_PREFER";
/// The flags of the `vpace run` that a process descends from, and what that was asked to start.
pub const LAUNCH: &str = "VPACE_LAUNCH";
pub const SESSION: &str = "VPACE_SESSION";
pub const SOCKET: &str = "VPACE_SOCKET";
/// The container mode, where Mesa cannot see it.
pub const PRESENT_MODE: &str = "VPACE_PRESENT_MODE";
pub const MESA_PRESENT_MODE: &str = "MESA_VK_WSI_PRESENT_MODE";
/// Words separated by commas: `census` for the layer, a level for the daemon.
pub const LOG: &str = "VPACE_LOG";
/// The file to which the layer appends a row for each frame.
pub const FRAME_LOG: &str = "VPACE_FRAME_LOG";
pub const OBSERVE: &str = "VPACE_OBSERVE";
pub const TRANSLATOR_SETTINGS: &str = "VPACE_TRANSLATOR_SETTINGS";
pub const DXVK_CONFIG: &str = "DXVK_CONFIG";
/// What the launcher puts into [`DXVK_CONFIG`]. DXVK ignores the second option, which tells the layer
/// that the first is not the user's own.
pub const DXVK_OPTIONS: &str = "dxvk.tearFree=False;vpace.tellsVsync=True";
pub const DXVK_KEY: &str = "dxvk.tearFree";
/// Which of Reflex and Anti-Lag the layer offers: `1`, `0`, `reflex` or `anti-lag`.
pub const LOW_LATENCY: &str = "VPACE_LOW_LATENCY";
pub const AIM: &str = "VPACE_AIM";
pub const STRICT_IMAGE_COUNT: &str = "VPACE_STRICT_IMAGE_COUNT";

/// What is printed for a bad value in [`MESA_PRESENT_MODE`], in Mesa's own words.
pub const INVALID_MESA_PRESENT_MODE: &str = "Invalid MESA_VK_WSI_PRESENT_MODE value!";

pub const LAYER_NAME_64: &str = "VK_LAYER_VPACE_pacing_64";
pub const LAYER_NAME_32: &str = "VK_LAYER_VPACE_pacing_32";
pub const LAYER_LIBRARY: &str = "libVkLayer_vpace.so";
pub const OPENGL_LIBRARY: &str = "libvpace_gl.so";
