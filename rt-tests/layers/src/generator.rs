//! The played frame generator: inside each present it first acquires and presents one more image.
//! It draws nothing into that image, so it is not for use above the validation layer.

use crate::link::{Layer, Negotiation, NextDevice, NextInstance, Table};
use crate::settings::{self, Generator};
use ash::{khr::swapchain::DeviceFn, prelude::VkResult, vk};
use std::{cell::Cell, sync::LazyLock};

const FIFO: vk::PresentModeKHR = vk::PresentModeKHR::FIFO;

static INSTANCES: Table<NextInstance> = Table::new();
static DEVICES: Table<NextDevice> = Table::new();
static KIND: LazyLock<Generator> = LazyLock::new(|| settings::from_env(Generator::VARIABLE));
/// The loader's own exports, if the extra calls are to start there.
static TOP: LazyLock<Option<DeviceFn>> = LazyLock::new(|| {
    // SAFETY: the names are C strings, and the handle is never closed.
    (*KIND == Generator::FromTheTop).then(|| unsafe {
        let loader = libc::dlopen(c"libvulkan.so.1".as_ptr(), libc::RTLD_NOW);
        DeviceFn::load(|name| libc::dlsym(loader, name.as_ptr()))
    })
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
    let roomier = match *KIND {
        Generator::ForcingFifo => {
            (info.min_image_count(info.min_image_count + 2)).present_mode(FIFO)
        }
        _ => info.min_image_count(info.min_image_count + 1),
    };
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
        let (mut own, mut chain) = (*info, std::ptr::null());
        if *KIND == Generator::ForcingFifo {
            force_fifo(info.p_next.cast());
            std::mem::swap(&mut own.p_next, &mut chain);
        }
        if !GENERATING.replace(true) {
            generate(&next, queue, *info.p_swapchains, chain)
                .expect("the extra frame is presented");
            GENERATING.set(false);
        }
        (next.swapchains.queue_present_khr)(queue, &own)
    }
}

unsafe fn force_fifo(mut node: *const vk::BaseInStructure) {
    // SAFETY: the chain is valid. Its array of modes is not ours to write to, which the real one ignores too.
    unsafe {
        while let Some(base) = node.as_ref() {
            if base.s_type == vk::StructureType::SWAPCHAIN_PRESENT_MODE_INFO_EXT {
                let named = &*node.cast::<vk::SwapchainPresentModeInfoEXT>();
                (0..named.swapchain_count as usize)
                    .for_each(|at| named.p_present_modes.cast_mut().add(at).write(FIFO));
            }
            node = base.p_next;
        }
    }
}

unsafe fn generate(
    next: &NextDevice,
    queue: vk::Queue,
    swapchain: vk::SwapchainKHR,
    chain: *const std::ffi::c_void,
) -> VkResult<()> {
    let (calls, device) = (TOP.as_ref().unwrap_or(&next.swapchains), &next.raw);
    // SAFETY: the game's present has lent us the queue and the swapchain.
    unsafe {
        let (fence, mut image) = (device.create_fence(&Default::default(), None)?, 0);
        let none = vk::Semaphore::null();
        // With no time to wait, so that a limiter which holds this acquire fails the test.
        let timeout = if *KIND == Generator::ForcingFifo {
            u64::MAX
        } else {
            0
        };
        (calls.acquire_next_image_khr)(
            device.handle(),
            swapchain,
            timeout,
            none,
            fence,
            &mut image,
        )
        .result()?;
        device.wait_for_fences(&[fence], true, u64::MAX)?;
        device.destroy_fence(fence, None);
        let (swapchains, images) = ([swapchain], [image]);
        let info = vk::PresentInfoKHR {
            p_next: chain,
            ..Default::default()
        }
        .swapchains(&swapchains)
        .image_indices(&images);
        (calls.queue_present_khr)(queue, &info).result()
    }
}
