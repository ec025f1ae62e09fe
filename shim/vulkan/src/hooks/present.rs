//! The present. Each of its swapchains is stepped up to the call down, which is made once, and then
//! on to its return.

use crate::chain::{Chain, KnownCopies, slice};
use crate::device;
use crate::loader::{NO_WAY_DOWN, dispatch_key};
use crate::mask::Mask;
use crate::modes::{self, Wish};
use crate::newer::{PresentId2, PresentTimingInfo, PresentTimingsInfo};
use crate::questions::Questions;
use crate::ready::Fences;
use crate::swapchain::{self, Swapchain};
use ash::vk::{self, Handle, TaggedStructure};
use heapless::Vec;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use vpace_shim_core::{Call, Order, Outcome, Present};
use vpace_shim_runtime::{Notice, exposed, gamescope_forces_fifo, lock, thread_id};
use vpace_uapi::Instant;
use vpace_uapi::os::now;

/// The copies that a present needs live on the stack.
const MAX_SWAPCHAINS: usize = 32;

static TOO_MANY: Notice = Notice::new(
    "a present with more than 32 swapchains keeps its modes, and is not aimed or logged",
);

type ModeInfo<'a> = vk::SwapchainPresentModeInfoEXT<'a>;

/// The parts of a present info that the layer reads. Each array is empty unless it is chained.
struct Request<'a> {
    chain: Chain<'a>,
    swapchains: &'a [vk::SwapchainKHR],
    images: &'a [u32],
    semaphores: &'a [vk::Semaphore],
    modes: &'a [vk::PresentModeKHR],
    ids: &'a [u64],
    timings: &'a [PresentTimingInfo],
}

impl<'a> Request<'a> {
    /// # Safety
    /// `info` is valid.
    #[inline(always)]
    unsafe fn new(info: &'a vk::PresentInfoKHR) -> Self {
        let count = info.swapchain_count;
        // SAFETY: the caller's promise.
        unsafe {
            let chain = Chain::new(info.p_next);
            let ids = (chain.find::<vk::PresentIdKHR>().map(|it| it.p_present_ids))
                .or_else(|| chain.find::<PresentId2>().map(|it| it.p_present_ids));
            let timings = chain.find::<PresentTimingsInfo>();
            Self {
                chain,
                swapchains: slice(info.p_swapchains, count),
                images: slice(info.p_image_indices, count),
                semaphores: slice(info.p_wait_semaphores, info.wait_semaphore_count),
                modes: (chain.find::<ModeInfo>())
                    .map_or(&[], |it| slice(it.p_present_modes, count)),
                ids: ids.map_or(&[], |ids| slice(ids, count)),
                timings: timings.map_or(&[], |it| slice(it.p_timing_infos, count)),
            }
        }
    }

    fn id(&self, index: usize) -> Option<u64> {
        self.ids.get(index).copied().filter(|&id| id != 0)
    }
}

/// One swapchain's part in a present.
struct Part<'a> {
    /// Its place in the present's arrays.
    index: usize,
    swapchain: &'a Swapchain,
    wish: Wish,
    call: Call,
    order: Option<Order>,
}

pub unsafe extern "system" fn present(
    queue: vk::Queue,
    info: *const vk::PresentInfoKHR,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, and during its present the queue is ours to use.
    let result = unsafe {
        match (*info).swapchain_count as usize {
            1 => paced::<1>(queue, &*info),
            ..=MAX_SWAPCHAINS => out_of_line(|| paced::<MAX_SWAPCHAINS>(queue, &*info)),
            _ => too_many(queue, &*info),
        }
    };
    result.unwrap_or(NO_WAY_DOWN)
}

#[inline(always)]
unsafe fn call_down(
    present: vk::PFN_vkQueuePresentKHR,
    queue: vk::Queue,
    info: &vk::PresentInfoKHR,
) -> Option<vk::Result> {
    // SAFETY: the caller's promise.
    exposed(|| unsafe { present(queue, info) })
}

