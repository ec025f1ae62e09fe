//! The played driver's swapchain calls.

use super::state::{DEVICES, SETTINGS, fault, record, state, vblanks};
use crate::chain::Chain;
use crate::display::Screen;
use crate::extensions::{
    PRESENT_ID_2_TYPE, PRESENT_TIMING_FLAG, PresentTimings, PresentWait2Info, UNKNOWN_MODE,
    WAIT_2_SWAPCHAIN_FLAGS,
};
use crate::link::hand_out;
use crate::settings::{Call, Event, PresentWait};
use ash::vk;
use std::time::Duration;
use vpace_uapi::os;

const IDS: [vk::StructureType; 2] = [vk::StructureType::PRESENT_ID_KHR, PRESENT_ID_2_TYPE];

const TIMING_QUEUE_FULL: vk::Result = vk::Result::from_raw(-1_000_208_000);

fn name(mode: vk::PresentModeKHR) -> String {
    let names = ["immediate", "mailbox", "fifo", "relaxed"];
    (*names.get(mode.as_raw() as usize).unwrap_or(&"other")).into()
}

pub unsafe extern "system" fn create_swapchain(
    device: vk::Device,
    info: &vk::SwapchainCreateInfoKHR,
    allocator: *const vk::AllocationCallbacks,
    swapchain: &mut vk::SwapchainKHR,
) -> vk::Result {
    let mut plain = info.flags(info.flags & !(WAIT_2_SWAPCHAIN_FLAGS | PRESENT_TIMING_FLAG));
    if plain.present_mode == UNKNOWN_MODE {
        plain.present_mode = vk::PresentModeKHR::MAILBOX;
    }
    let create = DEVICES.get(device).swapchains.create_swapchain_khr;
    // SAFETY: the arguments are the caller's.
    let (result, chain) = unsafe {
        (
            create(device, &plain, allocator, swapchain),
            Chain::new(info.p_next),
        )
    };
    record(Event::Swapchain {
        mode: name(info.present_mode),
        images: info.min_image_count,
        unknown_node: chain.has_unknown_node(),
    });
    let mut screen = Screen::new(info.present_mode, vblanks());
    screen.has_timing_flag = info.flags.contains(PRESENT_TIMING_FLAG);
    state().screens.insert(*swapchain, screen);
    result
}

pub unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout_ns: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    image: *mut u32,
) -> vk::Result {
    let at_ns = os::now().as_ns();
    record(Event::Acquire { at_ns, timeout_ns });
    let acquire = DEVICES.get(device).swapchains.acquire_next_image_khr;
    // SAFETY: the arguments are the caller's.
    fault(Call::Acquire).unwrap_or_else(|| unsafe {
        acquire(device, swapchain, timeout_ns, semaphore, fence, image)
    })
}

pub unsafe extern "system" fn acquire2(
    device: vk::Device,
    info: &vk::AcquireNextImageInfoKHR,
    image: *mut u32,
) -> vk::Result {
    // SAFETY: the arguments are the caller's, and with one GPU the two calls are the same.
    unsafe {
        acquire(
            device,
            info.swapchain,
            info.timeout,
            info.semaphore,
            info.fence,
            image,
        )
    }
}

pub unsafe extern "system" fn present(queue: vk::Queue, info: &vk::PresentInfoKHR) -> vk::Result {
    let present = DEVICES.get(queue).swapchains.queue_present_khr;
    // SAFETY: the arguments are the caller's, and each array has an element for each swapchain.
    unsafe {
        let chain = Chain::new(info.p_next);
        let timings = chain
            .nodes::<PresentTimings>(&[PresentTimings::TYPE])
            .next();
        let asks = |at| timings.is_some_and(|it| (*(*it).timings.add(at)).stage_queries != 0);
        let is_full = |at| !state().screens[&*info.p_swapchains.add(at)].has_room_for_a_result();
        if (0..info.swapchain_count as usize).any(|at| asks(at) && is_full(at)) {
            return TIMING_QUEUE_FULL;
        }
        // Even a present that fails waits for its semaphores and gives its image back.
        let result = chain.hiding(&IDS, || present(queue, info));
        let (fault, now) = (fault(Call::Present), os::now());
        let ids = chain.nodes::<vk::PresentIdKHR>(&IDS).next();
        let modes = chain.find::<vk::SwapchainPresentModeInfoEXT>();
        let times = chain.find::<vk::PresentTimesInfoGOOGLE>();
        for at in 0..info.swapchain_count as usize {
            let mut state = state();
            let screen =
                (state.screens.get_mut(&*info.p_swapchains.add(at))).expect("a swapchain of ours");
            // Like gamescope's layer, and unlike a driver, it forgets a mode that was named earlier.
            let mode = modes.map_or(screen.mode, |modes| *modes.p_present_modes.add(at));
            screen.present(
                ids.map_or(0, |ids| *(*ids).p_present_ids.add(at)),
                times.map(|times| (*times.p_times.add(at)).present_id),
                now,
            );
            if asks(at) {
                screen.expect_result();
            }
            record(Event::Present {
                at_ns: now.as_ns(),
                mode: name(mode),
                unknown_node: chain.has_unknown_node(),
            });
            if let (Some(error), false) = (fault, info.p_results.is_null()) {
                *info.p_results.add(at) = error;
            }
        }
        fault.unwrap_or(result)
    }
}

pub extern "system" fn wait(
    _: vk::Device,
    swapchain: vk::SwapchainKHR,
    id: u64,
    timeout_ns: u64,
) -> vk::Result {
    record(Event::Wait { timeout_ns });
    if let Some(error) = fault(Call::Wait) {
        return error;
    }
    let answers = SETTINGS.present_wait == Some(PresentWait::AnswersWhenShown);
    let deadline_ns = os::now().as_ns().saturating_add(timeout_ns);
    loop {
        let now = os::now();
        if answers && state().screens[&swapchain].has_shown(id, now) {
            return vk::Result::SUCCESS;
        }
        if now.as_ns() >= deadline_ns {
            return vk::Result::TIMEOUT;
        }
        let wake_ns = vblanks().at_or_after(now).as_ns().min(deadline_ns);
        std::thread::sleep(Duration::from_nanos(wake_ns - now.as_ns()));
    }
}

pub extern "system" fn wait2(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    info: &PresentWait2Info,
) -> vk::Result {
    wait(device, swapchain, info.present_id, info.timeout)
}

/// The worst of two real ones. Android fetches new records only when asked for the count.
/// gamescope's layer erases as many as the count said on entry, and corrupts the heap if it has fewer.
pub unsafe extern "system" fn timings(
    _: vk::Device,
    swapchain: vk::SwapchainKHR,
    count: &mut u32,
    array: *mut vk::PastPresentationTimingGOOGLE,
) -> vk::Result {
    let mut state = state();
    let screen = (state.screens.get_mut(&swapchain)).expect("a swapchain of ours");
    if array.is_null() {
        screen.fetch_timings(os::now());
    }
    let erased = *count as usize;
    assert!(
        erased <= screen.timings.len(),
        "erasing timings that are not there"
    );
    // SAFETY: the arguments are the caller's.
    let result = unsafe { hand_out(&screen.timings, count, array) };
    screen.timings.drain(..erased);
    result
}

pub extern "system" fn refresh_cycle(
    _: vk::Device,
    _: vk::SwapchainKHR,
    cycle: &mut vk::RefreshCycleDurationGOOGLE,
) -> vk::Result {
    cycle.refresh_duration = vblanks().period().as_ns() as u64;
    vk::Result::SUCCESS
}
