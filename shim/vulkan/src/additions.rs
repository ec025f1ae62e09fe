//! The device extensions and features that the layer enables for its own use.

#![allow(unsafe_code)]

use crate::chain::Chain;
use crate::instance::Gpu;
use crate::loader::Names;
use crate::newer::{self, Feature};
use crate::offers::Extensions;
use ash::vk::{self, StructureType};
use ash::{ext, google, khr};
use std::ffi::CStr;

const MAINTENANCE: StructureType =
    StructureType::PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT;
const PRESENT_ID: StructureType = StructureType::PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR;
const PRESENT_WAIT: StructureType = StructureType::PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR;

/// A driver's ways to give shown times, best first. Each is left to a game that enables it, since
/// reading a time takes it from everyone else, and ids cannot be shared.
#[derive(Clone, Copy, PartialEq)]
pub enum ShownTimes {
    DisplayTiming,
    PresentTiming,
    PresentWait,
}

#[derive(Default)]
pub struct Additions {
    pub names: Vec<&'static CStr>,
    pub features: Vec<StructureType>,
    pub maintenance: bool,
    pub shown_times: Option<ShownTimes>,
}

impl Additions {
    /// `games` and `chain` are the extensions and features that the game enables.
    pub fn new(gpu: &Gpu, driver: &Extensions, games: &Names, chain: Chain) -> Self {
        let mut this = Self::default();
        // A game that names a feature has made its own choice, in a node that is not ours to change.
        let mut add = |names: &[&'static CStr], features: &[StructureType]| {
            let possible = games.has(khr::swapchain::NAME)
                && names.iter().all(|name| driver.driver_has(name))
                && chain.nodes().all(|node| !features.contains(&node.0))
                && features.iter().all(|&it| has_feature(gpu, it));
            if possible {
                this.names.extend(names);
                this.features.extend(features);
            }
            possible
        };
        let maintenance = add(&[ext::swapchain_maintenance1::NAME], &[MAINTENANCE]);
        let timing = [
            newer::PRESENT_TIMING,
            newer::PRESENT_ID_2,
            khr::calibrated_timestamps::NAME,
        ];
        let numbers_presents = games.has(khr::present_id::NAME) || games.has(newer::PRESENT_ID_2);
        let waits = [khr::present_id::NAME, khr::present_wait::NAME];
        let shown_times = if !games.has(google::display_timing::NAME)
            && add(&[google::display_timing::NAME], &[])
        {
            Some(ShownTimes::DisplayTiming)
        } else if !games.has(timing[0]) && add(&timing, &[newer::PRESENT_TIMING_FEATURES]) {
            Some(ShownTimes::PresentTiming)
        } else {
            // Where X11's own completions can be had, they are better.
            let wanted = !numbers_presents && !gpu.uses_x11_present();
            (wanted && add(&waits, &[PRESENT_ID, PRESENT_WAIT])).then_some(ShownTimes::PresentWait)
        };
        Self {
            maintenance,
            shown_times,
            ..this
        }
    }
}

/// Whether the game can name a mode in each present, by its own doing.
pub fn game_switches_modes(games: &Names, chain: Chain) -> bool {
    (chain.find::<vk::PhysicalDeviceSwapchainMaintenance1FeaturesEXT>())
        .is_some_and(|it| it.swapchain_maintenance1 != vk::FALSE)
        && (games.has(ext::swapchain_maintenance1::NAME)
            || games.has(c"VK_KHR_swapchain_maintenance1"))
}

/// Of an extension that the driver has. False where the instance lacks what the layer adds to it.
fn has_feature(gpu: &Gpu, s_type: StructureType) -> bool {
    let Some(query) = (gpu.instance.below.features2_khr).filter(|_| gpu.instance.extended) else {
        return false;
    };
    let mut feature = Feature {
        s_type,
        ..Feature::default()
    };
    let mut features = vk::PhysicalDeviceFeatures2 {
        p_next: (&raw mut feature).cast(),
        ..Default::default()
    };
    // SAFETY: the handle is live, and the node has room for that feature's booleans.
    unsafe { query(gpu.handle, &mut features) };
    feature.first != vk::FALSE
}
