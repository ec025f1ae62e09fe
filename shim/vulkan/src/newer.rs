//! The parts of Vulkan that are newer than `ash`.

#![allow(unsafe_code)]

use ash::vk;
use std::ffi::{CStr, c_void};

/// Declares structures that start with their type and `pNext`.
macro_rules! structures {
    ($($name:ident = $s_type:literal { $($field:ident: $type:ty,)* })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name {
            pub s_type: vk::StructureType,
            pub p_next: *const c_void,
            $(pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    s_type: vk::StructureType::from_raw($s_type),
                    p_next: std::ptr::null(),
                    $($field: Default::default(),)*
                }
            }
        }

        // SAFETY: the tag and the layout are those of the specification.
        unsafe impl vk::TaggedStructure for $name {
            const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw($s_type);
        }
    )*};
}

structures! {
    PresentId2 = 1_000_479_001 {
        swapchain_count: u32,
        p_present_ids: *const u64,
    }
    PresentWait2Info = 1_000_480_002 {
        present_id: u64,
        timeout_ns: u64,
    }
    AntiLagData = 1_000_476_001 {
        mode: u32,
        max_fps: u32,
        p_presentation_info: *const AntiLagPresentationInfo,
    }
    AntiLagPresentationInfo = 1_000_476_002 {
        stage: u32,
        frame_index: u64,
    }
    PresentTimingsInfo = 1_000_208_003 {
        swapchain_count: u32,
        p_timing_infos: *const PresentTimingInfo,
    }
    PresentTimingInfo = 1_000_208_004 {
        flags: u32,
        target_time: u64,
        time_domain_id: u64,
        present_stage_queries: u32,
        target_time_domain_present_stage: u32,
    }
    // Present timing's feature. Under another tag it is any feature of up to three booleans.
    Feature = 1_000_208_000 {
        first: vk::Bool32,
        others: [vk::Bool32; 2],
    }
    TimingProperties = 1_000_208_001 {
        refresh_duration: u64,
        refresh_interval: u64,
    }
    TimeDomains = 1_000_208_002 {
        count: u32,
        p_domains: *mut vk::TimeDomainKHR,
        p_ids: *mut u64,
    }
    PastTimingInfo = 1_000_208_005 {
        flags: u32,
        swapchain: vk::SwapchainKHR,
    }
    PastTimings = 1_000_208_006 {
        counters: [u64; 2],
        count: u32,
        p_timings: *mut PastTiming,
    }
    PastTiming = 1_000_208_007 {
        present_id: u64,
        target_time: u64,
        stage_count: u32,
        p_stages: *mut StageTime,
        time_domain: vk::TimeDomainKHR,
        time_domain_id: u64,
        complete: vk::Bool32,
    }
    TimingCapabilities = 1_000_208_008 {
        supported: vk::Bool32,
        targets_supported: [vk::Bool32; 2],
        stages: u32,
    }
    CalibratedTimestampInfo = 1_000_208_009 {
        swapchain: vk::SwapchainKHR,
        stage: u32,
        time_domain_id: u64,
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct StageTime {
    pub stage: u32,
    pub time: u64,
}

pub const PRESENT_ID_2: &CStr = c"VK_KHR_present_id2";
pub const PRESENT_TIMING: &CStr = c"VK_EXT_present_timing";
pub const PRESENT_TIMING_FEATURES: vk::StructureType =
    <Feature as vk::TaggedStructure>::STRUCTURE_TYPE;

pub type SetTimingQueueSize =
    unsafe extern "system" fn(vk::Device, vk::SwapchainKHR, u32) -> vk::Result;
/// The last argument is a counter of changes.
pub type SwapchainQuery<T> =
    unsafe extern "system" fn(vk::Device, vk::SwapchainKHR, *mut T, *mut u64) -> vk::Result;
pub type GetPastTimings =
    unsafe extern "system" fn(vk::Device, *const PastTimingInfo, *mut PastTimings) -> vk::Result;

pub const ANTI_LAG_FEATURES: vk::StructureType = vk::StructureType::from_raw(1_000_476_000);
pub const ANTI_LAG_OFF: u32 = 2;
pub const ANTI_LAG_STAGE_INPUT: u32 = 0;

pub type AntiLagUpdate = unsafe extern "system" fn(vk::Device, *const AntiLagData);

pub const PRESENT_TIMING_FLAG: vk::SwapchainCreateFlagsKHR =
    vk::SwapchainCreateFlagsKHR::from_raw(0x200);

pub type WaitForPresent2 =
    unsafe extern "system" fn(vk::Device, vk::SwapchainKHR, *const PresentWait2Info) -> vk::Result;
