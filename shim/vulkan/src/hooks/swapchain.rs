//! Making a swapchain as it is planned, and destroying one.

use super::reflex::serve_sleeps;
use crate::chain::KnownCopies;
use crate::commits::{Answerer, Commits};
use crate::device::{self, Device};
use crate::loader::NO_WAY_DOWN;
use crate::mask::Mask;
use crate::newer::PRESENT_TIMING_FLAG;
use crate::plan::{Declaration, ModeList, declare};
use crate::ready::Fences;
use crate::shown_times::{self, Question};
use crate::surface::{SURFACES, Surface};
use crate::swapchain::{self, SWAPCHAINS, Swapchain};
use crate::{modes, offers};
use ash::vk::{self, Handle};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use vpace_shim_core::ModeSet;
use vpace_shim_runtime::{Runner, Setup, Window, contain, exposed};
use vpace_uapi::client::Api;

pub unsafe extern "system" fn create(
    device: vk::Device,
    info: *const vk::SwapchainCreateInfoKHR,
    allocator: *const vk::AllocationCallbacks,
    handle: *mut vk::SwapchainKHR,
) -> vk::Result {
    // SAFETY: the arguments are the game's own. The rewritten info points only into those and
    // into locals that outlive the call.
    let created = || unsafe {
        let (owner, info) = (device::find(device)?, &*info);
        let surface = SURFACES.get((owner.gpu.instance.key, info.surface.as_raw()));
        let on_wayland = surface.as_ref().is_some_and(|it| it.wayland.is_some());
        let copies = &mut [KnownCopies::new(), KnownCopies::new()];
        let declaration = contain(|| declare(&owner, info, on_wayland, copies));

        let (mut declared, mut list) = (*info, ModeList::default());
        if let Some(Declaration {
            plan,
            chain,
            listed,
            timing_stage,
            ..
        }) = &declaration
        {
            declared.p_next = chain.as_ptr();
            if timing_stage.is_some() {
                declared.flags |= PRESENT_TIMING_FLAG;
            }
            if let Some(listed) = listed {
                declared.present_mode = modes::to_vulkan(plan.mode);
                declared.min_image_count = plan.image_count;
                list = list.present_modes(listed);
                if !listed.is_empty() {
                    declared.p_next = chain.with(&mut list).as_ptr();
                }
            }
        }
        let old = swapchain::find(owner.key, info.old_swapchain);
        if let Some(old) = &old {
            old.runner.retire(&old.fences);
            old.commits.retire();
        }
        let create = owner.below.create_swapchain?;
        let result = exposed(|| create(device, &declared, allocator, handle))?;
        if let (vk::Result::SUCCESS, Some(declaration)) = (result, declaration) {
            contain(|| {
                open(
                    owner,
                    *handle,
                    surface.as_deref(),
                    old.as_deref(),
                    declaration,
                )
            });
        }
        Some(result)
    };
    created().unwrap_or(NO_WAY_DOWN)
}

fn open(
    device: Arc<Device>,
    handle: vk::SwapchainKHR,
    surface: Option<&Surface>,
    old: Option<&Swapchain>,
    declaration: Declaration,
) {
    let Declaration {
        requested,
        plan,
        modes,
        latency_mode,
        timing_stage,
        ..
    } = declaration;
    let (feedback, question) = shown_times::choose(&device, handle, surface, timing_stage).unzip();
    let runner = Runner::new(Setup {
        api: Api::Vulkan,
        engine: device.gpu.instance.engine,
        window: surface.map_or(Window::OTHER, |it| it.window),
        requested,
        plan,
        switchable: modes.listed.unwrap_or(ModeSet::only(plan.mode)),
        feedback,
        replaces: old.map(|old| &old.runner),
    });
    let answerer = if device.provides.contains(&offers::PRESENT_WAIT) {
        Answerer::Feedback
    } else if modes.mask != Mask::NONE {
        Answerer::DriverUnderFifo
    } else {
        Answerer::Driver
    };
    let timings = (latency_mode && device.provides.contains(&offers::REFLEX)).then(Arc::default);
    let swapchain = Arc::new(Swapchain {
        presenting: Default::default(),
        presented_on: Default::default(),
        frame_ends: Default::default(),
        frame_end_waiter: Default::default(),
        below: device.below.of_frames(),
        modes,
        keeps_ids: device.provides.contains(&offers::PRESENT_ID),
        question: question.unwrap_or(Question::Nothing),
        runner,
        low_latency: device.reflex || device.anti_lag,
        fences: Fences::new(&device, timings.clone()),
        sleeps: Default::default(),
        timings,
        commits: Commits::new(answerer),
        device,
    });
    if latency_mode {
        serve_sleeps(&swapchain, handle);
    }
    swapchain
        .device
        .last_presented
        .store(handle.as_raw(), Relaxed);
    SWAPCHAINS.insert((swapchain.device.key, handle.as_raw()), swapchain);
}

/// A call that names no swapchain may still be sleeping on this one. It must not be the one to drop
/// it, for by then the game may have closed its display.
fn drop_here(swapchain: Arc<Swapchain>) {
    for _ in 0..250 {
        if Arc::strong_count(&swapchain) == 1 {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    std::mem::forget(swapchain);
}

pub unsafe extern "system" fn destroy(
    device: vk::Device,
    handle: vk::SwapchainKHR,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the arguments are the game's own, passed on.
    contain(|| unsafe {
        let owner = device::find(device)?;
        if let Some(swapchain) = SWAPCHAINS.remove((owner.key, handle.as_raw())) {
            swapchain.runner.retire(&swapchain.fences);
            contain(|| swapchain.close());
            contain(|| drop_here(swapchain));
        }
        let destroy = owner.below.destroy_swapchain?;
        exposed(|| destroy(device, handle, allocator))
    });
}
