//! Making a device, without the layer's offers and with what it needs itself, and destroying one.

use crate::additions::{Additions, game_switches_modes};
use crate::chain::{AnyCopies, Chain};
use crate::device::{self, DEVICES, Device, DeviceFunctions};
use crate::instance::Gpu;
use crate::loader::{Below, NO_WAY_DOWN, Names, dispatch_key, functions};
use crate::newer::Feature;
use crate::offers::{self, Offer};
use crate::swapchain::SWAPCHAINS;
use ash::{khr, vk};
use std::ffi::CStr;
use std::sync::Arc;
use vpace_shim_runtime::{contain, exposed, lock};

functions!(CreationFunctions {
    create: vk::PFN_vkCreateDevice = c"vkCreateDevice",
});

/// How the device differs from the one that the game asks for. The default is not at all.
#[derive(Default)]
struct Changes {
    provides: Vec<Offer>,
    hidden_features: Vec<vk::StructureType>,
    additions: Additions,
}

impl Changes {
    fn new(gpu: &Gpu, names: &Names, chain: Chain) -> Self {
        let known = gpu.extensions();
        Self {
            additions: Additions::new(gpu, &known, names, chain),
            hidden_features: known.offered_features(),
            provides: (known.offers.into_iter())
                .filter(|it| names.has(it.name))
                .collect(),
        }
    }
}

pub unsafe extern "system" fn create(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    handle: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the arguments are the loader's, and `changed` points to nothing that dies before it.
    let created = || unsafe {
        let (info, gpu) = (&*info, Gpu::find(physical)?);
        let below = Below::find(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO)?;
        let find = |name: &CStr| {
            ((*below.link).get_instance_proc_addr)(gpu.instance.handle, name.as_ptr())
        };
        let create = CreationFunctions::load(find).create?;
        let get_proc_addr = (*below.link).get_device_proc_addr;

        let names = || {
            Names::new(
                info.pp_enabled_extension_names,
                info.enabled_extension_count,
            )
        };
        let games = Chain::new(info.p_next);
        let changes = contain(|| Changes::new(&gpu, &names(), games)).unwrap_or_default();
        let additions = &changes.additions;
        let (result, added) = below.create(!additions.names.is_empty(), |add| {
            let (mut names, mut copies) = (names(), AnyCopies::default());
            let mut chain = (games.without(&changes.hidden_features, &mut copies)).unwrap_or(games);
            changes.provides.iter().for_each(|it| names.remove(it.name));
            let enabled = |&s_type| Feature {
                s_type,
                first: vk::TRUE,
                ..Feature::default()
            };
            let mut features = Vec::from_iter(additions.features.iter().map(enabled));
            if add {
                additions.names.iter().for_each(|name| names.add(name));
                chain = features.iter_mut().fold(chain, Chain::with);
            }
            let mut changed = info.enabled_extension_names(&names.0);
            changed.p_next = chain.as_ptr();
            exposed(|| create(physical, &changed, allocator, handle)).unwrap_or(NO_WAY_DOWN)
        });
        if result == vk::Result::SUCCESS {
            let names = names();
            let by_extension = names.has(khr::timeline_semaphore::NAME);
            let below = DeviceFunctions::load(|name| {
                let name = match name.to_bytes() {
                    _ if offers::bring(&changes.provides, name) => return None,
                    b"vkGetSemaphoreCounterValue" if by_extension => {
                        c"vkGetSemaphoreCounterValueKHR"
                    }
                    b"vkSignalSemaphore" if by_extension => c"vkSignalSemaphoreKHR",
                    _ => name,
                };
                get_proc_addr(*handle, name.as_ptr())
            });
            let device = Device {
                provides: changes.provides,
                switches_modes: game_switches_modes(&names, games)
                    || (added && additions.maintenance),
                shown_times: additions.shown_times.filter(|_| added),
                reflex: names.has(offers::REFLEX.name),
                anti_lag: names.has(offers::ANTI_LAG.name),
                ..Device::new(*handle, dispatch_key(*handle), gpu, get_proc_addr, below)
            };
            DEVICES.insert((device.key, 0), Arc::new(device));
        }
        Some(result)
    };
    created().unwrap_or(NO_WAY_DOWN)
}

pub unsafe extern "system" fn destroy(
    handle: vk::Device,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the arguments are the game's own, passed on. A game destroys a device only when all
    // work on it is done, so the fences are no longer in flight.
    contain(|| unsafe {
        let device = DEVICES.remove((device::find(handle)?.key, 0))?;
        for left_behind in SWAPCHAINS.remove_owned_by(device.key) {
            contain(|| left_behind.close());
            // Its display may be closed already.
            std::mem::forget(left_behind);
        }
        let orphans = std::mem::take(&mut *lock(&device.orphaned_fences));
        for fence in orphans {
            device.below.destroy_fence?(handle, fence, std::ptr::null());
        }
        let destroy = device.below.destroy?;
        exposed(|| destroy(handle, allocator))
    });
}
