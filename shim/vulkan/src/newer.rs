//! The parts of Vulkan that are newer than `ash`.

#![allow(unsafe_code)]

use ash::vk;
use std::ffi::c_void;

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
}

pub const ANTI_LAG_FEATURES: vk::StructureType = vk::StructureType::from_raw(1_000_476_000);
pub const ANTI_LAG_OFF: u32 = 2;
pub const ANTI_LAG_STAGE_INPUT: u32 = 0;

pub type AntiLagUpdate = unsafe extern "system" fn(vk::Device, *const AntiLagData);

pub const PRESENT_TIMING_FLAG: vk::SwapchainCreateFlagsKHR =
    vk::SwapchainCreateFlagsKHR::from_raw(0x200);

pub type WaitForPresent2 =
    unsafe extern "system" fn(vk::Device, vk::SwapchainKHR, *const PresentWait2Info) -> vk::Result;
