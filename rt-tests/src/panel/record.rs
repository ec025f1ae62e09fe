//! What the panel tells of each commit.

use super::photodiode::Flash;
use super::scanout::Vblank;
use std::sync::mpsc::Sender;
use vpace_uapi::latch::HoldCounters;
use vpace_uapi::{Instant, PresentMode};

/// Where the windows record what became of their commits.
#[derive(Clone)]
pub(super) struct Log {
    pub commits: Sender<Commit>,
    pub flashes: Sender<Flash>,
}

/// One commit with a buffer, which is one present of a Vulkan game.
#[derive(Clone, Copy, Debug)]
pub struct Commit {
    pub pid: u32,
    pub mode: PresentMode,
    pub committed: Instant,
    /// `None` if it was discarded.
    pub shown: Option<Vblank>,
    /// The window's totals just before this commit.
    pub hold: HoldCounters,
}
