//! What is decided once, when a swapchain is made.

use crate::rule::{Asks, Choice, Ruling};
use crate::settings::Settings;
use vpace_uapi::census::ModeSource;
use vpace_uapi::client::{Api, Engine};
use vpace_uapi::{Instant, PresentMode, Record};

/// One on screen, one latched, one waiting and one being drawn.
const MAILBOX_IMAGES: u32 = 4;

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

/// The game's wish, and the surface's limits.
#[derive(Clone, Copy, Debug)]
pub struct ImageCounts {
    pub requested: u32,
    pub min: u32,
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
    let ruling = Ruling::new(now, record, settings, requested, Asks::default(), None);
    // Mesa ignores its variable where the surface lacks the mode.
    let forced = (settings.driver_mode).filter(|&mode| surface_modes.contains(mode));
    let Choice { mode, source } = match forced {
        Some(mode) => Choice {
            mode,
            source: ModeSource::Env,
        },
        None => (ruling.choose(requested, |mode| surface_modes.contains(mode)))
            .unwrap_or(Choice::guest(requested)),
    };
    let turned_to_mailbox = mode == PresentMode::Mailbox && requested != mode && forced.is_none();
    let image_count = if turned_to_mailbox && !settings.strict_image_count {
        let enough = MAILBOX_IMAGES.min(images.max.unwrap_or(u32::MAX));
        images.requested.max(enough).max(images.min)
    } else {
        images.requested
    };
    Plan {
        mode,
        image_count,
        source,
        forced: forced.is_some(),
    }
}
