//! The played display's swapchain. One thread awaits each frame's fence, and another shows frames.

use super::DEVICES;
use super::scanout::{Commit, Scanout, vblanks};
use crate::chain::Chain;
use crate::link::hand_out;
use ash::prelude::VkResult;
use ash::vk;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;
use vpace_uapi::{PresentMode, os};

/// An acquire submits too, on a queue that the game does not know to be in use.
static QUEUE: Mutex<()> = Mutex::new(());

struct Swapchain {
    images: Vec<(vk::Image, vk::DeviceMemory, vk::Fence)>,
    queue: vk::Queue,
    presents: AtomicU32,
    to_await: Sender<Commit>,
    scanout: Arc<Scanout>,
    threads: [JoinHandle<()>; 2],
}

/// A swapchain's handle is the address of one of these.
pub fn hook(name: &[u8]) -> Option<*const ()> {
    Some(match name {
        b"vkCreateSwapchainKHR" => create as _,
        b"vkDestroySwapchainKHR" => destroy as _,
        b"vkGetSwapchainImagesKHR" => images as _,
        b"vkAcquireNextImageKHR" => acquire as _,
        b"vkQueueSubmit" => submit as _,
        b"vkQueuePresentKHR" => present as _,
        b"vkGetRefreshCycleDurationGOOGLE" => refresh_cycle as _,
        b"vkGetPastPresentationTimingGOOGLE" => past_timings as _,
        _ => return None,
    })
}

unsafe fn make_image(
    device: &ash::Device,
    info: &vk::SwapchainCreateInfoKHR,
) -> VkResult<(vk::Image, vk::DeviceMemory, vk::Fence)> {
    let wanted = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(info.image_format)
        .extent(info.image_extent.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(info.image_usage);
    // SAFETY: the device is live, and the memory is made for the image.
    unsafe {
        let image = device.create_image(&wanted, None)?;
        let needs = device.get_image_memory_requirements(image);
        let memory = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(needs.memory_type_bits.trailing_zeros());
        let memory = device.allocate_memory(&memory, None)?;
        device.bind_image_memory(image, memory, 0)?;
        Ok((
            image,
            memory,
            device.create_fence(&Default::default(), None)?,
        ))
    }
}

unsafe extern "system" fn create(
    device: vk::Device,
    info: &vk::SwapchainCreateInfoKHR,
    _: *const vk::AllocationCallbacks,
    made: &mut *mut Swapchain,
) -> vk::Result {
    let next = DEVICES.get(device);
    // SAFETY: the arguments are the caller's.
    let images = (0..info.min_image_count).map(|_| unsafe { make_image(&next.raw, info) });
    let images = match images.collect::<VkResult<Vec<_>>>() {
        Ok(images) => images,
        Err(error) => return error,
    };
    let mode = match info.present_mode {
        vk::PresentModeKHR::MAILBOX => PresentMode::Mailbox,
        _ => PresentMode::Fifo,
    };
    // SAFETY: the games that run here draw on the first queue of the first family.
    let queue = unsafe { next.raw.get_device_queue(0, 0) };
    let scanout = Arc::new(Scanout::new(info.min_image_count));
    let (to_await, commits) = channel::<Commit>();
    let (showing, awaiting, fences) = (scanout.clone(), scanout.clone(), images.clone());
    let await_fences = move || {
        for commit in commits {
            let fence = [fences[commit.image as usize].2];
            // SAFETY: the fence was submitted, and nobody else uses it until its image is free.
            let done = unsafe {
                (next.raw.wait_for_fences(&fence, true, u64::MAX))
                    .and_then(|()| next.raw.reset_fences(&fence))
            };
            done.expect("the GPU finishes its frames");
            let ready = os::now();
            awaiting.commit(Commit { ready, ..commit }, mode);
        }
    };
    *made = Box::into_raw(Box::new(Swapchain {
        images,
        queue,
        presents: AtomicU32::new(0),
        to_await,
        scanout,
        threads: [
            std::thread::spawn(await_fences),
            std::thread::spawn(move || showing.run()),
        ],
    }));
    vk::Result::SUCCESS
}

unsafe extern "system" fn destroy(
    device: vk::Device,
    swapchain: Option<Box<Swapchain>>,
    _: *const (),
) {
    let Some(swapchain) = swapchain else { return };
    swapchain.scanout.state().is_over = true;
    drop(swapchain.to_await);
    (swapchain.threads.into_iter()).for_each(|thread| thread.join().expect("no thread panics"));
    let next = DEVICES.get(device);
    for (image, memory, fence) in swapchain.images {
        // SAFETY: the GPU has finished every frame.
        unsafe {
            next.raw.destroy_image(image, None);
            next.raw.free_memory(memory, None);
            next.raw.destroy_fence(fence, None);
        }
    }
}

unsafe extern "system" fn images(
    _: vk::Device,
    swapchain: &Swapchain,
    count: &mut u32,
    array: *mut vk::Image,
) -> vk::Result {
    let images = Vec::from_iter(swapchain.images.iter().map(|it| it.0));
    // SAFETY: the arguments are the caller's.
    unsafe { hand_out(&images, count, array) }
}

unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: &Swapchain,
    timeout_ns: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    image: &mut u32,
) -> vk::Result {
    let (scanout, timeout) = (&swapchain.scanout, Duration::from_nanos(timeout_ns));
    let waited =
        (scanout.image_freed).wait_timeout_while(scanout.state(), timeout, |it| it.free.is_empty());
    *image = match waited.unwrap().0.free.pop_front() {
        Some(free) => free,
        None if timeout_ns == 0 => return vk::Result::NOT_READY,
        None => return vk::Result::TIMEOUT,
    };
    let signals = Some(semaphore).filter(|it| *it != vk::Semaphore::null());
    let batch = vk::SubmitInfo::default().signal_semaphores(signals.as_slice());
    let _turn = QUEUE.lock().unwrap();
    // SAFETY: the arguments are the caller's, and the queue is locked.
    unsafe { (DEVICES.get(device).raw.fp_v1_0().queue_submit)(swapchain.queue, 1, &batch, fence) }
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let _turn = QUEUE.lock().unwrap();
    // SAFETY: the arguments are the caller's.
    unsafe { (DEVICES.get(queue).raw.fp_v1_0().queue_submit)(queue, count, batches, fence) }
}