#[inline(never)]
fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// `N` is room for the present's swapchains: the usual one needs no large stack frame.
#[inline(always)]
unsafe fn paced<const N: usize>(queue: vk::Queue, info: &vk::PresentInfoKHR) -> Option<vk::Result> {
    // SAFETY: the caller's promise.
    let (device_key, request) = unsafe { (dispatch_key(queue), Request::new(info)) };
    let (thread, count) = (thread_id(), request.swapchains.len());
    let mut known = [const { None }; N];
    for (known, &handle) in known.iter_mut().zip(request.swapchains) {
        *known = swapchain::find(device_key, handle);
    }
    let all = || known.iter().flatten();
    let Some(first) = all().next().filter(|it| !it.is_presenting_on(thread)) else {
        // SAFETY: the caller's promise.
        return unsafe { call_down(device::find(queue)?.below.present?, queue, info) };
    };
    let below = first.below.present?;

    let mut copies = KnownCopies::new();
    let ours = [ModeInfo::STRUCTURE_TYPE, vk::PresentIdKHR::STRUCTURE_TYPE];
    let stripped = (request.chain).without(&ours[..1 + usize::from(first.keeps_ids)], &mut copies);
    // One node names the modes of all swapchains, so each must have a mode that may be named.
    let all_listed = all().filter(|it| it.modes.listed.is_some()).count() == count;
    let nameable = stripped.is_some() && (all_listed || !request.modes.is_empty());
    if stripped.is_none() && !request.modes.is_empty() {
        first.runner.say(&modes::UNKNOWN_NODE);
    }

    let mut parts = Vec::<Part, N>::new();
    for (index, swapchain) in known.iter().enumerate() {
        if let Some(swapchain) = swapchain {
            let _ = parts.push(Part::new(&request, index, swapchain, nameable, thread));
        }
    }
    // SAFETY: the queue is ours to use, and the present is about to wait on the semaphores.
    let fences = |of| unsafe { Fences::in_present(of, queue, request.semaphores) };
    for Part {
        swapchain,
        call,
        order,
        ..
    } in parts.iter_mut().filter(|_| N > 1)
    {
        if let Poll::Ready(given) =
            (swapchain.runner).without_waiting(call, &fences(&swapchain.fences))
        {
            *order = given;
        }
    }
    for Part {
        swapchain,
        call,
        order,
        ..
    } in parts.iter_mut().filter(|it| it.order.is_none())
    {
        *order = swapchain.runner.before(call, &fences(&swapchain.fences));
    }

    let mut modes: [_; N] =
        std::array::from_fn(|at| request.modes.get(at).copied().unwrap_or_default());
    let (mut names_modes, mut questions) = (!request.modes.is_empty(), Questions::<N>::None);
    for Part {
        index,
        swapchain,
        wish,
        order,
        ..
    } in &parts
    {
        let (mode, named) = swapchain.modes.choose(*wish, order.map(|it| it.mode));
        (modes[*index], names_modes) = (mode, names_modes || named);
        if let Some(order) = order.filter(|it| it.feedback) {
            questions.ask(*index, swapchain.question, order.frame);
        }
    }
    let mut mode_info = ModeInfo {
        swapchain_count: info.swapchain_count,
        // A frame generator below may write to it.
        p_present_modes: modes.as_mut_ptr(),
        ..Default::default()
    };
    let mut chain = stripped.unwrap_or(request.chain);
    // A masked mode that cannot be taken out is overruled: drivers read the first node of a kind.
    if names_modes && (stripped.is_some() || first.modes.mask != Mask::NONE) {
        chain = chain.with(&mut mode_info);
    }
    let mut declared = *info;
    declared.p_next = questions.add_to(chain, info.swapchain_count).as_ptr();
    // With several swapchains the overall result does not say which of them failed.
    let mut own_results = [vk::Result::SUCCESS; N];
    if N > 1 && declared.p_results.is_null() {
        declared.p_results = own_results.as_mut_ptr();
    }

    let sent = (parts.iter().any(|it| it.swapchain.low_latency)).then(now);
    all().for_each(|it| it.presenting.store(thread, Relaxed));
    // SAFETY: `declared` is the game's info, plus nodes and arrays that live to the end of this
    // function. Where there is an array of results, it has one for each swapchain.
    let (result, results) = unsafe {
        let result = call_down(below, queue, &declared);
        (result, slice(declared.p_results, declared.swapchain_count))
    };
    all().for_each(|it| it.presenting.store(0, Relaxed));
    all().for_each(|it| it.presented_on.store(thread, Relaxed));
    let result = result.unwrap_or(NO_WAY_DOWN);
    let outcome = |index| match own_result(result, results, index).as_raw() {
        0.. => Outcome::Presented,
        _ => Outcome::Failed,
    };
    for Part {
        index,
        swapchain,
        call,
        order,
        ..
    } in &mut parts
    {
        if names_modes {
            swapchain.modes.came_back(modes[*index]);
        }
        if let Some(id) = request.id(*index) {
            (swapchain.commits).record(now(), id, *order, own_result(result, results, *index));
        }
        if let Some(sent) = sent {
            note_for_low_latency(swapchain, &request, *index, *order, sent);
        }
        if N > 1 {
            swapchain.runner.returned(call, outcome(*index));
            let _ = swapchain.runner.without_waiting(call, &swapchain.fences);
        }
    }
    for Part {
        index,
        swapchain,
        call,
        ..
    } in &mut parts
    {
        (swapchain.runner).after(call, outcome(*index), &swapchain.fences);
    }
    Some(result)
}

