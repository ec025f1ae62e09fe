//! The values that options and commands take.

use clap::ValueEnum;
use std::ffi::CStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Platform {
    X11,
    Wayland,
    Headless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Shape {
    /// Acquire, work, present, wait for the GPU
    Serial,
    /// The next frame's CPU half overlaps this frame's GPU half
    Pipelined,
    /// Serial, and waits for each present to be shown
    PresentWait,
    /// DXVK: a submit thread acquires right after its present, and a third waits for presents
    Dxvk,
    /// vkd3d-proton: the same, but it acquires just before the frame's last blit
    Vkd3d,
}

impl Shape {
    /// A translator's `pEngineName`.
    pub(super) fn engine(self) -> Option<&'static CStr> {
        match self {
            Self::Dxvk => Some(c"DXVK"),
            Self::Vkd3d => Some(c"vkd3d"),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Share {
    Device,
    Instance,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Remake {
    /// Pass the last swapchain as oldSwapchain
    Old,
    /// Destroy the last swapchain first
    Fresh,
    /// Also make a new surface
    Surface,
    /// Also make a new window, on a new connection
    Window,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Call {
    Device,
    Swapchain,
    Present,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum FloorKnows {
    /// Each frame's cost, so that every frame ends at the same point
    Costs,
    /// Only the mean and three deviations, so that every frame starts at the same point
    Distribution,
}

pub fn positive(text: &str) -> Result<f64, String> {
    (text.parse().ok())
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or_else(|| format!("{text:?} is not a number above 0"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Latency {
    /// VK_NV_low_latency2, for a serial game
    Reflex,
    /// VK_AMD_anti_lag
    AntiLag,
}