unsafe extern "system" fn present(queue: vk::Queue, info: &vk::PresentInfoKHR) -> vk::Result {
    assert_eq!(info.swapchain_count, 1, "only one window");
    let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; info.wait_semaphore_count as usize];
    let batch = vk::SubmitInfo {
        wait_semaphore_count: info.wait_semaphore_count,
        p_wait_semaphores: info.p_wait_semaphores,
        p_wait_dst_stage_mask: stages.as_ptr(),
        ..Default::default()
    };
    // SAFETY: the arguments are the caller's, and the handle is one that `create` gave.
    unsafe {
        let (swapchain, image) = (
            *info.p_swapchains.cast::<&Swapchain>(),
            *info.p_image_indices,
        );
        let times = Chain::new(info.p_next).find::<vk::PresentTimesInfoGOOGLE>();
        let result = submit(queue, 1, &batch, swapchain.images[image as usize].2);
        let _ = swapchain.to_await.send(Commit {
            image,
            number: swapchain.presents.fetch_add(1, Relaxed),
            timing_id: times.and_then(|it| Some(it.p_times.as_ref()?.present_id)),
            ready: os::now(),
        });
        if let Some(own) = info.p_results.as_mut() {
            *own = result;
        }
        result
    }
}

extern "system" fn refresh_cycle(_: vk::Device, _: &Swapchain, cycle_ns: &mut u64) -> vk::Result {
    *cycle_ns = vblanks().period().as_ns() as u64;
    vk::Result::SUCCESS
}

unsafe extern "system" fn past_timings(
    _: vk::Device,
    swapchain: &Swapchain,
    count: &mut u32,
    array: *mut vk::PastPresentationTimingGOOGLE,
) -> vk::Result {
    let timings = &mut swapchain.scanout.state().timings;
    // SAFETY: the arguments are the caller's.
    let result = unsafe { hand_out(timings, count, array) };
    if !array.is_null() {
        timings.drain(..*count as usize);
    }
    result
}
