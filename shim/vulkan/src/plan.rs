//! How a swapchain is to be made: its mode, its images, and the modes that it may switch among.

#![allow(unsafe_code)]

use crate::additions::ShownTimes;
use crate::chain::{Chain, KnownCopies, slice};
use crate::device::Device;
use crate::mask::Mask;
use crate::modes::{self, Modes};
use crate::newer::PRESENT_TIMING_FLAG;
use crate::offers;
use crate::present_timing::best_stage;
use crate::surface::SurfaceQueries;
use ash::vk;
use vpace_shim_core::{ImageCounts, ModeSet, Plan};
use vpace_shim_runtime::{Link, Notice, OPTIONS};
use vpace_uapi::PresentMode;

pub type ModeList<'a> = vk::SwapchainPresentModesCreateInfoEXT<'a>;

static BELOW_GAMESCOPE: Notice = Notice::new(
    "vpace is below gamescope's layer, which hides the game's present mode; it is paced as mailbox",
);

pub struct Declaration<'a> {
    pub requested: PresentMode,
    pub plan: Plan,
    pub modes: Modes,
    /// The game has turned Reflex on for it.
    pub latency_mode: bool,
    /// It is to be made for present timing, which the layer will ask about this stage.
    pub timing_stage: Option<u32>,
    /// The game's chain, without what the driver must not see.
    pub chain: Chain<'a>,
    /// The modes to list in place of the game's, or none where the device cannot switch. `None`
    /// leaves the game's mode, images and list as they are.
    pub listed: Option<Vec<vk::PresentModeKHR>>,
}

/// # Safety
/// `info` is valid for `device`.
pub unsafe fn declare<'a>(
    device: &Device,
    info: &'a vk::SwapchainCreateInfoKHR,
    on_wayland: bool,
    copies: &'a mut [KnownCopies; 2],
) -> Declaration<'a> {
    // SAFETY: the caller's promise.
    let (surface, chain, games_list) = unsafe {
        let chain = Chain::new(info.p_next);
        let list = chain.find::<ModeList>();
        (
            SurfaceQueries::new(&device.gpu, info.surface),
            chain,
            list.map_or(&[][..], |it| {
                slice(it.p_present_modes, it.present_mode_count)
            }),
        )
    };
    let mask = surface.next_mask(games_list);
    let mut games_list = Vec::from_iter(games_list.iter().map(|&mode| mask.meant(mode)));
    games_list.dedup();
    let (link, asked) = (Link::get(), mask.meant(info.present_mode));
    let compatible =
        |mode| (device.switches_modes.then(|| surface.compatible_with(mode))).flatten();
    let latency = chain.find::<vk::SwapchainLatencyCreateInfoNV>();
    let latency_mode =
        device.reflex && latency.is_some_and(|it| it.latency_mode_enable != vk::FALSE);
    let may_time = !on_wayland && device.shown_times == Some(ShownTimes::PresentTiming);
    let timing_stage = (may_time.then(|| surface.timed_stages()).flatten()).and_then(best_stage);
    let [first_copies, copies] = copies;
    let ours = [vk::StructureType::SWAPCHAIN_LATENCY_CREATE_INFO_NV];
    let hidden = &ours[..device.provides.contains(&offers::REFLEX).into()];
    let with_list = chain.without(hidden, first_copies).unwrap_or(chain);
    let chain = with_list.without(
        &[vk::StructureType::SWAPCHAIN_PRESENT_MODES_CREATE_INFO_EXT],
        copies,
    );
    let obstacle = if modes::from_vulkan(asked).is_none() {
        Some(&modes::UNKNOWN_MODE)
    } else if chain.is_none() {
        Some(&modes::UNKNOWN_NODE)
    } else {
        comes_from_gamescope(device, &games_list).then_some(&BELOW_GAMESCOPE)
    };
    let mut offered = match obstacle {
        _ if OPTIONS.settings.observe => Vec::new(),
        Some(notice) => {
            link.say(notice);
            Vec::new()
        }
        None => surface.modes(),
    };
    if info.flags.contains(PRESENT_TIMING_FLAG) {
        // Any present may carry a target time, and must then get the game's mode back.
        offered.retain(|&it| it == asked || compatible(it).is_some_and(|to| to.0.contains(&asked)));
    }
    let count = info.min_image_count;
    let Some((chain, images)) = chain
        .filter(|_| !offered.is_empty())
        .zip(surface.image_counts(count))
    else {
        let requested = modes::counted_as(asked);
        let images = ImageCounts {
            requested: count,
            max: Some(count),
        };
        return Declaration {
            requested,
            plan: link.plan_swapchain(requested, ModeSet::only(requested), images),
            modes: Modes::new(asked, asked, None, mask),
            latency_mode,
            timing_stage,
            // The driver may lack a mode that only the mask has.
            chain: chain.filter(|_| mask != Mask::NONE).unwrap_or(with_list),
            listed: (mask != Mask::NONE).then_some(games_list),
        };
    };

    let offered = modes::known(&offered);
    let requested = modes::counted_as(asked);
    let more_images = !OPTIONS.settings.strict_image_count;
    let mut plan = link.plan_swapchain(requested, offered, images);
    let mode = modes::to_vulkan(plan.mode);
    let (mut listed, fewest_images) = compatible(mode).unwrap_or_default();
    // There Mesa would add the images that the mode needs, but not to a swapchain with a list.
    if more_images && on_wayland && games_list.is_empty() {
        plan.image_count = plan.image_count.max(fewest_images);
    }
    listed.retain(|mode| modes::from_vulkan(*mode).is_some() || games_list.contains(mode));
    if listed.is_empty() && !games_list.is_empty() {
        // The game will chain a mode to its presents, which only a swapchain with a list allows.
        listed.push(mode);
    }
    let switchable = (!listed.is_empty()).then(|| modes::known(&listed));
    Declaration {
        requested,
        plan,
        modes: Modes::new(asked, mode, switchable, mask),
        latency_mode,
        timing_stage,
        chain,
        listed: Some(listed),
    }
}

/// gamescope's layer lists mailbox alone, and has the compositor do FIFO. A driver's FIFO would
/// come on top of that.
fn comes_from_gamescope(device: &Device, listed: &[vk::PresentModeKHR]) -> bool {
    OPTIONS.settings.under_gamescope
        && listed == [vk::PresentModeKHR::MAILBOX]
        && !device.gpu.has_gamescope_below()
}
