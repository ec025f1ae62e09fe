//! The present: declares the mode, times the frame, holds it if aiming says so, and asks for feedback.

#![allow(unsafe_code)]

use super::chain::{self, Copies};
use super::coast::{Passed, Terms};
use super::device;
use super::loader::{dispatch_key, guard, slice};
use super::modes;
use super::swapchain::{self, State, Swapchain};
use crate::link::Notice;
use crate::pacing::{Present, WaitRule};
use ash::vk;
use heapless::Vec;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use vpace_uapi::os::now;
use vpace_uapi::{Fate, Instant, PresentMode};

/// The copies that a present needs live on the stack.
const MAX_SWAPCHAINS: usize = 32;

static TOO_MANY: Notice = Notice::new(
    "a present with more than 32 swapchains keeps its modes, and is not aimed or logged",
);

type ModeInfo<'a> = vk::SwapchainPresentModeInfoEXT<'a>;

thread_local! {
    static INSIDE_PRESENT: Cell<bool> = const { Cell::new(false) };
}

/// Whether this call comes from a layer below, such as a frame generator, in the game's present.
pub fn inside_present() -> bool {
    INSIDE_PRESENT.get()
}

/// One swapchain's part in a present.
struct Part {
    /// Its place in the present's arrays.
    index: usize,
    swapchain: Arc<Swapchain>,
    decision: Present,
    /// The mode to chain, where the driver would otherwise use another.
    switch_to: Option<PresentMode>,
    timing_id: Option<u32>,
}

/// The parts of a present info that the layer reads.
struct Request<'a> {
    swapchains: &'a [vk::SwapchainKHR],
    images: &'a [u32],
    semaphores: &'a [vk::Semaphore],
    /// Empty unless the game chained them.
    modes: &'a [vk::PresentModeKHR],
    ids: &'a [u64],
}

impl<'a> Request<'a> {
    /// # Safety
    /// `info` is valid.
    unsafe fn new(info: &'a vk::PresentInfoKHR) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let modes = chain::find::<ModeInfo>(info.p_next);
            let ids = chain::find::<vk::PresentIdKHR>(info.p_next)
                .or_else(|| chain::find_as(info.p_next, chain::PRESENT_ID_2));
            Self {
                swapchains: slice(info.p_swapchains, info.swapchain_count),
                images: slice(info.p_image_indices, info.swapchain_count),
                semaphores: slice(info.p_wait_semaphores, info.wait_semaphore_count),
                modes: modes.map_or(&[], |it| slice(it.p_present_modes, it.swapchain_count)),
                ids: ids.map_or(&[], |it| slice(it.p_present_ids, it.swapchain_count)),
            }
        }
    }
}

pub unsafe extern "system" fn present(
    queue: vk::Queue,
    info: *const vk::PresentInfoKHR,
) -> vk::Result {
    // SAFETY: the arguments are the game's own.
    guard(|| unsafe { coasted(queue, &*info).or_else(|| paced(queue, &*info)) })
}

/// `None`, with nothing done, unless this present can go to the driver as it is.
///
/// # Safety
/// As for [`paced`].
unsafe fn coasted(queue: vk::Queue, info: &vk::PresentInfoKHR) -> Option<vk::Result> {
    // SAFETY: the caller's promise.
    let (device_key, request) = unsafe { (dispatch_key(queue), Request::new(info)) };
    let (&[handle], &[image], false) = (request.swapchains, request.images, inside_present())
    else {
        return None;
    };
    let swapchain = swapchain::find(device_key, handle).filter(|it| it.uncapped.load(Relaxed))?;
    let allowed = swapchain.coasting(|state| {
        let terms = Terms::new(state.page.read(), request.modes.first().copied());
        state.coast.allows(now(), terms)
    })?;
    let below = swapchain.device.below.present.filter(|_| allowed)?;
    // SAFETY: the caller's promise.
    let result = as_the_games_present(|| unsafe { below(queue, info) });
    let at = now();
    if let &[id @ 1..=u64::MAX] = request.ids {
        (swapchain.commits).record(at, id, WaitRule::PassThrough, result);
    }
    if result.as_raw() >= 0 {
        swapchain.note(Passed::Presented { at, image });
    }
    Some(result)
}

fn as_the_games_present(call: impl FnOnce() -> vk::Result) -> vk::Result {
    let nested = INSIDE_PRESENT.replace(true);
    let result = call();
    INSIDE_PRESENT.set(nested);
    result
}

