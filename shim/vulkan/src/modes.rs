//! Present modes as Vulkan spells them, and the mode that each present of a swapchain names.

use crate::mask::Mask;
use ash::vk;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};
use vpace_shim_core::ModeSet;
use vpace_shim_runtime::Notice;
use vpace_uapi::PresentMode;

pub static UNKNOWN_MODE: Notice = Notice::new(
    "the game uses a present mode that vpace does not know; it stays, and is paced like mailbox",
);
pub static UNKNOWN_NODE: Notice = Notice::new(
    "the game chains a structure that vpace cannot copy, so its present mode stays as it asks",
);
pub static TIMED_PRESENTS: Notice =
    Notice::new("the game times its own presents, so their present mode stays as it asks");

pub fn to_vulkan(mode: PresentMode) -> vk::PresentModeKHR {
    match mode {
        PresentMode::Fifo => vk::PresentModeKHR::FIFO,
        PresentMode::Relaxed => vk::PresentModeKHR::FIFO_RELAXED,
        PresentMode::Mailbox => vk::PresentModeKHR::MAILBOX,
        PresentMode::Immediate => vk::PresentModeKHR::IMMEDIATE,
    }
}

pub fn from_vulkan(mode: vk::PresentModeKHR) -> Option<PresentMode> {
    (PresentMode::ALL.iter().copied()).find(|&known| to_vulkan(known) == mode)
}

/// An unknown mode counts as one that cannot be trusted to hold a cap.
pub fn counted_as(mode: vk::PresentModeKHR) -> PresentMode {
    from_vulkan(mode).unwrap_or(PresentMode::Mailbox)
}

pub fn known(modes: &[vk::PresentModeKHR]) -> ModeSet {
    modes.iter().copied().filter_map(from_vulkan).collect()
}

/// One swapchain's modes.
pub struct Modes {
    /// What the game made it with, and what the driver did.
    asked: vk::PresentModeKHR,
    created: vk::PresentModeKHR,
    /// The driver's, as of the last present.
    current: AtomicI32,
    /// A present has named its mode, and a layer below has written FIFO over that, as lsfg-vk does.
    named: AtomicBool,
    overruled: AtomicBool,
    /// The layer made it with this list, so a present may name one of these.
    pub listed: Option<ModeSet>,
    /// What the modes that a translator names stand for.
    pub mask: Mask,
}

/// What bears on the mode of one present.
#[derive(Clone, Copy)]
pub struct Wish {
    /// By the game, with no mask.
    pub chained: Option<vk::PresentModeKHR>,
    /// The layer can put a mode of its own into this present.
    pub nameable: bool,
    /// It carries a target time, which only the game's own mode is sure to allow.
    pub timed: bool,
    /// gamescope's limiter or a layer below makes it FIFO, whatever the driver is told.
    pub fifo_forced: bool,
}

impl Modes {
    pub fn new(
        asked: vk::PresentModeKHR,
        created: vk::PresentModeKHR,
        listed: Option<ModeSet>,
        mask: Mask,
    ) -> Self {
        Self {
            asked,
            created,
            current: AtomicI32::new(created.as_raw()),
            named: AtomicBool::new(false),
            overruled: AtomicBool::new(false),
            listed,
            mask,
        }
    }

    /// The mode that the present will have whatever the frame loop orders.
    #[inline(always)]
    pub fn pinned(&self, wish: Wish) -> Option<PresentMode> {
        // A swapchain with one mode, which nobody names, needs no pin: the loop knows its limits.
        let matters = self.listed.is_some() || wish.chained.is_some();
        match self.fixed(wish) {
            _ if wish.fifo_forced => Some(PresentMode::Fifo),
            fixed => fixed.filter(|_| matters).map(counted_as),
        }
    }

    /// The driver's mode for this present, and whether the present must name it. With no order,
    /// pacing is off and the game gets what it asks for.
    #[inline(always)]
    pub fn choose(&self, wish: Wish, ordered: Option<PresentMode>) -> (vk::PresentModeKHR, bool) {
        let current = self.current();
        let next = self.fixed(wish).unwrap_or(match ordered {
            Some(_) if wish.fifo_forced => current,
            Some(mode) => to_vulkan(mode),
            None => self.games(wish),
        });
        self.current.store(next.as_raw(), Relaxed);
        // Vulkan keeps a mode until the next is named, but gamescope's layer falls back to the first.
        let unusual = next != current || next != self.created || !self.named.load(Relaxed);
        (next, wish.chained.is_some() || (wish.nameable && unusual))
    }

    /// Takes the mode that a present named, as the layers below have left it.
    pub fn came_back(&self, mode: vk::PresentModeKHR) {
        self.named.store(true, Relaxed);
        if mode == vk::PresentModeKHR::FIFO && mode != self.current() {
            self.overruled.store(true, Relaxed);
        }
    }

    #[inline(always)]
    pub fn is_overruled(&self) -> bool {
        self.overruled.load(Relaxed)
    }

    #[inline(always)]
    fn fixed(&self, wish: Wish) -> Option<vk::PresentModeKHR> {
        let unknown = wish.chained.is_some_and(|mode| from_vulkan(mode).is_none());
        if unknown || !wish.nameable || self.listed.is_none() {
            return Some(wish.chained.unwrap_or(self.current()));
        }
        wish.timed.then(|| self.games(wish))
    }

    /// The game's own mode, if the swapchain can take it.
    fn games(&self, wish: Wish) -> vk::PresentModeKHR {
        let mode = wish.chained.unwrap_or(self.asked);
        match self.listed {
            Some(listed) if listed.contains(counted_as(mode)) => mode,
            _ => self.current(),
        }
    }

    fn current(&self) -> vk::PresentModeKHR {
        vk::PresentModeKHR::from_raw(self.current.load(Relaxed))
    }
}
