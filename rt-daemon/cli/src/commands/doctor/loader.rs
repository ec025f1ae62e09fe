//! Loads the Vulkan loader and the layer as a game would.

#![allow(unsafe_code)]

use super::finding::{Finding, Level, install_package, ok};
use ash::vk;
use libloading::Library;
use std::ffi::OsStr;
use std::mem::ManuallyDrop;
use std::path::Path;

/// It is never unloaded, as it may have started threads.
fn load(name: impl AsRef<OsStr>) -> Result<ManuallyDrop<Library>, libloading::Error> {
    // SAFETY: it runs only the initialisers that any Vulkan game here would.
    unsafe { Library::new(name) }.map(ManuallyDrop::new)
}

fn entry() -> Result<ash::Entry, libloading::Error> {
    let loader = load("libvulkan.so.1")?;
    // SAFETY: Vulkan gives this name this type, and the library stays loaded.
    unsafe {
        let get_instance_proc_addr = *loader.get(b"vkGetInstanceProcAddr")?;
        Ok(ash::Entry::from_static_fn(ash::StaticFn {
            get_instance_proc_addr,
        }))
    }
}

fn count_devices(entry: &ash::Entry) -> Result<usize, vk::Result> {
    // SAFETY: the defaults are a valid request, and the instance is not used after its end.
    unsafe {
        let instance = entry.create_instance(&vk::InstanceCreateInfo::default(), None)?;
        let devices = instance.enumerate_physical_devices();
        instance.destroy_instance(None);
        Ok(devices?.len())
    }
}

pub fn check() -> Finding {
    let entry = match entry() {
        Ok(entry) => entry,
        Err(cause) => {
            let message = format!("the Vulkan loader does not load: {cause}");
            return Level::Error.finding(message, install_package("libvulkan1"));
        }
    };
    // SAFETY: the call takes nothing.
    let version = unsafe { entry.try_enumerate_instance_version() };
    let version = version.ok().flatten().unwrap_or(vk::API_VERSION_1_0);
    let parts = [
        vk::api_version_major,
        vk::api_version_minor,
        vk::api_version_patch,
    ];
    let version = parts.map(|part| part(version).to_string()).join(".");
    match count_devices(&entry) {
        Ok(devices @ 1..) => ok(format_args!("Vulkan loader {version}; devices: {devices}")),
        _ => Level::Error.finding(
            format_args!("Vulkan loader {version} finds no working driver"),
            install_package("mesa-vulkan-drivers"),
        ),
    }
}

/// Whether `library` loads and has the entry point that the loader will ask for.
pub fn try_layer(library: &Path) -> Result<(), libloading::Error> {
    let layer = load(library)?;
    // SAFETY: the symbol is only looked up, never used.
    unsafe { layer.get::<*const ()>(b"vkNegotiateLoaderLayerInterfaceVersion") }.map(drop)
}
