//! A layer's place in the loader's chain.

use crate::chain::Chain;
use ash::vk::{self, Handle};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Mutex};

#[repr(C)]
pub struct Negotiation {
    s_type: u32,
    p_next: *mut c_void,
    version: u32,
    instance_function: vk::PFN_vkGetInstanceProcAddr,
    device_function: vk::PFN_vkGetDeviceProcAddr,
    physical_device_function: vk::PFN_vkVoidFunction,
}

/// The loader's node in the chain of a create call. `function` 0 carries the link.
#[repr(C)]
struct LoaderNode {
    s_type: vk::StructureType,
    p_next: *const c_void,
    function: u32,
    link: *const Link,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Link {
    next: *const Link,
    instance_function: vk::PFN_vkGetInstanceProcAddr,
    /// Only in a device's link.
    device_function: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// Takes this layer's link, and leaves the next for the layer below.
unsafe fn take_link(first: *const c_void, tag: vk::StructureType) -> Link {
    // SAFETY: the loader puts a writable node with one link for each layer into the chain.
    unsafe {
        let node = (Chain::new(first).nodes::<LoaderNode>(&[tag]))
            .find(|&node| (*node).function == 0)
            .expect("the loader links every layer");
        let link = *(*node).link;
        (*node).link = link.next;
        link
    }
}

/// What lies below one layer, for each instance or device. Entries are replaced, never removed.
pub struct Table<T>(Mutex<BTreeMap<usize, Arc<T>>>);

impl<T> Table<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// A queue shares its device's key, and a physical device its instance's.
    fn key(handle: impl Handle) -> usize {
        // SAFETY: a dispatchable handle points to the loader's pointer to its dispatch table.
        unsafe { *(handle.as_raw() as *const usize) }
    }

    pub fn get(&self, handle: impl Handle) -> Arc<T> {
        self.0.lock().unwrap()[&Self::key(handle)].clone()
    }

    fn set(&self, handle: impl Handle, value: T) {
        (self.0.lock().unwrap()).insert(Self::key(handle), Arc::new(value));
    }
}

pub struct NextInstance {
    pub raw: ash::Instance,
    pub surfaces: ash::khr::get_surface_capabilities2::InstanceFn,
    function: vk::PFN_vkGetInstanceProcAddr,
}

pub struct NextDevice {
    pub raw: ash::Device,
    pub swapchains: ash::khr::swapchain::DeviceFn,
    pub timelines: ash::khr::timeline_semaphore::DeviceFn,
    function: vk::PFN_vkGetDeviceProcAddr,
}

pub trait Layer: Sized {
    fn instances() -> &'static Table<NextInstance>;
    fn devices() -> &'static Table<NextDevice>;
    /// The layer's own version of a Vulkan function.
    fn hook(name: &[u8]) -> Option<*const ()>;

    /// Wraps the creation of a device.
    fn creating_device(
        _: &vk::DeviceCreateInfo,
        create: impl FnOnce() -> vk::Result,
    ) -> vk::Result {
        create()
    }

    fn negotiate(negotiation: &mut Negotiation) -> vk::Result {
        negotiation.version = 2;
        negotiation.instance_function = instance_function::<Self>;
        negotiation.device_function = device_function::<Self>;
        negotiation.physical_device_function = None;
        vk::Result::SUCCESS
    }
}

unsafe fn own_function<L: Layer>(name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the name is a C string.
    let function = match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"vkGetInstanceProcAddr" => instance_function::<L> as *const (),
        b"vkGetDeviceProcAddr" => device_function::<L> as *const (),
        b"vkCreateInstance" => create_instance::<L> as *const (),
        b"vkCreateDevice" => create_device::<L> as *const (),
        name => L::hook(name)?,
    };
    // SAFETY: it is a function, which the caller casts back by its name.
    unsafe { std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(function) }
}

unsafe extern "system" fn instance_function<L: Layer>(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the arguments are the caller's.
    unsafe {
        own_function::<L>(name).or_else(|| {
            let next = (!instance.is_null()).then(|| L::instances().get(instance))?;
            (next.function)(instance, name)
        })
    }
}

unsafe extern "system" fn device_function<L: Layer>(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the arguments are the caller's.
    unsafe { own_function::<L>(name).or_else(|| (L::devices().get(device).function)(device, name)) }
}

unsafe extern "system" fn create_instance<L: Layer>(
    info: &vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the arguments are the loader's, and the instance is read only once it is made.
    unsafe {
        let link = take_link(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO);
        let function = link.instance_function;
        let create = function(vk::Instance::null(), c"vkCreateInstance".as_ptr());
        let create =
            std::mem::transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCreateInstance>(create);
        let result = create(info, allocator, instance);
        if result == vk::Result::SUCCESS {
            let raw = ash::Instance::load(
                &ash::StaticFn {
                    get_instance_proc_addr: function,
                },
                *instance,
            );
            let surfaces = ash::khr::get_surface_capabilities2::InstanceFn::load(|name| {
                function(*instance, name.as_ptr()).map_or(std::ptr::null(), |found| found as _)
            });
            L::instances().set(
                *instance,
                NextInstance {
                    raw,
                    surfaces,
                    function,
                },
            );
        }
        result
    }
}

unsafe extern "system" fn create_device<L: Layer>(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the arguments are the loader's, and the device is read only once it is made.
    unsafe {
        let link = take_link(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        let function = link.device_function.expect("a device's link has it");
        let create = L::instances().get(physical).raw.fp_v1_0().create_device;
        let result = L::creating_device(info, || create(physical, info, allocator, device));
        if result == vk::Result::SUCCESS {
            let load = |name: &CStr| {
                function(*device, name.as_ptr())
                    .map_or(std::ptr::null(), |found| found as *const c_void)
            };
            let next = NextDevice {
                raw: ash::Device::load_with(load, *device),
                swapchains: ash::khr::swapchain::DeviceFn::load(load),
                timelines: ash::khr::timeline_semaphore::DeviceFn::load(load),
                function,
            };
            L::devices().set(*device, next);
        }
        result
    }
}

/// Vulkan's way to hand out an array: its length, or as much of it as fits.
pub unsafe fn hand_out<T: Copy>(items: &[T], count: &mut u32, array: *mut T) -> vk::Result {
    if array.is_null() {
        *count = items.len() as u32;
        return vk::Result::SUCCESS;
    }
    *count = (*count).min(items.len() as u32);
    // SAFETY: the caller has room for `count`.
    unsafe { array.copy_from(items.as_ptr(), *count as usize) };
    if (*count as usize) < items.len() {
        vk::Result::INCOMPLETE
    } else {
        vk::Result::SUCCESS
    }
}
