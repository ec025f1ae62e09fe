//! The compositor's side of gamescope's Vulkan layer. That layer gives the driver only mailbox, and
//! tells the compositor the game's mode with each present; shown times come back at the latch.

use super::Vblank;
use super::wire::gamescope_swapchain::GamescopeSwapchain;
use vpace_uapi::{Instant, Span};
use wayland_server::Resource;

/// `VK_PRESENT_MODE_FIFO_KHR`. Relaxed FIFO is not queued.
pub const FIFO: u32 = 2;

/// A present's `VkPresentTimeGOOGLE`.
#[derive(Clone, Copy)]
pub struct PresentTime {
    pub id: u32,
    pub desired: Instant,
}

/// When the compositor first considered a commit, and the vblank it then had in mind. That is the
/// one it last latched for, so for a commit that is not FIFO it is too early, or even past.
#[derive(Clone, Copy)]
pub struct Considered {
    pub at: Instant,
    pub vblank: Instant,
}

pub struct Swapchain {
    object: GamescopeSwapchain,
    told_period: Option<Span>,
}

impl Swapchain {
    pub fn new(object: GamescopeSwapchain) -> Self {
        Self {
            object,
            told_period: None,
        }
    }

    pub fn is_alive(&self) -> bool {
        self.object.is_alive()
    }

    pub fn tell_period(&mut self, period: Span) {
        if self.told_period.replace(period) != Some(period) {
            self.object.refresh_cycle(0, period.to_u32_ns());
        }
    }

    pub fn tell_latched(&self, time: PresentTime, considered: Considered, vblank: Vblank) {
        let earliest = considered.vblank.as_ns();
        let margin = earliest.wrapping_sub(considered.at.as_ns());
        let [(a, b), (c, d), (e, f), (g, h)] =
            [time.desired.as_ns(), vblank.at.as_ns(), earliest, margin]
                .map(|ns| ((ns >> 32) as u32, ns as u32));
        (self.object).past_present_timing(time.id, a, b, c, d, e, f, g, h);
    }
}
