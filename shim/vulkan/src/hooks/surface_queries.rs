//! What a game is told of a surface: the driver's word, but for the layer's Reflex and the modes that
//! a translator is shown.

use crate::chain::{self, Chain, KnownCopies};
use crate::instance::Gpu;
use crate::loader::{NO_WAY_DOWN, hand_out};
use crate::mask::View;
use crate::offers;
use crate::surface::SurfaceQueries;
use ash::vk::{self, TaggedStructure};
use vpace_shim_runtime::contain;

type AskedMode<'a> = vk::SurfacePresentModeEXT<'a>;
type CompatibleModes<'a> = vk::SurfacePresentModeCompatibilityEXT<'a>;
type ReflexModes<'a> = vk::LatencySurfaceCapabilitiesNV<'a>;

pub unsafe extern "system" fn modes(
    physical: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    count: *mut u32,
    array: *mut vk::PresentModeKHR,
) -> vk::Result {
    // SAFETY: the arguments are the game's own.
    let listed = || unsafe {
        let gpu = Gpu::find(physical)?;
        let shown = contain(|| SurfaceQueries::new(&gpu, surface).modes_to_show());
        Some(match shown.flatten() {
            Some(modes) => hand_out(&modes, &mut *count, array),
            None => gpu.instance.below.surface_modes?(physical, surface, count, array),
        })
    };
    listed().unwrap_or(NO_WAY_DOWN)
}

pub unsafe extern "system" fn capabilities(
    physical: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceSurfaceInfo2KHR,
    capabilities: *mut vk::SurfaceCapabilities2KHR,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, and each hidden node is cast to its own type.
    let queried = || unsafe {
        let gpu = Gpu::find(physical)?;
        let query = gpu.instance.below.surface_capabilities2?;
        let (mut info, surface) = (*info, SurfaceQueries::new(&gpu, (*info).surface));
        let (question, answers) = (Chain::new(info.p_next), Chain::new((*capabilities).p_next));
        let mut hidden = Vec::new();
        if answers.find::<ReflexModes>().is_some()
            && contain(|| gpu.extensions().offers.contains(&offers::REFLEX)) == Some(true)
        {
            hidden.push(ReflexModes::STRUCTURE_TYPE);
        }
        let (mut meant, mut copies) = (AskedMode::default(), KnownCopies::new());
        let mut compatible = Vec::new();
        if let Some(asked) = question.find::<AskedMode>()
            && let Some(view) = contain(|| surface.view()).filter(|&it| it != View::Real)
            && let Some(rest) = question.without(&[AskedMode::STRUCTURE_TYPE], &mut copies)
        {
            let mask = view.mask(&surface.modes());
            meant.present_mode = mask.meant(asked.present_mode);
            let real = surface.compatible_with(meant.present_mode);
            compatible = view.shown(mask, &real.unwrap_or_default().0);
            info.p_next = rest.with(&mut meant).as_ptr();
            hidden.push(CompatibleModes::STRUCTURE_TYPE);
        }
        let (result, nodes) = chain::hiding(capabilities.cast(), &hidden, || {
            query(physical, &info, capabilities)
        });
        for node in nodes.into_iter().filter(|_| result == vk::Result::SUCCESS) {
            let _ = if (*node).s_type == ReflexModes::STRUCTURE_TYPE {
                // The layer's Reflex works in every mode.
                let node = &mut *node.cast::<ReflexModes>();
                hand_out(
                    &surface.modes(),
                    &mut node.present_mode_count,
                    node.p_present_modes,
                )
            } else {
                let node = &mut *node.cast::<CompatibleModes>();
                hand_out(
                    &compatible,
                    &mut node.present_mode_count,
                    node.p_present_modes,
                )
            };
        }
        Some(result)
    };
    queried().unwrap_or(NO_WAY_DOWN)
}
