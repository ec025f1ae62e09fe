//! Vulkan that `ash` does not know: the second present wait, present timing, Anti-Lag, and an extension that nobody does.

use ash::vk;
use std::ffi::{CStr, c_void};

pub const PRESENT_ID_2: &CStr = c"VK_KHR_present_id2";
pub const PRESENT_WAIT_2: &CStr = c"VK_KHR_present_wait2";
/// These three have the layouts of their first versions.
pub const PRESENT_ID_2_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_479_001);
pub const ID_2_FEATURES_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_479_002);
pub const WAIT_2_FEATURES_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_480_001);
pub const WAIT_2_INFO_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_480_002);
pub const WAIT_2_SWAPCHAIN_FLAGS: vk::SwapchainCreateFlagsKHR =
    vk::SwapchainCreateFlagsKHR::from_raw(0x40 | 0x80);
pub const PRESENT_TIMING_FLAG: vk::SwapchainCreateFlagsKHR =
    vk::SwapchainCreateFlagsKHR::from_raw(0x200);

#[repr(C)]
pub struct PresentWait2Info {
    pub s_type: vk::StructureType,
    pub p_next: *const c_void,
    pub present_id: u64,
    pub timeout: u64,
}

pub type WaitForPresent2 =
    unsafe extern "system" fn(vk::Device, vk::SwapchainKHR, *const PresentWait2Info) -> vk::Result;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PresentTiming {
    pub s_type: vk::StructureType,
    pub p_next: *const c_void,
    pub flags: u32,
    pub target_time: u64,
    pub time_domain_id: u64,
    pub stage_queries: u32,
    pub target_stage: u32,
}

impl PresentTiming {
    /// A target of 0 is none.
    pub fn at(target_time: u64) -> Self {
        Self {
            s_type: vk::StructureType::from_raw(1_000_208_004),
            p_next: std::ptr::null(),
            flags: 0,
            target_time,
            time_domain_id: 0,
            stage_queries: 0,
            target_stage: 0,
        }
    }
}

#[repr(C)]
pub struct PresentTimings {
    s_type: vk::StructureType,
    p_next: *const c_void,
    swapchain_count: u32,
    pub timings: *const PresentTiming,
}

impl PresentTimings {
    pub const TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_208_003);

    pub fn new(timings: &[PresentTiming]) -> Self {
        Self {
            s_type: Self::TYPE,
            p_next: std::ptr::null(),
            swapchain_count: timings.len() as u32,
            timings: timings.as_ptr(),
        }
    }
}

// SAFETY: it starts as every Vulkan structure does.
unsafe impl vk::ExtendsPresentInfoKHR for PresentTimings {}

pub const ANTI_LAG: &CStr = c"VK_AMD_anti_lag";
/// It has the layout of every feature with one boolean.
pub const ANTI_LAG_FEATURES_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_476_000);

#[repr(C)]
pub struct AntiLagStage {
    s_type: vk::StructureType,
    p_next: *const c_void,
    stage: u32,
    frame: u64,
}

impl AntiLagStage {
    pub fn input(frame: u64) -> Self {
        Self {
            s_type: vk::StructureType::from_raw(1_000_476_002),
            p_next: std::ptr::null(),
            stage: 0,
            frame,
        }
    }

    pub fn present(frame: u64) -> Self {
        Self {
            stage: 1,
            ..Self::input(frame)
        }
    }
}

#[repr(C)]
pub struct AntiLagData<'a> {
    s_type: vk::StructureType,
    p_next: *const c_void,
    mode: u32,
    max_fps: u32,
    stage: Option<&'a AntiLagStage>,
}

impl<'a> AntiLagData<'a> {
    pub fn on(max_fps: u32, stage: Option<&'a AntiLagStage>) -> Self {
        Self {
            s_type: vk::StructureType::from_raw(1_000_476_001),
            p_next: std::ptr::null(),
            mode: 1,
            max_fps,
            stage,
        }
    }
}

pub type AntiLagUpdate = unsafe extern "system" fn(vk::Device, &AntiLagData);

/// The played driver takes it for mailbox.
pub const UNKNOWN_MODE: vk::PresentModeKHR = vk::PresentModeKHR::from_raw(1_000_999_000);

/// Long, so that a layer which copies it at a guessed size damages it.
#[repr(C)]
pub struct UnknownNode {
    s_type: vk::StructureType,
    p_next: *const c_void,
    payload: [u8; 512],
}

impl UnknownNode {
    pub const TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_999_000);

    pub fn is_intact(&self) -> bool {
        self.payload == Self::default().payload
    }
}

impl Default for UnknownNode {
    fn default() -> Self {
        Self {
            s_type: Self::TYPE,
            p_next: std::ptr::null(),
            payload: [0x5a; 512],
        }
    }
}

// SAFETY: it starts as every Vulkan structure does.
unsafe impl vk::ExtendsDeviceCreateInfo for UnknownNode {}
// SAFETY: as above.
unsafe impl vk::ExtendsSwapchainCreateInfoKHR for UnknownNode {}
// SAFETY: as above.
unsafe impl vk::ExtendsPresentInfoKHR for UnknownNode {}
