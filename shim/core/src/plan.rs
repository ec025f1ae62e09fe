//! What is decided once: when the game starts, and when it makes a swapchain.

use crate::rule::{Asks, rule};
use vpace_uapi::census::ModeSource;
use vpace_uapi::client::{Api, Engine, Prefer};
use vpace_uapi::{Cap, Instant, PresentMode, Record};

/// One on screen, one latched, one waiting and one being drawn.
const MAILBOX_IMAGES: u32 = 4;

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModeSet(u8);

impl ModeSet {
    pub fn only(mode: PresentMode) -> Self {
        Self(1 << mode.code())
    }

    pub fn contains(self, mode: PresentMode) -> bool {
        self.0 & Self::only(mode).0 != 0
    }
}

impl FromIterator<PresentMode> for ModeSet {
    fn from_iter<I: IntoIterator<Item = PresentMode>>(modes: I) -> Self {
        Self((modes.into_iter()).fold(0, |bits, mode| bits | Self::only(mode).0))
    }
}

/// What the swapchain turned out to be able to do, and who uses it.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// The modes that the swapchain can take live, the planned one included.
    pub switchable: ModeSet,
    /// Fates may come.
    pub feedback: bool,
    pub api: Api,
    pub engine: Engine,
}

/// The game's wish, and the surface's limit.
#[derive(Clone, Copy, Debug)]
pub struct ImageCounts {
    pub requested: u32,
    pub max: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub mode: PresentMode,
    pub image_count: u32,
    pub(crate) source: ModeSource,
    /// The driver will use `mode` whatever it is told.
    pub(crate) forced: bool,
}

pub fn plan_swapchain(
    now: Instant,
    record: &Record,
    settings: &Settings,
    requested: PresentMode,
    surface_modes: ModeSet,
    images: ImageCounts,
) -> Plan {
    let choices = rule(now, record, settings, requested, Asks::default()).choices;
    // Mesa ignores its variable where the surface lacks the mode.
    let forced = (settings.driver_mode).filter(|&mode| surface_modes.contains(mode));
    let best = choices.into_iter().find(|it| surface_modes.contains(it.0));
    let best = forced.map(|mode| (mode, ModeSource::Env)).or(best);
    let (mode, source) = best.unwrap_or((requested, ModeSource::Guest));
    let turned_to_mailbox = mode == PresentMode::Mailbox && requested != mode && forced.is_none();
    let enough = MAILBOX_IMAGES.min(images.max.unwrap_or(u32::MAX));
    let added = (turned_to_mailbox && !settings.strict_image_count).then_some(enough);
    Plan {
        mode,
        image_count: images.requested.max(added.unwrap_or(0)),
        source,
        forced: forced.is_some(),
    }
}
