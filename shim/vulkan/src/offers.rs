//! The device extensions that the layer offers where the driver lacks them: the one place that
//! says which, and to whom.

use crate::instance::{AMD, NVIDIA};
use crate::newer;
use ash::{khr, nv, vk};
use std::ffi::CStr;
use vpace_shim_runtime::OPTIONS;
use vpace_uapi::client::Engine;

#[derive(PartialEq)]
pub struct Offer {
    pub name: &'static CStr,
    revision: u32,
    /// A node with one boolean, which the game queries and enables.
    feature: Option<vk::StructureType>,
    pub functions: &'static [&'static CStr],
}

pub const PRESENT_ID: Offer = Offer {
    name: khr::present_id::NAME,
    revision: 1,
    feature: Some(vk::StructureType::PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR),
    functions: &[],
};
pub const PRESENT_WAIT: Offer = Offer {
    name: khr::present_wait::NAME,
    revision: 1,
    feature: Some(vk::StructureType::PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR),
    functions: &[c"vkWaitForPresentKHR"],
};
pub const REFLEX: Offer = Offer {
    name: nv::low_latency2::NAME,
    revision: 2,
    feature: None,
    functions: &[
        c"vkSetLatencySleepModeNV",
        c"vkLatencySleepNV",
        c"vkSetLatencyMarkerNV",
        c"vkGetLatencyTimingsNV",
        c"vkQueueNotifyOutOfBandNV",
    ],
};
pub const ANTI_LAG: Offer = Offer {
    name: c"VK_AMD_anti_lag",
    revision: 1,
    feature: Some(newer::ANTI_LAG_FEATURES),
    functions: &[c"vkAntiLagUpdateAMD"],
};
pub const ALL: &[Offer] = &[PRESENT_ID, PRESENT_WAIT, REFLEX, ANTI_LAG];

pub fn bring(offers: &[Offer], function: &CStr) -> bool {
    offers.iter().any(|it| it.functions.contains(&function))
}

/// They reach it through NVAPI. Some launchers allow that on every GPU, but a game that sees AMD's
/// has Anti-Lag to lose.
fn windows_games_use_reflex(vendor: u32, nvapi_anywhere: bool, hides_amd: bool) -> bool {
    match vendor {
        NVIDIA => true,
        AMD => nvapi_anywhere && hides_amd,
        _ => nvapi_anywhere,
    }
}

/// One physical device's extensions.
pub struct Extensions {
    drivers: Vec<vk::ExtensionProperties>,
    pub offers: Vec<Offer>,
}

impl Extensions {
    pub fn new(drivers: Vec<vk::ExtensionProperties>, engine: Engine, vendor: u32) -> Self {
        let mut this = Self {
            drivers,
            offers: Vec::new(),
        };
        if OPTIONS.settings.observe || !this.driver_has(khr::swapchain::NAME) {
            return this;
        }
        // A translator turns a late answer to its present wait into a later start for its game.
        let translator = engine != Engine::Native;
        // For Reflex, vkd3d-proton gives up Anti-Lag and a queue of each family.
        let costs_more_than_it_gives = engine == Engine::Vkd3d
            && OPTIONS.offer_anti_lag
            && !windows_games_use_reflex(vendor, OPTIONS.nvapi_anywhere, OPTIONS.hides_amd);
        // Reflex depends on timeline semaphores and on present ids.
        let reflex = OPTIONS.offer_reflex
            && !costs_more_than_it_gives
            && !this.driver_has(REFLEX.name)
            && this.driver_has(khr::timeline_semaphore::NAME);
        for (offer, wanted) in [
            (PRESENT_ID, translator || reflex),
            (PRESENT_WAIT, translator),
            (REFLEX, reflex),
            (ANTI_LAG, OPTIONS.offer_anti_lag),
        ] {
            if wanted && !this.driver_has(offer.name) {
                this.offers.push(offer);
            }
        }
        this
    }

    pub fn driver_has(&self, name: &CStr) -> bool {
        (self.drivers.iter()).any(|it| it.extension_name_as_c_str() == Ok(name))
    }

    /// What the game is told.
    pub fn all(self) -> Vec<vk::ExtensionProperties> {
        let offered = self.offers.iter().flat_map(|offer| {
            (vk::ExtensionProperties::default().spec_version(offer.revision))
                .extension_name(offer.name)
        });
        self.drivers.into_iter().chain(offered).collect()
    }

    /// The feature nodes that the driver must not see.
    pub fn offered_features(&self) -> Vec<vk::StructureType> {
        self.offers.iter().flat_map(|offer| offer.feature).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_game_that_sees_an_amd_gpu_keeps_anti_lag() {
        const INTEL: u32 = 0x8086;
        let uses = |(nvapi, hides)| {
            [NVIDIA, INTEL, AMD].map(|vendor| windows_games_use_reflex(vendor, nvapi, hides))
        };
        assert_eq!(uses((false, false)), [true, false, false]);
        assert_eq!(uses((true, false)), [true, true, false]);
        assert_eq!(uses((true, true)), [true; 3]);
    }
}
