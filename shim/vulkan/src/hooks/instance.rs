//! Making an instance, with the extensions that a live change of mode needs, and destroying one.

use crate::instance::{self, INSTANCES, Instance, InstanceFunctions, engine_named};
use crate::loader::{Below, NO_WAY_DOWN, Names, functions};
use crate::mask::View;
use crate::surface::SURFACES;
use ash::{ext, khr, vk};
use std::sync::Arc;
use vpace_shim_runtime::{Link, OPTIONS, contain, exposed};

functions!(GlobalFunctions {
    create: vk::PFN_vkCreateInstance = c"vkCreateInstance",
});

pub unsafe extern "system" fn create(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    handle: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the arguments are the loader's, and `extended` points to nothing that dies before it.
    let created = || unsafe {
        let info = &*info;
        let below = Below::find(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO)?;
        let get_proc_addr = (*below.link).get_instance_proc_addr;
        let global = GlobalFunctions::load(|it| get_proc_addr(vk::Instance::null(), it.as_ptr()));
        let create = global.create?;

        // A layer cannot ask which instance extensions exist; the loader hands each driver only
        // those that it has.
        let mut names = Names::new(
            info.pp_enabled_extension_names,
            info.enabled_extension_count,
        );
        let wanted =
            names.has(khr::surface::NAME) && contain(|| OPTIONS.settings.observe) == Some(false);
        names.add(khr::get_physical_device_properties2::NAME);
        names.add(khr::get_surface_capabilities2::NAME);
        names.add(ext::surface_maintenance1::NAME);
        let extended = info.enabled_extension_names(&names.0);

        let (result, added) = below.create(wanted, |add| {
            let info = if add { &extended } else { info };
            exposed(|| create(info, allocator, handle)).unwrap_or(NO_WAY_DOWN)
        });
        if result == vk::Result::SUCCESS {
            let application = info.p_application_info.as_ref();
            let engine = engine_named(application.and_then(|it| it.engine_name_as_c_str()));
            let version = application.map_or(0, |it| it.engine_version);
            let instance = Instance {
                handle: *handle,
                key: crate::loader::dispatch_key(*handle),
                get_proc_addr,
                below: InstanceFunctions::load(|name| get_proc_addr(*handle, name.as_ptr())),
                engine,
                view: contain(|| View::of(engine, version, &OPTIONS)).unwrap_or(View::Real),
                extended: added,
            };
            INSTANCES.insert((instance.key, 0), Arc::new(instance));
        }
        Some(result)
    };
    created().unwrap_or(NO_WAY_DOWN)
}

pub unsafe extern "system" fn destroy(
    handle: vk::Instance,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the arguments are the game's own, passed on.
    contain(|| unsafe {
        let instance = INSTANCES.remove((instance::find(handle)?.key, 0))?;
        // The game may have closed their display by now, so their Wayland objects are not touched.
        (SURFACES.remove_owned_by(instance.key)).for_each(std::mem::forget);
        let destroy = instance.below.destroy?;
        exposed(|| destroy(handle, allocator));
        // Wine and many engines end by `_exit`, which runs no exit handler.
        Link::flush();
        Some(())
    });
}
