//! `VK_EXT_present_timing` as Mesa gives it: on a clock of the swapchain's own, and with a queue of
//! results that fails a present when it is full.

use super::state::{SETTINGS, state, vblanks};
use crate::settings::PresentWait;
use ash::vk;
use std::ffi::c_void;
use vpace_uapi::os;

pub const FIRST_PIXEL_OUT: u32 = 4;
const STAGE_LOCAL: vk::TimeDomainKHR = vk::TimeDomainKHR::from_raw(1_000_208_000);
const DOMAIN_ID: u64 = 77;
const CLOCK_LEAD_NS: u64 = 5_000_000_000_000;

/// Any structure, with its own fields after the two that all have.
#[repr(C)]
pub struct Tagged<T> {
    s_type: vk::StructureType,
    p_next: *const c_void,
    pub fields: T,
}

#[repr(C)]
pub struct Domains {
    count: u32,
    domains: *mut vk::TimeDomainKHR,
    ids: *mut u64,
}

#[repr(C)]
pub struct Query {
    flags: u32,
    swapchain: vk::SwapchainKHR,
}

#[repr(C)]
pub struct Results {
    counters: [u64; 2],
    count: u32,
    results: *mut Tagged<PastPresent>,
}

#[repr(C)]
struct PastPresent {
    present_id: u64,
    target_time: u64,
    stage_count: u32,
    stages: *mut StageTime,
    domain: vk::TimeDomainKHR,
    domain_id: u64,
    complete: vk::Bool32,
}

#[repr(C)]
struct StageTime {
    stage: u32,
    time: u64,
}

pub extern "system" fn set_queue_size(
    _: vk::Device,
    swapchain: vk::SwapchainKHR,
    size: u32,
) -> vk::Result {
    let mut state = state();
    let screen = state
        .screens
        .get_mut(&swapchain)
        .expect("a swapchain of ours");
    assert!(
        screen.has_timing_flag,
        "the swapchain was not made for timing"
    );
    screen.queue_size = size as usize;
    vk::Result::SUCCESS
}

pub extern "system" fn properties(
    _: vk::Device,
    _: vk::SwapchainKHR,
    cycle: &mut Tagged<[u64; 2]>,
    _: *mut u64,
) -> vk::Result {
    cycle.fields = [vblanks().period().as_ns() as u64; 2];
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn domains(
    _: vk::Device,
    _: vk::SwapchainKHR,
    offered: &mut Tagged<Domains>,
    _: *mut u64,
) -> vk::Result {
    let offered = &mut offered.fields;
    if !offered.domains.is_null() && offered.count > 0 {
        // SAFETY: both arrays have room for the count.
        unsafe { (*offered.domains, *offered.ids) = (STAGE_LOCAL, DOMAIN_ID) };
    }
    offered.count = 1;
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn past(
    _: vk::Device,
    query: &Tagged<Query>,
    out: &mut Tagged<Results>,
) -> vk::Result {
    let (mut state, out) = (state(), &mut out.fields);
    let screen = (state.screens.get_mut(&query.fields.swapchain)).expect("a swapchain of ours");
    let answers = SETTINGS.present_timing == Some(PresentWait::AnswersWhenShown);
    let times = screen.take_results(if answers { out.count as usize } else { 0 }, os::now());
    out.count = times.len() as u32;
    for (at, shown) in times.into_iter().enumerate() {
        let time = shown.map_or(0, |it| it.as_ns() + CLOCK_LEAD_NS);
        // SAFETY: the array has room for its count, and each element for one stage.
        unsafe {
            let result = &mut (*out.results.add(at)).fields;
            assert!(result.stage_count >= 1);
            *result.stages = StageTime {
                stage: FIRST_PIXEL_OUT,
                time,
            };
            (result.domain, result.domain_id, result.complete) = (STAGE_LOCAL, DOMAIN_ID, vk::TRUE);
        }
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn calibrate(
    _: vk::Device,
    count: u32,
    clocks: *const vk::CalibratedTimestampInfoKHR,
    times: *mut u64,
    _: *mut u64,
) -> vk::Result {
    let now = os::now().as_ns();
    for at in 0..count as usize {
        // SAFETY: both arrays have that many elements.
        unsafe {
            let local = (*clocks.add(at)).time_domain == STAGE_LOCAL;
            assert_eq!(
                local,
                !(*clocks.add(at)).p_next.is_null(),
                "only that clock needs its swapchain"
            );
            *times.add(at) = now + if local { CLOCK_LEAD_NS } else { 0 };
        }
    }
    vk::Result::SUCCESS
}
