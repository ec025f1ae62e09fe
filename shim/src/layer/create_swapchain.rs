//! Making a swapchain in the mode that the rule wants, and destroying one.

#![allow(unsafe_code)]

use super::chain::{self, Copies};
use super::device::{self, Device};
use super::loader::{contain, guard, slice};
use super::modes::{self, SurfaceQueries};
use super::surface::Surface;
use super::swapchain::{self, Birth, Swapchain};
use crate::link::Link;
use crate::options::OPTIONS;
use crate::pacing::{ImageCounts, ModeSet, Plan, plan_swapchain};
use ash::vk;
use vpace_uapi::PresentMode;
use vpace_uapi::message::WindowSystem;
use vpace_uapi::os::now;

type ModeList<'a> = vk::SwapchainPresentModesCreateInfoEXT<'a>;

/// Of `VK_EXT_present_timing`, which is newer than `ash`. Only FIFO modes may have target times.
const PRESENT_TIMING: vk::SwapchainCreateFlagsKHR = vk::SwapchainCreateFlagsKHR::from_raw(0x200);

/// How the swapchain is to be made.
struct Declaration {
    requested: PresentMode,
    plan: Plan,
    /// `None` leaves the game's create info as it is.
    rewrite: Option<Rewrite>,
}

struct Rewrite {
    /// The game's chain without its own list of modes.
    chain: *const std::ffi::c_void,
    /// The modes to list instead; none where the device cannot switch.
    listed: Vec<vk::PresentModeKHR>,
}

pub unsafe extern "system" fn create(
    device: vk::Device,
    info: *const vk::SwapchainCreateInfoKHR,
    allocator: *const vk::AllocationCallbacks,
    handle: *mut vk::SwapchainKHR,
) -> vk::Result {
    // SAFETY: the arguments are the game's own. The rewritten info points only into those and
    // into locals that outlive the call.
    guard(|| unsafe {
        let owner = device::find(device)?;
        let create = owner.below.create_swapchain?;
        let link = Link::get();
        link.await_first_grid();
        let mut copies = Copies::new();
        let surface = Surface::find(&owner.instance, (*info).surface);
        let Some(declaration) =
            contain(|| Some(declare(&owner, &link, &*info, surface.system, &mut copies)))
        else {
            return Some(create(device, info, allocator, handle));
        };

        let mut declared = *info;
        let mut list;
        if let Some(rewrite) = &declaration.rewrite {
            declared.p_next = rewrite.chain;
            declared.present_mode = modes::to_vulkan(declaration.plan.mode);
            declared.min_image_count = declaration.plan.image_count;
            if !rewrite.listed.is_empty() {
                list = ModeList::default().present_modes(&rewrite.listed);
                declared = declared.push_next(&mut list);
            }
        }

        let old = swapchain::find(owner.key, declared.old_swapchain);
        if let Some(old) = &old {
            surface.return_feedback(old.give_up_feedback());
        }
        // Before the driver's call, whose round trip to the compositor then also serves ours.
        let wayland = surface.lend_feedback();
        let result = create(device, &declared, allocator, handle);
        if result != vk::Result::SUCCESS {
            surface.return_feedback(wayland);
            return Some(result);
        }
        let listed = declaration
            .rewrite
            .as_ref()
            .map_or(&[][..], |rewrite| &rewrite.listed);
        let birth = Birth {
            handle: *handle,
            surface,
            wayland,
            old,
            requested: declaration.requested,
            plan: declaration.plan,
            switchable: (!listed.is_empty()).then(|| modes::known(listed)),
        };
        contain(|| {
            Swapchain::open(owner, &link, birth);
            Some(())
        });
        Some(result)
    })
}

/// # Safety
/// `info` is valid for `device`. The result points into it and into `copies`.
unsafe fn declare(
    device: &Device,
    link: &Link,
    info: &vk::SwapchainCreateInfoKHR,
    system: WindowSystem,
    copies: &mut Copies,
) -> Declaration {
    // SAFETY: the caller's promise.
    let (surface, chain, games_list) = unsafe {
        (
            SurfaceQueries::new(device, info.surface),
            copies.without::<ModeList>(info.p_next),
            chain::find::<ModeList>(info.p_next).map_or(&[][..], |list| {
                slice(list.p_present_modes, list.present_mode_count)
            }),
        )
    };
    let known_mode = modes::from_vulkan(info.present_mode);
    let requested = known_mode.unwrap_or(modes::STAND_IN);
    let asked = info.min_image_count;
    let choice = match (known_mode, chain) {
        _ if OPTIONS.settings.observe => None,
        (None, _) => {
            link.say(&modes::UNKNOWN_MODE);
            None
        }
        (_, None) => {
            link.say(&modes::UNKNOWN_NODE);
            None
        }
        _ if info.flags.contains(PRESENT_TIMING) => {
            link.say(&modes::TIMED_PRESENTS);
            None
        }
        _ => surface.modes().zip(surface.image_counts(asked)),
    };
    let no_choice = ImageCounts {
        requested: asked,
        min: asked,
        max: Some(asked),
    };
    let (offered, images) = choice.unwrap_or((ModeSet::only(requested), no_choice));
    let mut plan = plan_swapchain(
        now(),
        link.reader().read(),
        &OPTIONS.settings,
        requested,
        offered,
        images,
    );

    let rewrite = chain.filter(|_| choice.is_some()).map(|chain| {
        let mode = modes::to_vulkan(plan.mode);
        let (mut listed, fewest_images) = surface.compatible_with(mode).unwrap_or_default();
        // There Mesa would add the images that the mode needs, but not to a swapchain with a list.
        let mesa_would_add = system == WindowSystem::Wayland && games_list.is_empty();
        if mesa_would_add && !OPTIONS.settings.strict_image_count {
            plan.image_count = plan.image_count.max(fewest_images);
        }
        listed.retain(|mode| modes::from_vulkan(*mode).is_some() || games_list.contains(mode));
        if listed.is_empty() && !games_list.is_empty() {
            // The game will chain a mode to its presents, which only a swapchain with a list allows.
            listed.push(mode);
        }
        Rewrite { chain, listed }
    });
    Declaration {
        requested,
        plan,
        rewrite,
    }
}

pub unsafe extern "system" fn destroy(
    device: vk::Device,
    handle: vk::SwapchainKHR,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the arguments are the game's own, passed on.
    contain(|| unsafe {
        let owner = device::find(device)?;
        contain(|| swapchain::close(owner.key, handle));
        owner.below.destroy_swapchain?(device, handle, allocator);
        Some(())
    });
}