impl<'a> Part<'a> {
    #[inline(always)]
    fn new(
        request: &Request,
        index: usize,
        swapchain: &'a Swapchain,
        nameable: bool,
        thread: usize,
    ) -> Self {
        let wish = Wish {
            chained: (request.modes.get(index)).map(|&it| swapchain.modes.mask.meant(it)),
            nameable,
            timed: (request.timings.get(index)).is_some_and(|it| it.target_time != 0),
            fifo_forced: gamescope_forces_fifo() || swapchain.modes.is_overruled(),
        };
        if wish
            .chained
            .is_some_and(|it| modes::from_vulkan(it).is_none())
        {
            swapchain.runner.say(&modes::UNKNOWN_MODE);
        }
        if wish.timed {
            swapchain.runner.say(&modes::TIMED_PRESENTS);
        }
        let call = swapchain.runner.present(Present {
            thread,
            image: request.images.get(index).copied().unwrap_or(0),
            id: request.id(index),
            requested: wish.chained.map(modes::counted_as),
            pinned: swapchain.modes.pinned(wish),
        });
        Self {
            index,
            swapchain,
            wish,
            call,
            order: None,
        }
    }
}

#[inline(never)]
fn note_for_low_latency(
    swapchain: &Swapchain,
    request: &Request,
    index: usize,
    order: Option<Order>,
    sent: Instant,
) {
    (swapchain.device.last_presented).store(request.swapchains[index].as_raw(), Relaxed);
    if let Some(timings) = &swapchain.timings {
        let timed_as = (order.map(|it| it.frame)).filter(|&it| swapchain.fences.is_timing(it));
        lock(timings).presented(sent, now(), request.id(index), timed_as);
    }
}

/// The present as it is. Waits for it are still answered.
#[cold]
unsafe fn too_many(queue: vk::Queue, info: &vk::PresentInfoKHR) -> Option<vk::Result> {
    // SAFETY: the caller's promise.
    let (device, request, result) = unsafe {
        let device = device::find(queue)?;
        let result = call_down(device.below.present?, queue, info)?;
        (device, Request::new(info), result)
    };
    for (index, &handle) in request.swapchains.iter().enumerate() {
        if let Some(swapchain) = swapchain::find(device.key, handle) {
            swapchain.runner.say(&TOO_MANY);
            (request.id(index)).inspect(|&id| swapchain.commits.record(now(), id, None, result));
        }
    }
    Some(result)
}

fn own_result(overall: vk::Result, results: &[vk::Result], index: usize) -> vk::Result {
    match overall {
        // These stop a present as a whole, and the array may then be left unwritten.
        vk::Result::ERROR_OUT_OF_HOST_MEMORY
        | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        | vk::Result::ERROR_DEVICE_LOST => overall,
        _ if overall.as_raw() < 0 && results.len() > 1 => results[index],
        _ => overall,
    }
}