/// # Safety
/// These are the arguments of a valid `vkQueuePresentKHR`, during which `queue` is ours to use.
#[inline(never)]
unsafe fn paced(queue: vk::Queue, info: &vk::PresentInfoKHR) -> Option<vk::Result> {
    let mut copies = Copies::new();
    // SAFETY: the caller's promise.
    let (device_key, request, chain_without_modes) = unsafe {
        (
            dispatch_key(queue),
            Request::new(info),
            copies.without::<ModeInfo>(info.p_next),
        )
    };
    let parts = begin(device_key, &request, chain_without_modes.is_some());
    let below = match parts.first() {
        Some(part) => part.swapchain.device.below.present?,
        // SAFETY: the caller's promise.
        None => unsafe { device::find(queue) }?.below.present?,
    };

    for part in parts.iter().filter(|part| part.decision.measure_ready) {
        part.swapchain.with(|state| {
            // SAFETY: the queue is ours to use, and the present is about to wait on the semaphores.
            unsafe {
                state
                    .fences
                    .as_mut()?
                    .submit(queue, request.semaphores, part.decision.frame)
            }
        });
    }
    (parts.iter().filter(|part| part.decision.capped)).for_each(|part| hold(&part.swapchain));
    for part in parts.iter().filter(|part| part.swapchain.is_on_wayland()) {
        part.swapchain
            .with(|state| ask_wayland(state, part.decision.frame));
    }

    let count = request.swapchains.len().min(MAX_SWAPCHAINS);
    let mut declared = *info;
    let (modes, mut mode_info);
    if let Some(chain) =
        chain_without_modes.filter(|_| parts.iter().any(|part| part.switch_to.is_some()))
    {
        modes = declared_modes(&request, &parts);
        mode_info = ModeInfo::default().present_modes(&modes[..count]);
        declared.p_next = chain;
        declared = declared.push_next(&mut mode_info);
    }
    let (mut times, mut times_info);
    if parts.iter().any(|part| part.timing_id.is_some()) {
        times = [vk::PresentTimeGOOGLE::default(); MAX_SWAPCHAINS];
        parts
            .iter()
            .for_each(|part| times[part.index].present_id = part.timing_id.unwrap_or(0));
        times_info = vk::PresentTimesInfoGOOGLE::default().times(&times[..count]);
        declared = declared.push_next(&mut times_info);
    }
    // With several swapchains the overall result does not say which of them failed.
    let mut own_results = [vk::Result::SUCCESS; MAX_SWAPCHAINS];
    if parts.len() > 1 && declared.p_results.is_null() {
        declared.p_results = own_results.as_mut_ptr();
    }

    // SAFETY: `declared` is the game's info, plus nodes and arrays that live to the end of this function.
    let result = as_the_games_present(|| unsafe { below(queue, &declared) });

    // SAFETY: where there is an array of results, it has one for each swapchain.
    let results = unsafe { slice(declared.p_results, declared.swapchain_count) };
    for part in &parts {
        // These stop a present as a whole, and the array may then be left unwritten.
        let total_failure = matches!(
            result,
            vk::Result::ERROR_OUT_OF_HOST_MEMORY
                | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
                | vk::Result::ERROR_DEVICE_LOST
        );
        let own = results
            .get(part.index)
            .filter(|_| result.as_raw() < 0 && count > 1 && !total_failure);
        finish(
            part,
            request.ids.get(part.index).copied().unwrap_or(0),
            *own.unwrap_or(&result),
        );
    }
    Some(result)
}

/// Asks each swapchain's pacer what to do with its frame.
fn begin(
    device_key: usize,
    request: &Request,
    chain_is_copyable: bool,
) -> Vec<Part, MAX_SWAPCHAINS> {
    let mut parts = Vec::new();
    if inside_present() {
        return parts;
    }
    let known = || (request.swapchains.iter()).map(|&handle| swapchain::find(device_key, handle));
    if request.swapchains.len() > MAX_SWAPCHAINS {
        for swapchain in known().flatten() {
            swapchain.with(|state| state.outbox.say(&TOO_MANY));
            swapchain.commits.stand_aside();
        }
        return parts;
    }
    // One node names the modes of all swapchains, so each must have a mode that may be named.
    let all_nameable = !request.modes.is_empty()
        || request.swapchains.len() == 1
        || known().all(|swapchain| swapchain.is_some_and(|it| it.lists_modes));
    for (index, (swapchain, &image)) in known().zip(request.images).enumerate() {
        let Some(swapchain) = swapchain else { continue };
        let chained = request.modes.get(index).copied();
        let begun = swapchain.with(|state| {
            if !swapchain.uncapped.load(Relaxed) {
                state.collect(now());
            }
            if !chain_is_copyable {
                state.outbox.say(&modes::UNKNOWN_NODE);
            }
            let may_switch = chain_is_copyable && all_nameable;
            let (decision, switch_to) =
                decide(state, image, chained, may_switch, swapchain.lists_modes);
            (
                decision,
                switch_to,
                state
                    .timing
                    .as_mut()
                    .map(|timing| timing.id_for(decision.frame)),
            )
        });
        let Some((decision, switch_to, timing_id)) = begun else {
            swapchain.commits.stand_aside();
            continue;
        };
        swapchain.uncapped.store(!decision.capped, Relaxed);
        let _ = parts.push(Part {
            index,
            swapchain,
            decision,
            switch_to,
            timing_id,
        });
    }
    parts
}

