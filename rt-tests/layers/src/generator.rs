//! The played frame generator: inside each present it first acquires and presents one more image.
//! It draws nothing into that image, so it is not for use above the validation layer.

use crate::link::{Layer, Negotiation, NextDevice, NextInstance, Table};
use crate::settings::{self, Generator};
use ash::{khr::swapchain::DeviceFn, prelude::VkResult, vk};
use std::{cell::Cell, sync::LazyLock};

static INSTANCES: Table<NextInstance> = Table::new();
static DEVICES: Table<NextDevice> = Table::new();
/// The loader's own exports, if the extra calls are to start there.
static TOP: LazyLock<Option<DeviceFn>> = LazyLock::new(|| {
    // SAFETY: the names are C strings, and the handle is never closed.
    (settings::from_env::<Generator>(Generator::VARIABLE) == Generator::FromTheTop).then(
        || unsafe {
            let loader = libc::dlopen(c"libvulkan.so.1".as_ptr(), libc::RTLD_NOW);
            DeviceFn::load(|name| libc::dlsym(loader, name.as_ptr()))
        },
    )
});

thread_local! {
    static GENERATING: Cell<bool> = const { Cell::new(false) };
}

#[unsafe(no_mangle)]
extern "system" fn vpace_test_generator(negotiation: &mut Negotiation) -> vk::Result {
    Generator::negotiate(negotiation)
}

impl Layer for Generator {
    fn instances() -> &'static Table<NextInstance> {
        &INSTANCES
    }

    fn devices() -> &'static Table<NextDevice> {
        &DEVICES
    }

    fn hook(name: &[u8]) -> Option<*const ()> {
        match name {
            b"vkCreateSwapchainKHR" => Some(create_swapchain as _),
            b"vkQueuePresentKHR" => Some(present as _),
            _ => None,
        }
    }
}

unsafe extern "system" fn create_swapchain(
    device: vk::Device,
    info: &vk::SwapchainCreateInfoKHR,
    allocator: *const vk::AllocationCallbacks,
    swapchain: *mut vk::SwapchainKHR,
) -> vk::Result {
    let roomier = info.min_image_count(info.min_image_count + 1);
    // SAFETY: the arguments are the caller's.
    unsafe {
        (DEVICES.get(device).swapchains.create_swapchain_khr)(
            device, &roomier, allocator, swapchain,
        )
    }
}

unsafe extern "system" fn present(queue: vk::Queue, info: &vk::PresentInfoKHR) -> vk::Result {
    let next = DEVICES.get(queue);
    // SAFETY: the arguments are the caller's, and a present has at least one swapchain.
    unsafe {
        if !GENERATING.replace(true) {
            generate(&next, queue, *info.p_swapchains).expect("the extra frame is presented");
            GENERATING.set(false);
        }
        (next.swapchains.queue_present_khr)(queue, info)
    }
}

unsafe fn generate(
    next: &NextDevice,
    queue: vk::Queue,
    swapchain: vk::SwapchainKHR,
) -> VkResult<()> {
    let (calls, device) = (TOP.as_ref().unwrap_or(&next.swapchains), &next.raw);
    // SAFETY: the game's present has lent us the queue and the swapchain.
    unsafe {
        let (fence, mut image) = (device.create_fence(&Default::default(), None)?, 0);
        let none = vk::Semaphore::null();
        // With no time to wait, so that a limiter which holds this acquire fails the test.
        (calls.acquire_next_image_khr)(device.handle(), swapchain, 0, none, fence, &mut image)
            .result()?;
        device.wait_for_fences(&[fence], true, u64::MAX)?;
        device.destroy_fence(fence, None);
        let (swapchains, images) = ([swapchain], [image]);
        let info = vk::PresentInfoKHR::default()
            .swapchains(&swapchains)
            .image_indices(&images);
        (calls.queue_present_khr)(queue, &info).result()
    }
}