/// The pacer's decision, and the mode to chain if the driver would not be in it otherwise.
fn decide(
    state: &mut State,
    image: u32,
    chained: Option<vk::PresentModeKHR>,
    may_switch: bool,
    lists_modes: bool,
) -> (Present, Option<PresentMode>) {
    let time = now();
    let asked = chained.map(modes::from_vulkan);
    let unknown = asked == Some(None);
    if unknown {
        state.outbox.say(&modes::UNKNOWN_MODE);
    }
    let asked = asked.map(|mode| mode.unwrap_or(modes::STAND_IN));
    if let Some(mode) = asked {
        state.pacer.request(mode);
    }
    let untouched = asked.unwrap_or(state.declared);
    let stuck = unknown || !may_switch || !lists_modes;
    let forced = state
        .outbox
        .gamescope_forces_fifo()
        .then_some(PresentMode::Fifo);
    // A swapchain with one mode, which nobody names, needs no pin: the pacer knows its limits.
    let pin = (stuck && (lists_modes || asked.is_some())).then_some(untouched);
    state.pacer.pin(forced.or(pin));
    let record = state.page.read();
    let decision = state.pacer.begin_present(time, record, image);
    let next = match (stuck, forced) {
        (true, _) => untouched,
        // gamescope's layer does the forcing; the driver is told a mode that it has listed.
        (false, Some(_)) => state.declared,
        (false, None) => decision.mode,
    };
    state.declared = next;
    // Vulkan keeps a mode until the next is named, but gamescope's layer falls back to the first.
    let needs_naming = next != untouched || (!stuck && asked.is_none() && next != state.created);
    (state.coast).decided(Terms::new(record, chained), decision, needs_naming);
    (decision, needs_naming.then_some(next))
}

fn declared_modes(request: &Request, parts: &[Part]) -> [vk::PresentModeKHR; MAX_SWAPCHAINS] {
    let mut declared = [vk::PresentModeKHR::FIFO; MAX_SWAPCHAINS];
    declared
        .iter_mut()
        .zip(request.modes)
        .for_each(|(mode, games)| *mode = *games);
    for part in parts {
        let unchanged = || {
            part.swapchain
                .with(|state| state.declared)
                .filter(|_| request.modes.is_empty())
        };
        if let Some(mode) = part.switch_to.or_else(unchanged) {
            declared[part.index] = modes::to_vulkan(mode);
        }
    }
    declared
}

fn ask_wayland(state: &mut State, frame: u64) {
    let Some(wayland) = &mut state.wayland else {
        return;
    };
    if wayland.request(frame).is_none() {
        let time = now();
        state.pacer.fate(time, frame, Fate::Unknown);
        state.coast.heard(time, Fate::Unknown);
    }
}

fn hold(swapchain: &Swapchain) {
    while let Some(Some(until)) =
        swapchain.with(|state| state.pacer.present_hold(now(), state.page.read()))
    {
        swapchain.wait_within(until, Instant::NEVER);
    }
}

fn finish(part: &Part, present_id: u64, result: vk::Result) {
    let time = now();
    let swapchain = &part.swapchain;
    if present_id != 0 {
        swapchain
            .commits
            .record(time, present_id, part.decision.wait, result);
    }
    swapchain.with(|state| {
        state.pacer.presented(time, result.as_raw() >= 0);
        state
            .pacer
            .backstop_fired(swapchain.commits.take_backstops());
        if let Some(fences) = &mut state.fences {
            fences.look_at_newest();
        }
        state.collect(time);
        state.report(time);
    });
}
